/*
 * Group commit, with no thread of its own. Whoever finds no commit under way writes all the records that are
 * waiting; those who arrive meanwhile queue, and the first of them is woken to write the next batch.
 */
#include <semaphore.h>

#include "store/audit.h"
#include "store/entry.h"
#include "store/id.h"
#include "store/private.h"

/* PostgreSQL cannot index much more, and one such record would fail its whole batch. */
enum { MAX_CALLER_BYTES = 2048 };

typedef struct {
    GList link;
    const char *entry[QG_FIELD_COUNT];
    sem_t woken;
    bool is_done; /* else it was woken to lead */
    qg_status status;
    qg_error *err;
} waiter;

static void *build_insert(G_GNUC_UNUSED void *data)
{
    qg_buf sql = QG_BUF(G_MAXSSIZE);
    for (int i = 0; i < QG_FIELD_COUNT; i++)
        qg_buf_printf(&sql, "%s%s", i ? ", " : "INSERT INTO querygate_audit (", qg_fields[i].column);
    for (int i = 0; i < QG_FIELD_COUNT; i++) {
        bool is_number = qg_fields[i].type == QG_STORED_INTEGER || qg_fields[i].type == QG_STORED_FLAG;
        qg_buf_puts(&sql, i ? ", " : ") VALUES (");
        qg_buf_printf(&sql, is_number ? "CAST($%d AS BIGINT)" : "$%d", i + 1);
    }
    qg_buf_putc(&sql, ')');
    return qg_buf_steal(&sql);
}

static qg_status write_batch(qg_store *store, const GQueue *batch, qg_error *err)
{
    static GOnce insert = G_ONCE_INIT;
    const char *sql = g_once(&insert, build_insert, NULL);
    g_autofree qg_statement *statements = g_new(qg_statement, batch->length);
    size_t count = 0;
    for (const GList *link = batch->head; link; link = link->next)
        statements[count++] = (qg_statement){sql, ((waiter *)link->data)->entry, QG_FIELD_COUNT};
    return qg_store_explain(store, qg_links_run(store->writer, QG_LINK_WRITE, statements, count, NULL, err),
                            err);
}

/* The leader's own record is the first in the queue. */
static qg_status lead(qg_store *store, qg_error *err)
{
    g_mutex_lock(&store->lock);
    GQueue batch = store->waiting;
    g_queue_init(&store->waiting);
    g_mutex_unlock(&store->lock);

    qg_status status = write_batch(store, &batch, err);

    g_mutex_lock(&store->lock);
    waiter *successor = g_queue_peek_head(&store->waiting);
    store->is_committing = successor != NULL;
    g_mutex_unlock(&store->lock);

    for (GList *link = batch.head->next; link;) {
        waiter *follower = link->data;
        link = link->next; /* the follower's stack is gone once it wakes */
        follower->is_done = true;
        follower->status = status;
        if (status != QG_OK)
            *follower->err = *err;
        sem_post(&follower->woken);
    }
    if (successor)
        sem_post(&successor->woken);
    return status;
}

static qg_status commit(qg_store *store, waiter *self)
{
    g_mutex_lock(&store->lock);
    g_queue_push_tail_link(&store->waiting, &self->link);
    bool must_wait = store->is_committing;
    store->is_committing = true;
    g_mutex_unlock(&store->lock);

    while (must_wait && sem_wait(&self->woken) != 0)
        continue; /* a signal */
    return self->is_done ? self->status : lead(store, self->err);
}

qg_status qg_audit_append(qg_store *store, const qg_record *record, qg_error *err)
{
    if (!qg_id_is_valid(record->id) || !record->kind || !record->status)
        return qg_fail(err, QG_INVALID, "invalid_record", "an audit record needs an id, a kind and a status");

    _Alignas(max_align_t) char space[512];
    qg_arena arena = {.next = space, .room = sizeof space};
    waiter self = {.link.data = &self, .err = err};
    qg_entry_encode(self.entry, &arena, record, store->keeps_rows);
    sem_init(&self.woken, 0, 0);
    qg_status status =
        strlen(self.entry[QG_FIELD_TENANT]) + strlen(self.entry[QG_FIELD_USER]) <= MAX_CALLER_BYTES
            ? commit(store, &self)
            : qg_fail(err, QG_INVALID, "invalid_caller",
                      "the tenant and user together are longer than %d bytes", MAX_CALLER_BYTES);
    sem_destroy(&self.woken);
    qg_arena_free(&arena);
    return status;
}
