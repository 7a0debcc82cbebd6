#include "search/cache.h"

#include <string.h>

#include "base/observer.h"

static const gint64 CANCEL_POLL_US = 50 * G_TIME_SPAN_MILLISECOND;

/* Counted, under the cache's lock: the index holds one reference, and so does each waiter. */
typedef struct {
    char *key;
    bool is_settled;
    char *text;        /* if it was made */
    qg_error *failure; /* if it was not */
    GList link;        /* in `by_use`, once it has text */
} entry;

struct qg_cache {
    GMutex lock;
    GCond settled;
    GTree *index; /* not a hash table, because clients choose the keys */
    GQueue by_use;
    size_t capacity;
};

static void clear_entry(void *data)
{
    entry *item = data;
    g_free(item->key);
    g_free(item->text);
    g_free(item->failure);
}

static void release_entry(void *item)
{
    g_rc_box_release_full(item, clear_entry);
}

static int compare_keys(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

qg_cache *qg_cache_new(size_t capacity)
{
    qg_cache *cache = g_new0(qg_cache, 1);
    g_mutex_init(&cache->lock);
    g_cond_init(&cache->settled);
    cache->index = g_tree_new_full(compare_keys, NULL, NULL, release_entry);
    cache->capacity = capacity;
    return cache;
}

void qg_cache_free(qg_cache *cache)
{
    if (!cache)
        return;
    g_tree_destroy(cache->index);
    g_cond_clear(&cache->settled);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static void keep(qg_cache *cache, entry *item, const char *text)
{
    item->text = g_strdup(text);
    g_queue_push_head_link(&cache->by_use, &item->link);
    if (cache->by_use.length > cache->capacity) {
        entry *oldest = g_queue_pop_tail_link(&cache->by_use)->data;
        g_tree_remove(cache->index, oldest->key);
    }
}

/* Lets go of the lock while it makes the text. */
static qg_status make_entry(char **out, qg_cache *cache, const qg_cache_lookup *lookup, qg_error *err)
{
    entry *item = g_rc_box_new0(entry);
    item->key = g_strdup(lookup->key);
    item->link.data = item;
    g_tree_insert(cache->index, item->key, item);

    g_mutex_unlock(&cache->lock);
    qg_status status = lookup->make(out, lookup->data, err);
    g_mutex_lock(&cache->lock);

    item->is_settled = true;
    if (status == QG_OK) {
        keep(cache, item, *out);
    } else {
        item->failure = g_memdup2(err, sizeof *err);
        g_tree_remove(cache->index, lookup->key);
    }
    g_cond_broadcast(&cache->settled);
    return status;
}

/* Returns false if the observer cancels first. */
static bool await(qg_cache *cache, const entry *item, const qg_observer *observer)
{
    while (!item->is_settled) {
        g_cond_wait_until(&cache->settled, &cache->lock, g_get_monotonic_time() + CANCEL_POLL_US);
        g_mutex_unlock(&cache->lock);
        bool is_cancelled = qg_is_cancelled(observer);
        g_mutex_lock(&cache->lock);
        if (is_cancelled)
            return false;
    }
    return true;
}

qg_status qg_cache_get(char **out, qg_cache *cache, const qg_cache_lookup *lookup, qg_error *err)
{
    if (!cache->capacity)
        return lookup->make(out, lookup->data, err);

    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&cache->lock);
    for (entry *item; (item = g_tree_lookup(cache->index, lookup->key));) {
        if (item->text) {
            g_queue_unlink(&cache->by_use, &item->link);
            g_queue_push_head_link(&cache->by_use, &item->link);
        }
        g_rc_box_acquire(item);
        bool has_waited = await(cache, item, lookup->observer);
        if (!has_waited)
            qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
        else if (item->failure)
            *err = *item->failure;
        *out = has_waited ? g_strdup(item->text) : NULL;
        release_entry(item);

        if (*out)
            return QG_OK;
        /* If it was the maker who left, one of those still waiting takes over. */
        if (!has_waited || err->status != QG_CANCELLED)
            return err->status;
    }
    return make_entry(out, cache, lookup, err);
}
