#include "search/rewriter.h"

#include "base/observer.h"
#include "contract/contract.h"
#include "search/cache.h"
#include "search/cues.h"
#include "search/json.h"
#include "search/parse.h"
#include "search/rewrite_prompt.h"
#include "search/text.h"

/* A local model's first reply includes loading it and reading the examples. */
enum { REMOTE_TIMEOUT_MS = 10000, LOCAL_TIMEOUT_MS = 60000, LONGEST_PASSAGE = 1000 };

/* The `rewrite` section, and the cache. */
typedef struct {
    int max_queries;
    int timeout_ms; /* 0 for the default */
    qg_cache *cache;
} rewriter;

/* One call of the model. Its result is text, so that one cache serves queries and passages. */
typedef struct {
    const rewriter *owner;
    qg_model *model;
    const char *question;
    qg_prompt prompt;
    qg_status (*check)(void *data, qg_candidate *candidate, qg_error *violation);
    char *result;
} generation;

static qg_status open_rewriter(void **out, qg_engine *engine, qg_error *err)
{
    const qg_yaml *section = qg_config_section(qg_engine_config(engine), "rewrite");
    rewriter settings = {.max_queries = 3};
    int cache_entries = 10000;
    QG_TRY(qg_yaml_only(section, QG_KEYS("max_queries", "cache_entries", "timeout_ms"), err));
    QG_TRY(
        qg_yaml_int(&settings.max_queries, section, "max_queries", QG_FEWEST_QUERIES, QG_MOST_QUERIES, err));
    QG_TRY(qg_yaml_int(&cache_entries, section, "cache_entries", 0, 10000000, err));
    QG_TRY(qg_yaml_int(&settings.timeout_ms, section, "timeout_ms", 1, 3600000, err));
    settings.cache = qg_cache_new((size_t)cache_entries);
    *out = g_memdup2(&settings, sizeof settings);
    return QG_OK;
}

static void free_rewriter(void *state)
{
    qg_cache_free(((rewriter *)state)->cache);
    g_free(state);
}

static const qg_slot slot = {open_rewriter, free_rewriter};

qg_status qg_rewriter_open(qg_engine *engine, qg_error *err)
{
    void *owner;
    return qg_engine_slot(&owner, engine, &slot, err);
}

static qg_status prepare(generation *call, qg_engine *engine, qg_error *err)
{
    void *owner;
    QG_TRY(qg_engine_slot(&owner, engine, &slot, err));
    call->owner = owner;
    return qg_engine_model(&call->model, engine, err);
}

/* The result is the intent and then each query, a line each. */
static qg_status check_queries(void *data, qg_candidate *candidate, qg_error *violation)
{
    generation *call = data;
    /* Small models add a year to anything, and may repeat themselves until one query is left. */
    bool is_local = qg_model_is_local(call->model);
    g_autofree char *reply = is_local && !qg_is_timely(call->question) ? qg_without_years(candidate->text)
                                                                       : g_strdup(candidate->text);
    const char *intent;
    g_auto(GStrv) queries = qg_parse_queries(&intent, reply, candidate->is_cut_off, call->owner->max_queries);
    if (!queries[0])
        return qg_violation(violation, "no_queries", "the model's reply held no search queries", NULL);

    g_autofree char *lines = g_strjoinv("\n", queries);
    g_autofree char *question = qg_one_line(call->question);
    bool needs_second = is_local && !queries[1] && !qg_same_ignoring_case(lines, question);
    call->result = g_strjoin("\n", intent, lines, needs_second ? question : NULL, NULL);
    return QG_OK;
}

static qg_status check_passage(void *data, qg_candidate *candidate, qg_error *violation)
{
    generation *call = data;
    if (!*candidate->text)
        return qg_violation(violation, "no_passage", "the model's reply was empty", NULL);
    call->result = qg_one_line(candidate->text);
    qg_shorten(call->result, LONGEST_PASSAGE);
    return QG_OK;
}

static qg_status generate(char **out, void *data, qg_error *err)
{
    generation *call = data;
    qg_contract contract = {.check = call->check,
                            .data = call,
                            .no_correction = true,
                            .accepts_cut_off = true,
                            .is_silent = true};
    QG_TRY(qg_contract_run(NULL, call->model, &call->prompt, &contract, err));
    *out = call->result;
    return QG_OK;
}

static void hash_text(GChecksum *hash, const char *text)
{
    g_checksum_update(hash, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* The key covers the tenant, the model and the whole prompt, which holds the question and the year. */
static qg_status generate_once(char **out, generation *call, const qg_request *request, qg_error *err)
{
    int usual_ms = qg_model_is_local(call->model) ? LOCAL_TIMEOUT_MS : REMOTE_TIMEOUT_MS;
    call->prompt.timeout_ms = call->owner->timeout_ms ? call->owner->timeout_ms : usual_ms;
    call->prompt.observer = request->observer;

    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    hash_text(hash, request->caller.tenant ? request->caller.tenant : "");
    hash_text(hash, qg_model_name(call->model));
    hash_text(hash, call->prompt.system);
    for (size_t i = 0; i < call->prompt.message_count; i++)
        hash_text(hash, call->prompt.messages[i].text);
    qg_cache_lookup lookup = {g_checksum_get_string(hash), generate, call, request->observer};
    return qg_cache_get(out, call->owner->cache, &lookup, err);
}

static qg_status ask_for_queries(char **out, generation *call, const qg_request *request, qg_error *err)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    qg_rewrite_task task = {call->question, call->owner->max_queries, g_date_time_get_year(now),
                            qg_model_is_local(call->model)};
    qg_arena arena = {0};
    call->prompt = qg_rewrite_prompt(&arena, &task);
    qg_status status = generate_once(out, call, request, err);
    qg_arena_free(&arena);
    return status;
}

static void announce(const qg_rewriting *rewriting, const qg_observer *observer)
{
    g_auto(qg_buf) event = QG_BUF(QG_LONGEST_SEARCH_JSON);
    qg_buf_puts(&event, "{\"step\":\"queries_ready\",");
    qg_write_rewriting(&event, rewriting);
    qg_buf_putc(&event, '}');
    qg_notify(observer, "status", qg_buf_text(&event));
}

qg_status qg_rewrite_question(qg_rewriting *out, qg_engine *engine, const qg_request *request,
                              const char *question, qg_error *err)
{
    *out = (qg_rewriting){0};
    generation call = {.question = question, .check = check_queries};
    QG_TRY(prepare(&call, engine, err));
    QG_NOTIFY_STEP(request->observer, "rewriting_query");

    g_autofree char *lines = NULL;
    qg_status status = ask_for_queries(&lines, &call, request, err);
    if (status == QG_CANCELLED)
        return status;
    if (status == QG_OK) {
        char *queries = strchr(lines, '\n');
        *queries++ = '\0';
        out->intent = g_intern_string(lines);
        out->queries = g_strsplit(queries, "\n", -1);
    } else {
        *out = qg_rewriting_fallback(question);
        out->reason = *err;
    }
    announce(out, request->observer);
    return QG_OK;
}

qg_rewriting qg_rewriting_fallback(const char *question)
{
    return (qg_rewriting){.intent = "unknown", .queries = g_strdupv((char *[]){(char *)question, NULL})};
}

void qg_rewriting_clear(qg_rewriting *rewriting)
{
    g_clear_pointer(&rewriting->queries, g_strfreev);
}

qg_status qg_write_passage(char **out, qg_engine *engine, const qg_request *request, const char *question,
                           qg_error *err)
{
    *out = NULL;
    generation call = {.check = check_passage};
    QG_TRY(prepare(&call, engine, err));
    qg_arena arena = {0};
    call.prompt = qg_passage_prompt(&arena, question);
    qg_status status = generate_once(out, &call, request, err);
    qg_arena_free(&arena);
    return status == QG_CANCELLED ? status : QG_OK;
}
