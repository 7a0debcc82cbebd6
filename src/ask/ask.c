/* The ask pipeline: prompt, model, contract, audit. */
#include "ask/confidence.h"
#include "ask/doubts.h"
#include "ask/examples.h"
#include "ask/extract.h"
#include "ask/prompt.h"
#include "base/observer.h"
#include "base/question.h"
#include "contract/contract.h"
#include "engine/run.h"

/* One question in progress. It owns what the job's record borrows. */
typedef struct {
    qg_job job;
    qg_view view;
    char *question;
    bool is_constrained;    /* so a reply is a query and nothing else */
    const char *background; /* for doubts, which only such a reply gets */
    qg_transcript transcript;
    qg_record_attempt attempts[QG_MAX_ATTEMPTS];
    qg_arena text;
} asking;

static void clear_asking(asking *ask)
{
    qg_job_clear(&ask->job);
    qg_view_clear(&ask->view);
    qg_transcript_clear(&ask->transcript);
    qg_arena_free(&ask->text);
    g_free(ask->question);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(asking, clear_asking)

/* A correction mostly copies the first attempt, guesses included, so the lower confidence stands. */
static void note_confidence(qg_answer *answer, const qg_reply *reply)
{
    int confidence = qg_confidence(reply);
    answer->confidence = answer->has_confidence ? MIN(answer->confidence, confidence) : confidence;
    answer->has_confidence = true;
}

static bool is_unsure(const asking *ask)
{
    const qg_answer *answer = ask->job.answer;
    return answer->has_confidence && answer->confidence < ask->view.knowledge->settings->min_confidence;
}

/* A plain doubt counts as no confidence. */
static qg_status check_confidence(asking *ask, const char *sql, qg_error *err)
{
    qg_answer *answer = ask->job.answer;
    const char *doubt =
        ask->is_constrained ? qg_find_doubt(&ask->text, sql, ask->question, ask->background) : NULL;
    if (doubt)
        answer->confidence = 0;
    if (!is_unsure(ask))
        return QG_OK;
    if (doubt)
        qg_fail(err, QG_REFUSED, "unsure", "the model's query was not run, since it %s", doubt);
    else
        qg_fail(err, QG_REFUSED, "unsure", "the model was only %d%% sure of its query, which was not run",
                answer->confidence);
    return qg_hint(err, "Ask again in the tables' own words, or read the query and run it yourself.");
}

/* `for_model` gets the reason for a refusal, in words that hold no row data. */
static qg_status check_and_execute(asking *ask, const char *sql, qg_error *for_model, qg_error *err)
{
    qg_job *job = &ask->job;
    qg_status status = qg_job_check(job, sql, err);
    if (status != QG_OK) {
        *for_model = *err;
        return status;
    }
    QG_TRY(check_confidence(ask, sql, err));
    QG_NOTIFY_STEP(job->request->observer, "executing");
    return qg_job_execute(job, for_model, err);
}

/* Another query could only get round these by answering from some other table. */
static bool is_beyond_correction(const qg_error *violation)
{
    return g_strv_contains(QG_KEYS("declined", "row_security", "permission_denied"), violation->code);
}

/* The contract: a reply is acceptable once its query has passed the gate and run. */
static qg_status check_reply(void *data, qg_candidate *candidate, qg_error *violation)
{
    asking *ask = data;
    g_autofree char *sql = NULL;
    qg_error for_model = {0};
    if (ask->is_constrained)
        note_confidence(ask->job.answer, candidate->reply);
    qg_status status = candidate->is_cut_off ? qg_refuse_cut_off(violation)
                                             : qg_extract_sql(&sql, candidate->text, violation);
    if (status == QG_OK)
        status = check_and_execute(ask, sql, &for_model, violation);
    if (status != QG_REFUSED)
        return status;

    candidate->is_final = is_beyond_correction(violation) || is_unsure(ask);
    if (sql) {
        candidate->quote = qg_arena_printf(&ask->text, "%s;", sql);
        candidate->feedback = qg_arena_printf(&ask->text,
                                              "Error: %s\n%s%sWrite the corrected query, or " QG_DECLINE
                                              " if no column holds this.",
                                              for_model.message, for_model.hint, *for_model.hint ? "\n" : "");
    }
    return status;
}

static void record_attempts(asking *ask)
{
    const qg_transcript *transcript = &ask->transcript;
    for (size_t i = 0; i < transcript->attempt_count; i++) {
        const qg_error *violation = &transcript->attempts[i].violation;
        bool is_accepted = violation->status == QG_OK;
        ask->attempts[i] = (qg_record_attempt){.text = transcript->attempts[i].reply,
                                               .code = is_accepted ? NULL : violation->code,
                                               .message = is_accepted ? NULL : violation->message};
    }
    ask->job.record.attempts = ask->attempts;
    ask->job.record.attempt_count = transcript->attempt_count;
    ask->job.record.model_us = transcript->model_us;
    ask->job.answer->attempts = (int)transcript->attempt_count;
}

static void record_details(asking *ask, const qg_selection *schema)
{
    const qg_answer *answer = ask->job.answer;
    g_autoptr(GString) members = g_string_new(NULL);
    if (!schema->is_whole)
        g_string_printf(members, ",\"tables_in_prompt\":%u,\"tables\":%u", schema->tables->len,
                        ask->view.tables->len);
    if (answer->has_confidence)
        g_string_append_printf(members, ",\"confidence\":%d", answer->confidence);
    if (members->len)
        ask->job.record.details_json = qg_arena_printf(&ask->text, "{%s}", members->str + 1);
}

/* Not the examples: a value that is copied from one is the very fault. */
static const char *background_of(qg_arena *text, const qg_ask_prompt *built, const qg_history *history)
{
    return qg_arena_printf(text, "%s\n%s\n%s", built->prompt.system,
                           built->schema.is_whole ? "" : built->schema.text, qg_history_sql(text, history));
}

static qg_status ask_model(asking *ask, const qg_history *history, qg_error *err)
{
    qg_job *job = &ask->job;
    qg_model *model;
    QG_TRY(qg_engine_model(&model, job->engine, err));
    job->record.model = qg_model_name(model);

    const char *own_zone = job->request->caller.time_zone;
    const char *time_zone = own_zone && *own_zone ? own_zone : qg_pool_time_zone(job->pool);
    g_auto(qg_ask_prompt) built = {0};
    QG_TRY(qg_ask_prompt_build(&built, &ask->view, model, history, ask->question, time_zone, err));
    built.prompt.observer = job->request->observer;
    ask->is_constrained = built.grammar != NULL;
    if (ask->is_constrained)
        ask->background = background_of(&ask->text, &built, history);

    qg_contract contract = {.check = check_reply, .data = ask, .accepts_cut_off = true};
    qg_status status = qg_contract_run(&ask->transcript, model, &built.prompt, &contract, err);
    record_attempts(ask);
    record_details(ask, &built.schema);
    return status;
}

static qg_status answer_question(asking *ask, qg_error *err)
{
    qg_job *job = &ask->job;
    g_auto(qg_history) history = {0};
    QG_TRY(qg_history_read(&history, job->store, &ask->view, job->request->follows, err));
    if (ask->view.tables->len == 0)
        return qg_fail(err, QG_REFUSED, "no_tables", "the policy opens no table to this caller");

    const qg_verified *pair = qg_find_verified(&ask->view, ask->question);
    if (!pair)
        return ask_model(ask, &history, err);
    qg_error unused;
    job->record.details_json = "{\"verified\":true}";
    return check_and_execute(ask, pair->sql, &unused, err);
}

qg_status qg_ask(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err)
{
    *out = NULL;
    g_auto(asking) ask = {0};
    QG_TRY(qg_question_clean(&ask.question, request->text, err));
    QG_TRY(qg_job_start(&ask.job, "ask", engine, request, err));
    QG_TRY(qg_view_open(&ask.view, engine, ask.job.gate, &request->caller, err));
    ask.job.record.question = ask.question;
    return qg_job_finish(out, &ask.job, answer_question(&ask, err), err);
}
