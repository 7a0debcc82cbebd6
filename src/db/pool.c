#include "base/observer.h"
#include "base/share.h"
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

/* Work of our own counts as holding none, so it may take any free place and no tenant's backlog delays it. */
static guint held_by(const qg_pool *pool, const char *tenant)
{
    guint held = 0;
    for (guint i = 0; tenant && i < pool->holders->len; i++)
        held += g_strcmp0(pool->holders->pdata[i], tenant) == 0;
    return held;
}

static bool has_place(const qg_pool *pool, guint held)
{
    int free_places = pool->settings.max_connections - (int)pool->holders->len;
    return qg_share_has_room((int)held, free_places, QG_TENANT_PERCENT);
}

typedef struct waiter {
    GCond woken;
    const char *tenant;
    bool is_seated;
    qg_connection *idle; /* comes with the place, if there is one */
} waiter;

static void seat(qg_pool *pool, waiter *w)
{
    g_ptr_array_add(pool->holders, (char *)w->tenant);
    w->idle = pool->idle->len ? g_ptr_array_steal_index(pool->idle, pool->idle->len - 1) : NULL;
    w->is_seated = true;
}

/* The earliest waiter among those whose tenants hold the fewest. If that one has no place, none has. */
static GList *next_in_turn(const qg_pool *pool)
{
    GList *best = NULL;
    guint fewest = G_MAXUINT;
    for (GList *link = pool->waiters.head; link && fewest > 0; link = link->next) {
        guint held = held_by(pool, ((waiter *)link->data)->tenant);
        if (held < fewest) {
            best = link;
            fewest = held;
        }
    }
    return best && has_place(pool, fewest) ? best : NULL;
}

static void seat_waiters(qg_pool *pool)
{
    for (GList *next; (next = next_in_turn(pool));) {
        seat(pool, next->data);
        g_cond_signal(&((waiter *)next->data)->woken);
        g_queue_delete_link(&pool->waiters, next);
    }
}

static void leave_place(qg_pool *pool, qg_connection *idle, const char *tenant)
{
    g_mutex_lock(&pool->lock);
    g_ptr_array_remove_fast(pool->holders, (char *)tenant);
    if (idle)
        g_ptr_array_add(pool->idle, idle);
    seat_waiters(pool);
    g_mutex_unlock(&pool->lock);
}

/* Call it with the lock held. It lets go of it to sleep, and to ask the observer. */
static qg_status wait_for_place(qg_pool *pool, waiter *w, const qg_observer *observer, qg_error *err)
{
    int64_t deadline = g_get_monotonic_time() + pool->settings.timeout_ms * G_TIME_SPAN_MILLISECOND;
    bool is_cancelled = false;
    g_queue_push_tail(&pool->waiters, w);
    while (!w->is_seated && !is_cancelled && g_get_monotonic_time() < deadline) {
        if (g_cond_wait_until(&w->woken, &pool->lock,
                              g_get_monotonic_time() + QG_DB_TICK_MS * G_TIME_SPAN_MILLISECOND))
            continue;
        g_mutex_unlock(&pool->lock);
        is_cancelled = qg_is_cancelled(observer);
        g_mutex_lock(&pool->lock);
    }
    if (w->is_seated)
        return QG_OK;
    g_queue_remove(&pool->waiters, w);
    if (is_cancelled)
        return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
    return qg_fail(err, QG_UNAVAILABLE, "database_unavailable",
                   "no database connection came free (database.max_connections is %d)",
                   pool->settings.max_connections);
}

static qg_status take_place(qg_connection **idle, qg_pool *pool, const char *tenant,
                            const qg_observer *observer, qg_error *err)
{
    waiter w = {.tenant = tenant};
    qg_status status = QG_OK;
    g_mutex_lock(&pool->lock);
    if (has_place(pool, held_by(pool, tenant))) {
        seat(pool, &w);
    } else {
        g_cond_init(&w.woken);
        status = wait_for_place(pool, &w, observer, err);
        g_cond_clear(&w.woken);
    }
    g_mutex_unlock(&pool->lock);
    *idle = w.idle;
    return status;
}

qg_status qg_pool_acquire(qg_connection **out, qg_pool *pool, const char *tenant, const qg_observer *observer,
                          qg_error *err)
{
    QG_TRY(take_place(out, pool, tenant, observer, err));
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
        G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->lock);
        g_ptr_array_set_size(pool->idle, 0);
    }
    if (connection->is_spent || PQtransactionStatus(connection->pg) != PQTRANS_IDLE)
        g_clear_pointer(&connection, qg_connection_close);
    leave_place(pool, connection, tenant);
}
