/*
 * pool-driver CONFIG STEP...
 * Leases connections in a fixed order, and after each step prints who holds one. The step +aab asks for two
 * for the tenant a and then one for b, and -a gives one of a's back. A dot stands for no tenant.
 */
#include <stdio.h>

#include "db/lease.h"

typedef struct party {
    qg_pool *pool;
    const char *tenant;
    GAsyncQueue *connections;
} party;

static void *acquire(void *data)
{
    party *asker = data;
    qg_connection *connection = NULL;
    qg_error err;
    if (qg_pool_acquire(&connection, asker->pool, asker->tenant, NULL, &err) != QG_OK)
        g_error("%s", err.message);
    g_async_queue_push(asker->connections, connection);
    return NULL;
}

static guint count_askers(qg_pool *pool)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&pool->lock);
    return pool->holders->len + pool->waiters.length;
}

/* Returns once the pool has seated or queued it, so that no step depends on the scheduler. */
static GThread *ask(party *asker)
{
    guint before = count_askers(asker->pool);
    GThread *thread = g_thread_new(NULL, acquire, asker);
    while (count_askers(asker->pool) == before)
        g_usleep(100);
    return thread;
}

static void give_back(party *holder)
{
    qg_pool_release(holder->pool, g_async_queue_pop(holder->connections), holder->tenant);
}

static char *list_holders(qg_pool *pool)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&pool->lock);
    GString *names = g_string_new(NULL);
    for (guint i = 0; i < pool->holders->len; i++)
        g_string_append(names, pool->holders->pdata[i] ? pool->holders->pdata[i] : ".");
    return g_string_free(names, false);
}

static party *party_named(GHashTable *parties, qg_pool *pool, char letter)
{
    const char *name = g_intern_string((char[]){letter, '\0'});
    party *found = g_hash_table_lookup(parties, name);
    if (!found) {
        found = g_new(party, 1);
        *found = (party){pool, letter == '.' ? NULL : name, g_async_queue_new()};
        g_hash_table_insert(parties, (char *)name, found);
    }
    return found;
}

static void free_party(void *data)
{
    g_async_queue_unref(((party *)data)->connections);
    g_free(data);
}

int main(int argc, char **argv)
{
    qg_error err;
    g_autoptr(qg_config) config = NULL;
    g_autoptr(qg_pool) pool = NULL;
    QG_TRY(argc > 1 ? qg_config_load(&config, argv[1], &err) : QG_INVALID);
    QG_TRY(qg_pool_open(&pool, config, &err));
    g_autoptr(GHashTable) parties = g_hash_table_new_full(NULL, NULL, NULL, free_party);
    g_autoptr(GPtrArray) threads = g_ptr_array_new();

    for (char **step = argv + 2; *step; step++) {
        for (const char *letter = *step + 1; *letter; letter++)
            if (**step == '+')
                g_ptr_array_add(threads, ask(party_named(parties, pool, *letter)));
            else
                give_back(party_named(parties, pool, *letter));
        g_autofree char *holders = list_holders(pool);
        puts(holders);
    }
    while (count_askers(pool) > 0) {
        g_autofree char *holders = list_holders(pool);
        give_back(party_named(parties, pool, *holders));
    }
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    return 0;
}
