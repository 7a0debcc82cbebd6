#include "store/link.h"

#include <pthread.h>

struct qg_links {
    const qg_driver *driver;
    char *target;
    qg_link_setup setup;
    GAsyncQueue *slots; /* those not in use, the warmest first */
    int limit;
    void *connections[]; /* a slot points to one of these, which is NULL until it connects */
};

static void disconnect(const qg_links *links, void **slot)
{
    if (*slot)
        links->driver->close(*slot);
    *slot = NULL;
}

static void disconnect_all(void *data, G_GNUC_UNUSED void *unused)
{
    qg_links *links = data;
    for (int i = 0; i < links->limit; i++)
        disconnect(links, &links->connections[i]);
}

/*
 * A child of fork() inherits SQLite's belief that it holds the file's locks, but not the locks, and would
 * lose records even through a connection of its own. So a fork waits for work in progress and closes them
 * all.
 */
static pthread_rwlock_t fork_lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static GList *all_links;

static void before_fork(void)
{
    pthread_rwlock_wrlock(&fork_lock);
    g_list_foreach(all_links, disconnect_all, NULL);
}

static void after_fork_in_parent(void)
{
    pthread_rwlock_unlock(&fork_lock);
}

static void after_fork_in_child(void)
{
    fork_lock = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

qg_links *qg_links_new(const qg_driver *driver, const char *target, int limit, qg_link_setup setup)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, watch_forks);
    qg_links *links = g_malloc0(sizeof *links + (size_t)limit * sizeof(void *));
    *links = (qg_links){driver, g_strdup(target), setup, g_async_queue_new(), limit};
    for (int i = 0; i < limit; i++)
        g_async_queue_push(links->slots, (void *)&links->connections[i]);
    pthread_rwlock_wrlock(&fork_lock);
    all_links = g_list_prepend(all_links, links);
    pthread_rwlock_unlock(&fork_lock);
    return links;
}

void qg_links_free(qg_links *links)
{
    if (!links)
        return;
    pthread_rwlock_wrlock(&fork_lock);
    all_links = g_list_remove(all_links, links);
    disconnect_all(links, NULL);
    pthread_rwlock_unlock(&fork_lock);
    g_async_queue_unref(links->slots);
    g_free(links->target);
    g_free(links);
}

void qg_links_disconnect(qg_links *links)
{
    pthread_rwlock_wrlock(&fork_lock);
    disconnect_all(links, NULL);
    pthread_rwlock_unlock(&fork_lock);
}

/* Sets `*out` even if connecting fails: hand it to give_back either way. */
static qg_status take(void ***out, qg_links *links, qg_error *err)
{
    void **slot = g_async_queue_timeout_pop(links->slots, QG_LINK_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND);
    *out = slot;
    if (!slot)
        return QG_LINK_FAIL(err, "no connection came free within %d ms", QG_LINK_TIMEOUT_MS);
    pthread_rwlock_rdlock(&fork_lock);
    if (*slot && (!links->driver->is_sound || links->driver->is_sound(*slot)))
        return QG_OK;
    disconnect(links, slot);
    QG_TRY(links->driver->connect(slot, links->target, err));
    return links->setup ? links->setup(links->driver, *slot, err) : QG_OK;
}

/* Starting afresh after every failure is the whole of recovery, from a full disk or a restart alike. */
static qg_status give_back(qg_links *links, void **slot, qg_status status)
{
    if (!slot)
        return status;
    if (status != QG_OK)
        disconnect(links, slot);
    pthread_rwlock_unlock(&fork_lock);
    g_async_queue_push_front(links->slots, slot);
    return status;
}

qg_status qg_links_run(qg_links *links, qg_link_mode mode, const qg_statement *statements, size_t count,
                       const qg_row_visitor *visitor, qg_error *err)
{
    void **slot;
    qg_status status = take(&slot, links, err);
    if (slot && status == QG_OK)
        status = links->driver->run(*slot, mode, statements, count, visitor, err);
    return give_back(links, slot, status);
}

qg_status qg_links_scrub(qg_links *links, qg_error *err)
{
    if (!links->driver->scrub)
        return QG_OK;
    void **slot;
    qg_status status = take(&slot, links, err);
    if (slot && status == QG_OK)
        status = links->driver->scrub(*slot, err);
    return give_back(links, slot, status);
}
