#include "base/observer.h"
#include "db/lease.h"

static void free_type(void *column)
{
    g_free(((qg_result_column *)column)->type);
    g_free(column);
}

static qg_pool *pool_new(void)
{
    qg_pool *pool = g_new0(qg_pool, 1);
    g_mutex_init(&pool->lock);
    g_mutex_init(&pool->types_lock);
    pool->idle = g_ptr_array_new_with_free_func((GDestroyNotify)qg_connection_close);
    pool->holders = g_ptr_array_new();
    pool->types = g_hash_table_new_full(NULL, NULL, NULL, free_type);
    return pool;
}

qg_status qg_pool_open(qg_pool **out, const qg_config *config, qg_error *err)
{
    g_autoptr(qg_pool) pool = pool_new();
    QG_TRY(qg_db_settings_read(&pool->settings, config, err));
    *out = g_steal_pointer(&pool);
    return QG_OK;
}

qg_status qg_pool_open_url(qg_pool **out, const char *url, qg_error *err)
{
    g_autoptr(qg_pool) pool = pool_new();
    QG_TRY(qg_db_settings_for_url(&pool->settings, url, err));
    *out = g_steal_pointer(&pool);
    return QG_OK;
}

void qg_pool_free(qg_pool *pool)
{
    if (!pool)
        return;
    g_hash_table_unref(pool->types);
    g_ptr_array_unref(pool->holders);
    g_ptr_array_unref(pool->idle);
    g_mutex_clear(&pool->types_lock);
    g_mutex_clear(&pool->lock);
    qg_db_settings_clear(&pool->settings);
    g_free(pool);
}

const char *qg_pool_time_zone(const qg_pool *pool)
{
    return pool->settings.time_zone;
}

size_t qg_pool_max_result_bytes(const qg_pool *pool)
{
    return (size_t)pool->settings.max_result_bytes;
}

/* One tenant's slow queries must leave a quarter of the pool to the others. */
static bool has_place(const qg_pool *pool, const char *tenant)
{
    guint size = (guint)pool->settings.max_connections;
    guint held = 0;
    for (guint i = 0; tenant && i < pool->holders->len; i++)
        held += g_strcmp0(pool->holders->pdata[i], tenant) == 0;
    return pool->holders->len < size && held < MAX(1, size * 3 / 4);
}

typedef struct waiter {
    GCond woken;
    const char *tenant;
} waiter;

/* Call it with the lock held. */
static void wait_one_tick(qg_pool *pool, const char *tenant)
{
    waiter self = {.tenant = tenant};
    g_cond_init(&self.woken);
    g_queue_push_tail(&pool->waiters, &self);
    g_cond_wait_until(&self.woken, &pool->lock,
                      g_get_monotonic_time() + QG_DB_TICK_MS * G_TIME_SPAN_MILLISECOND);
    g_queue_remove(&pool->waiters, &self);
    g_cond_clear(&self.woken);
}

/* Passes over those whose tenant holds its whole share. Call it with the lock held. */
static void wake_one(qg_pool *pool)
{
    GList *link = pool->waiters.head;
    while (link && !has_place(pool, ((waiter *)link->data)->tenant))
        link = link->next;
    if (!link)
        return;
    g_cond_signal(&((waiter *)link->data)->woken);
    g_queue_delete_link(&pool->waiters, link);
}

/* Waits at most one tick for a place in the pool. With it comes an idle connection, if there is one. */
static bool take_place(qg_connection **idle, qg_pool *pool, const char *tenant)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->lock);
    if (!has_place(pool, tenant))
        wait_one_tick(pool, tenant);
    if (!has_place(pool, tenant))
        return false;
    g_ptr_array_add(pool->holders, (char *)tenant);
    *idle = pool->idle->len ? g_ptr_array_steal_index(pool->idle, pool->idle->len - 1) : NULL;
    return true;
}

static void leave_place(qg_pool *pool, qg_connection *idle, const char *tenant)
{
    g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->lock);
    g_ptr_array_remove_fast(pool->holders, (char *)tenant);
    if (idle)
        g_ptr_array_add(pool->idle, idle);
    wake_one(pool);
}

qg_status qg_pool_acquire(qg_connection **out, qg_pool *pool, const char *tenant, const qg_observer *observer,
                          qg_error *err)
{
    int64_t deadline = g_get_monotonic_time() + pool->settings.timeout_ms * G_TIME_SPAN_MILLISECOND;
    while (!take_place(out, pool, tenant)) {
        if (qg_is_cancelled(observer))
            return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
        if (g_get_monotonic_time() > deadline)
            return qg_fail(err, QG_UNAVAILABLE, "database_unavailable",
                           "no database connection came free (database.max_connections is %d)",
                           pool->settings.max_connections);
    }
    if (*out && qg_connection_is_reusable(*out))
        return QG_OK;
    g_clear_pointer(out, qg_connection_close);
    qg_status status = qg_connection_open(out, pool->settings.url, err);
    if (status != QG_OK)
        leave_place(pool, NULL, tenant);
    return status;
}

void qg_pool_release(qg_pool *pool, qg_connection *connection, const char *tenant)
{
    if (PQstatus(connection->pg) != CONNECTION_OK) {
        /* After a failover the others are dead too, and may not know it. */
        g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->lock);
        g_ptr_array_set_size(pool->idle, 0);
    }
    if (connection->is_spent || PQtransactionStatus(connection->pg) != PQTRANS_IDLE)
        g_clear_pointer(&connection, qg_connection_close);
    leave_place(pool, connection, tenant);
}
