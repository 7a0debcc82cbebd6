#include "search/source.h"

#include "base/http.h"
#include "search/citations.h"
#include "search/parse.h"
#include "search/text.h"

enum { LONGEST_TITLE = 300, LONGEST_URL = 2000 };

static char *tidy(const char *text, size_t bytes)
{
    char *line = qg_one_line(text ? text : "");
    qg_shorten(line, bytes);
    return line;
}

qg_hit *qg_hit_new(const char *id, const char *title, const char *url, const char *text)
{
    qg_hit *hit = g_new0(qg_hit, 1);
    hit->id = tidy(id, LONGEST_URL);
    hit->title = tidy(title, LONGEST_TITLE);
    hit->text = tidy(text, QG_LONGEST_EXCERPT);
    /* Readers make a link of it, so a javascript: address must not get through. */
    if (url && strlen(url) <= LONGEST_URL && qg_http_is_url(url))
        hit->url = qg_one_line(url);
    return hit;
}

void qg_hit_free(void *hit)
{
    qg_hit *found = hit;
    g_free(found->id);
    g_free(found->title);
    g_free(found->url);
    g_free(found->text);
    g_free(found);
}

void qg_retrieval_clear(qg_retrieval *retrieval)
{
    g_clear_pointer(&retrieval->hits, g_ptr_array_unref);
}

static qg_status open_searcher(void **out, qg_engine *engine, qg_error *err)
{
    const qg_config *config = qg_engine_config(engine);
    const qg_yaml *section = qg_config_section(config, "search");
    if (!section) {
        qg_fail(err, QG_INVALID, "search_not_configured", "the configuration has no `search` section");
        return qg_hint(err, "Name a table under search.documents, or a SearXNG server under search.web.");
    }
    QG_TRY(qg_yaml_only(section, QG_KEYS("source", "documents", "web", "max_sources", "passage"), err));

    static const qg_source *const sources[] = {&qg_source_documents, &qg_source_web};
    int chosen = !qg_yaml_get(section, "documents") && qg_yaml_get(section, "web");
    QG_TRY(qg_yaml_choice(&chosen, section, "source", QG_KEYS("documents", "web"), err));
    qg_searcher searcher = {.source = sources[chosen], .max_sources = 5};
    QG_TRY(qg_yaml_int(&searcher.max_sources, section, "max_sources", 1, QG_MOST_SOURCES, err));
    QG_TRY(qg_yaml_bool(&searcher.writes_passage, section, "passage", err));
    if (searcher.writes_passage && searcher.source != &qg_source_documents)
        return qg_yaml_fail(qg_yaml_get(section, "passage"), err, "`passage` is for documents, not the web");

    const qg_yaml *map = qg_yaml_get(section, searcher.source->name);
    if (!map)
        return qg_yaml_fail(section, err, "search needs `%s`", searcher.source->name);
    QG_TRY(searcher.source->configure(&searcher.settings, map, err));
    *out = g_memdup2(&searcher, sizeof searcher);
    return QG_OK;
}

static void free_searcher(void *state)
{
    g_free(((qg_searcher *)state)->settings);
    g_free(state);
}

qg_status qg_searcher_get(const qg_searcher **out, qg_engine *engine, qg_error *err)
{
    static const qg_slot slot = {open_searcher, free_searcher};
    void *searcher;
    QG_TRY(qg_engine_slot(&searcher, engine, &slot, err));
    *out = searcher;
    return QG_OK;
}

qg_status qg_searcher_check(qg_engine *engine, qg_error *err)
{
    const qg_searcher *searcher;
    QG_TRY(qg_searcher_get(&searcher, engine, err));
    if (!searcher->source->needs_gate)
        return QG_OK;
    g_autoptr(qg_gate) gate = NULL;
    qg_status status = qg_engine_gate(&gate, engine, err);
    if (status != QG_OK)
        return status == QG_UNAVAILABLE ? QG_OK : status;
    return searcher->source->check(searcher->settings, qg_gate_policy(gate), err);
}

qg_status qg_searcher_start(qg_job *job, const qg_searcher *searcher, qg_engine *engine,
                            const qg_request *request, qg_error *err)
{
    if (searcher->source->needs_gate)
        return qg_job_start(job, "search", engine, request, err);
    return qg_job_start_ungated(job, "search", engine, request, err);
}

qg_status qg_retrieve(qg_retrieval *out, const qg_searcher *searcher, qg_job *job, qg_queries queries,
                      int limit, qg_error *err)
{
    char *distinct[QG_MOST_QUERIES + 1] = {0};
    size_t count = 0;
    for (char *const *rewrite = queries.rewrites; rewrite && *rewrite && count < QG_MOST_QUERIES; rewrite++)
        if (!queries.question || !qg_same_ignoring_case(*rewrite, queries.question))
            distinct[count++] = *rewrite;
    queries.rewrites = distinct;

    *out = (qg_retrieval){.hits = g_ptr_array_new_with_free_func(qg_hit_free)};
    return searcher->source->retrieve(out, searcher->settings, job, &queries, limit, err);
}
