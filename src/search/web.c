/* The web: each query goes to SearXNG on a thread of its own, and the rankings are fused by reciprocal rank.
 */
#include <stdatomic.h>

#include "base/http.h"
#include "base/observer.h"
#include "base/pattern.h"
#include "search/parse.h"
#include "search/searxng.h"
#include "search/source.h"

enum { RESULTS_PER_QUERY = 30, RANK_DAMPING = 60, CANCEL_POLL_US = 50000 };

typedef struct {
    const qg_searxng *server;
    const char *query;
    const qg_observer *observer;
    GAsyncQueue *finished;
    GThread *thread;
    json_t *reply; /* or NULL, and then `failure` says why */
    qg_error failure;
} lookup;

static qg_status configure(void **out, const qg_yaml *map, qg_error *err)
{
    qg_searxng server = {.timeout_ms = 10000};
    QG_TRY(qg_yaml_only(map, QG_KEYS("url", "timeout_ms"), err));
    QG_TRY(qg_yaml_string(&server.url, map, "url", err));
    QG_TRY(qg_yaml_int(&server.timeout_ms, map, "timeout_ms", 1, 600000, err));
    if (!server.url || !qg_http_is_url(server.url) || strpbrk(server.url, "?#"))
        return qg_yaml_fail(map, err, "search.web needs a `url` such as http://127.0.0.1:8888");
    *out = g_memdup2(&server, sizeof server);
    return QG_OK;
}

static void *look_up(void *data)
{
    lookup *one = data;
    qg_searxng_query(&one->reply, one->server, one->query, one->observer, &one->failure);
    g_async_queue_push(one->finished, one);
    return NULL;
}

static bool read_flag(void *flag)
{
    return atomic_load((atomic_bool *)flag);
}

/* The request's observer may be asked only on this thread, so the others watch a flag. */
static bool look_up_together(lookup *lookups, size_t count, const qg_observer *observer)
{
    atomic_bool is_cancelled = false;
    qg_observer relay = {.is_cancelled = read_flag, .data = &is_cancelled};
    g_autoptr(GAsyncQueue) finished = g_async_queue_new();
    for (size_t i = 0; i < count; i++) {
        lookups[i].observer = &relay;
        lookups[i].finished = finished;
        lookups[i].thread = g_thread_new("web search", look_up, &lookups[i]);
    }
    for (size_t left = count; left;) {
        left -= g_async_queue_timeout_pop(finished, CANCEL_POLL_US) != NULL;
        if (qg_is_cancelled(observer))
            is_cancelled = true;
    }
    for (size_t i = 0; i < count; i++)
        g_thread_join(lookups[i].thread);
    return !is_cancelled;
}

/* An address without what does not change the page. */
static char *page_key(const char *url)
{
    static qg_pattern noise = {.source =
                                   "^https?://(www\\.)?|#.*|[?&](utm_\\w+|gclid|fbclid)=[^&#]*|/(?=[?#]|$)"};
    char *key = qg_pattern_replace(&noise, url, "");
    for (char *host = key; *host && !strchr("/?&", *host); host++)
        *host = g_ascii_tolower(*host);
    char *parameters = strchr(key, '?');
    if (parameters)
        *parameters = '&';
    return key;
}

static const char *member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

/* `pages` maps each page's key to its hit. A page earns a share once from each ranking. */
static void fuse(GPtrArray *hits, GHashTable *pages, const json_t *results)
{
    g_autoptr(GPtrArray) ranked = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(results) && ranked->len < RESULTS_PER_QUERY; i++) {
        const json_t *result = json_array_get(results, i);
        const char *url = member(result, "url");
        qg_hit *hit = qg_hit_new(url, member(result, "title"), url, member(result, "content"));
        if (!hit->url) {
            qg_hit_free(hit);
            continue;
        }
        char *key = page_key(hit->url);
        qg_hit *known = g_hash_table_lookup(pages, key);
        if (known) {
            qg_hit_free(hit);
            hit = known;
        } else {
            g_ptr_array_add(hits, hit);
        }
        g_hash_table_insert(pages, key, hit);
        if (!g_ptr_array_find(ranked, hit, NULL)) {
            g_ptr_array_add(ranked, hit);
            hit->score += 1.0 / (RANK_DAMPING + ranked->len);
        }
    }
}

static int by_score(const void *a, const void *b)
{
    double first = (*(qg_hit *const *)a)->score;
    double second = (*(qg_hit *const *)b)->score;
    return (first < second) - (first > second);
}

static qg_status gather(qg_retrieval *out, const lookup *lookups, size_t count, int limit, qg_error *err)
{
    g_autoptr(GHashTable) pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    size_t failed = 0;
    for (size_t i = 0; i < count; i++) {
        failed += !lookups[i].reply;
        fuse(out->hits, pages, json_object_get(lookups[i].reply, "results"));
        if (json_array_size(json_object_get(lookups[i].reply, "unresponsive_engines")))
            qg_fail(&out->partial, QG_REFUSED, "partial_results", "some search engines did not respond");
    }
    if (count && failed == count) {
        *err = lookups[0].failure;
        return err->status;
    }
    if (failed)
        qg_fail(&out->partial, QG_REFUSED, "partial_results", "%zu of %zu web searches failed", failed,
                count);

    /* The sort is stable, so the question's results win ties. */
    g_ptr_array_sort(out->hits, by_score);
    g_ptr_array_set_size(out->hits, MIN((int)out->hits->len, limit));
    return QG_OK;
}

static qg_status retrieve(qg_retrieval *out, const void *settings, qg_job *job, const qg_queries *queries,
                          int limit, qg_error *err)
{
    lookup lookups[QG_MOST_QUERIES + 1];
    size_t count = 0;
    if (queries->question)
        lookups[count++] = (lookup){.server = settings, .query = queries->question};
    for (char *const *rewrite = queries->rewrites; *rewrite; rewrite++)
        lookups[count++] = (lookup){.server = settings, .query = *rewrite};

    qg_status status = look_up_together(lookups, count, job->request->observer)
                           ? gather(out, lookups, count, limit, err)
                           : qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
    for (size_t i = 0; i < count; i++)
        json_decref(lookups[i].reply);
    return status;
}

const qg_source qg_source_web = {.name = "web", .configure = configure, .retrieve = retrieve};
