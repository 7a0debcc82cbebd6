/* The search pipeline: rewrite, retrieve, audit, and only then show the sources and answer from them. */
#include "base/observer.h"
#include "base/question.h"
#include "querygate/model.h"
#include "search/json.h"
#include "search/source.h"
#include "search/summary.h"

typedef struct {
    const qg_searcher *searcher;
    qg_job job;
    bool has_model;
    char *question;
    qg_rewriting rewriting;
    char *passage;
    qg_retrieval retrieval;
    qg_summary summary;
} search;

static void clear_search(search *run)
{
    qg_job_clear(&run->job);
    g_free(run->question);
    qg_rewriting_clear(&run->rewriting);
    g_free(run->passage);
    qg_retrieval_clear(&run->retrieval);
    qg_summary_clear(&run->summary);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, clear_search)

static qg_status rewrite(search *run, qg_error *err)
{
    qg_job *job = &run->job;
    if (!run->has_model) {
        run->rewriting = qg_rewriting_fallback(run->question);
        qg_fail(&run->rewriting.reason, QG_REFUSED, "no_model", "no model is configured");
        return QG_OK;
    }
    qg_model *model;
    QG_TRY(qg_engine_model(&model, job->engine, err));
    job->record.model = qg_model_name(model);

    gint64 started = g_get_monotonic_time();
    QG_TRY(qg_rewrite_question(&run->rewriting, job->engine, job->request, run->question, err));
    if (run->searcher->writes_passage && !qg_is_fallback(&run->rewriting))
        QG_TRY(qg_write_passage(&run->passage, job->engine, job->request, run->question, err));
    job->record.model_us = g_get_monotonic_time() - started;
    return QG_OK;
}

static qg_status find_sources(search *run, qg_error *err)
{
    QG_TRY(rewrite(run, err));
    QG_NOTIFY_STEP(run->job.request->observer, "searching");
    qg_queries queries = {run->question, run->rewriting.queries, run->passage};
    return qg_retrieve(&run->retrieval, run->searcher, &run->job, queries, run->searcher->max_sources, err);
}

/* Also releases the sources to the observer, once they are on record. */
static qg_status audit(qg_answer **out, search *run, qg_status outcome, qg_error *err)
{
    qg_record *record = &run->job.record;
    g_auto(qg_buf) details = QG_BUF(QG_LONGEST_SEARCH_JSON);
    g_auto(qg_buf) sources = QG_BUF(QG_LONGEST_SEARCH_JSON);
    record->question = run->question;
    if (run->rewriting.queries) {
        qg_buf_printf(&details, "{\"source\":\"%s\",", run->searcher->source->name);
        qg_write_rewriting(&details, &run->rewriting);
        qg_buf_putc(&details, '}');
        record->details_json = qg_buf_text(&details);
    }
    if (outcome == QG_OK) {
        qg_buf_putc(&sources, '{');
        qg_write_sources(&sources, run->retrieval.hits);
        qg_buf_putc(&sources, '}');
        record->result_json = qg_buf_text(&sources);
    }
    QG_TRY(qg_job_finish(out, &run->job, outcome, err));
    if (outcome == QG_OK)
        qg_notify(run->job.request->observer, "sources", qg_buf_text(&sources));
    return QG_OK;
}

static void write_summary(qg_buf *json, const qg_citation_filter *answer)
{
    qg_buf_puts(json, ",\"answer\":");
    qg_buf_json(json, answer->text && answer->text->len ? answer->text->str : NULL);
    qg_buf_puts(json, ",\"citations\":[");
    const char *separator = "";
    for (unsigned n = 1; n <= answer->source_count; n++) {
        if (answer->cited >> n & 1) {
            qg_buf_printf(json, "%s%u", separator, n);
            separator = ",";
        }
    }
    qg_buf_putc(json, ']');
}

static char *answer_json(const search *run, const qg_answer *answer)
{
    qg_error removal = {0};
    if (run->summary.answer.has_removed)
        qg_fail(&removal, QG_REFUSED, "citation_removed",
                "the model cited a source that does not exist, so part of the answer may be unsupported");

    qg_buf json = QG_BUF(QG_LONGEST_SEARCH_JSON);
    qg_buf_printf(&json, "{\"id\":\"%s\",\"status\":\"answered\",", answer->id);
    qg_write_rewriting(&json, &run->rewriting);
    qg_buf_putc(&json, ',');
    qg_write_sources(&json, run->retrieval.hits);
    write_summary(&json, &run->summary.answer);
    qg_buf_printf(&json, ",\"partial\":%s,\"no_access\":%s,",
                  run->retrieval.partial.status ? "true" : "false", answer->no_access ? "true" : "false");
    qg_write_warnings(&json, (const qg_error *[]){&run->rewriting.reason, &run->retrieval.partial,
                                                  &run->summary.shortfall, &removal, NULL});
    qg_buf_putc(&json, '}');
    return qg_buf_steal(&json);
}

qg_status qg_search(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err)
{
    *out = NULL;
    g_auto(search) run = {.has_model = qg_config_section(qg_engine_config(engine), "model")};
    QG_TRY(qg_question_clean(&run.question, request->text, err));
    QG_TRY(qg_searcher_get(&run.searcher, engine, err));
    QG_TRY(qg_searcher_start(&run.job, run.searcher, engine, request, err));

    g_autoptr(qg_answer) answer = NULL;
    qg_status outcome = find_sources(&run, err);
    QG_TRY(audit(&answer, &run, outcome, err));
    if (outcome == QG_OK) {
        if (run.has_model && run.retrieval.hits->len)
            QG_TRY(
                qg_summarise(&run.summary, engine, run.question, run.retrieval.hits, request->observer, err));
        answer->json = answer_json(&run, answer);
        answer->model_failure = run.summary.shortfall.status ? run.summary.shortfall : run.rewriting.reason;
    }
    *out = g_steal_pointer(&answer);
    return QG_OK;
}
