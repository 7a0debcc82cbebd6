#include "mcp/remote.h"

#include "ask/knowledge.h"
#include "search/rewriter.h"
#include "search/source.h"

qg_status qg_remote_prepare(qg_engine *engine, qg_error *err)
{
    const qg_config *config = qg_engine_config(engine);
    bool has_model = qg_config_section(config, "model");
    bool has_search = qg_config_section(config, "search");
    if (qg_config_section(config, "policy") || !(has_model || has_search)) {
        g_autoptr(qg_gate) gate = NULL;
        g_autoptr(qg_knowledge) knowledge = NULL;
        QG_TRY(qg_engine_gate(&gate, engine, err));
        QG_TRY(qg_knowledge_get(&knowledge, engine, gate, err));
    }
    struct qg_model *model = NULL;
    if (has_model)
        QG_TRY(qg_engine_model(&model, engine, err));
    QG_TRY(qg_rewriter_open(engine, err));
    return has_search ? qg_searcher_check(engine, err) : QG_OK;
}

qg_status qg_remote_answer(qg_buf *out, qg_remote *remote, qg_remote_pipeline pipeline, const qg_form *form,
                           const char *name, qg_error *err)
{
    qg_request request = remote->request;
    request.text = qg_form_get(form, name);
    request.follows = qg_form_get(form, "follows");

    g_autoptr(qg_answer) answer = NULL;
    QG_TRY(pipeline(&answer, remote->engine, &request, err));
    qg_answer_write(out, answer, remote->may_inspect);

    g_strlcpy(remote->answer_id, qg_answer_id(answer), sizeof remote->answer_id);
    remote->model_failure = answer->model_failure;
    if (qg_answer_refusal(answer))
        g_strlcpy(remote->refusal_code, qg_answer_refusal(answer)->code, sizeof remote->refusal_code);
    return QG_OK;
}

/* Any other QG_INVALID is taken for a fault of the configuration, so a new code gives nothing away. */
static const char *const request_faults[] = {
    "not_json",       "too_many_values", "repeated_field", "unknown_field",     "missing_field",
    "wrong_type",     "empty_field",     "field_too_long", "malformed_field",   "empty_question",
    "invalid_filter", "invalid_topic",   "invalid_caller", "invalid_time_zone", NULL};

bool qg_is_service_fault(const qg_error *err)
{
    return err->status == QG_UNAVAILABLE ||
           (err->status == QG_INVALID && !g_strv_contains(request_faults, err->code));
}

static const char *public_words(const qg_error *err)
{
    static const struct {
        const char *code_prefix;
        const char *words;
    } faults[] = {
        {"database_", "the database is unavailable"},
        {"model_", "the model is unavailable, or gave no usable reply in time"},
        {"audit_", "the audit store is unavailable, and no answer is released without its record"},
        {"jwks_", "the signing keys cannot be fetched"},
        {"membership_", "the membership lookup failed"},
        {"search_unavailable", "the search source is unavailable"},
        {"token_budget", "the model spent its whole token budget, and gave no reply"},
        {"reply_too_large", "the model's reply is larger than the limit of 1 MiB"},
        {"prompt_", "the prompt does not fit the model's context"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(faults); i++)
        if (g_str_has_prefix(err->code, faults[i].code_prefix))
            return faults[i].words;
    if (err->status == QG_INVALID)
        return "this server is not configured for that request";
    return "something that this request needs is unavailable";
}

void qg_conceal_service_fault(qg_error *err)
{
    qg_fail(err, QG_UNAVAILABLE, err->code, "%s", public_words(err));
    qg_hint(err, "The server's log has the cause.");
}
