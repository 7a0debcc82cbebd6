/* The search pipeline: rewrite, retrieve, answer with citations, audit. */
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
    qg_buf details; /* these two back the record */
    qg_buf result;
} search;

static void clear_search(search *run)
{
    qg_job_clear(&run->job);
    g_free(run->question);
    qg_rewriting_clear(&run->rewriting);
    g_free(run->passage);
    qg_retrieval_clear(&run->retrieval);
    qg_summary_clear(&run->summary);
    qg_buf_free(&run->details);
    qg_buf_free(&run->result);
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

/* Puts what is known so far in the job's record. */
static void update_record(search *run)
{
    qg_record *record = &run->job.record;
    record->question = run->question;
    qg_buf_reset(&run->details);
    qg_buf_reset(&run->result);
    if (run->rewriting.queries) {
        qg_buf_printf(&run->details, "{\"source\":\"%s\",", run->searcher->source->name);
        qg_write_rewriting(&run->details, &run->rewriting);
        qg_buf_putc(&run->details, '}');
        record->details_json = qg_buf_text(&run->details);
    }
    if (run->retrieval.hits) {
        qg_buf_putc(&run->result, '{');
        qg_write_sources(&run->result, run->retrieval.hits);
        if (run->summary.answer.text)
            write_summary(&run->result, &run->summary.answer);
        qg_buf_putc(&run->result, '}');
        record->result_json = qg_buf_text(&run->result);
    }
}

/* A stream shows the sources before there is an answer, so they go on record first. */
static qg_status summarise(search *run, qg_error *err)
{
    const qg_observer *observer = run->job.request->observer;
    if (observer && observer->on_event) {
        update_record(run);
        QG_TRY(qg_job_checkpoint(&run->job, err));
        qg_notify(observer, "sources", qg_buf_text(&run->result));
    }
    gint64 started = g_get_monotonic_time();
    qg_status status =
        qg_summarise(&run->summary, run->job.engine, run->question, run->retrieval.hits, observer, err);
    run->job.record.model_us += g_get_monotonic_time() - started;
    return status;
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
    g_auto(search) run = {.has_model = qg_config_section(qg_engine_config(engine), "model"),
                          .details = QG_BUF(QG_LONGEST_SEARCH_JSON),
                          .result = QG_BUF(QG_LONGEST_SEARCH_JSON)};
    QG_TRY(qg_question_clean(&run.question, request->text, err));
    QG_TRY(qg_searcher_get(&run.searcher, engine, err));
    QG_TRY(qg_searcher_start(&run.job, run.searcher, engine, request, err));

    qg_status outcome = find_sources(&run, err);
    bool is_summarised = outcome == QG_OK && run.has_model && run.retrieval.hits->len;
    if (is_summarised)
        outcome = summarise(&run, err);
    update_record(&run);
    QG_TRY(qg_job_finish(out, &run.job, outcome, err));
    if (outcome != QG_OK)
        return QG_OK;

    if (!is_summarised)
        qg_notify(request->observer, "sources", qg_buf_text(&run.result));
    (*out)->json = answer_json(&run, *out);
    (*out)->model_failure = run.summary.shortfall.status ? run.summary.shortfall : run.rewriting.reason;
    return QG_OK;
}
