#include "contract/contract.h"

#include <string.h>

#include "base/error.h"
#include "base/observer.h"
#include "contract/reply.h"
#include "model/model.h"

typedef struct {
    const qg_contract *contract;
    qg_answer_start start;
    size_t sent;
} reply_stream;

/* What asks for a correction. Its messages are NULL if none should be asked for. */
typedef struct {
    char *quote;
    char *feedback;
    unsigned long long reply_id;
} correction;

static bool stream_answer(void *data, const char *text, size_t length, size_t added G_GNUC_UNUSED)
{
    reply_stream *stream = data;
    if (!qg_find_answer_start(&stream->start, text, length))
        return true;
    size_t answer_length = length - stream->start.offset;
    size_t unsent = answer_length - stream->sent;
    stream->sent = answer_length;
    return stream->contract->on_text(stream->contract->data, text + stream->start.offset, answer_length,
                                     unsent);
}

static qg_status generate(qg_reply *out, qg_transcript *transcript, qg_model *model, qg_prompt prompt,
                          const qg_contract *contract, qg_error *err)
{
    reply_stream stream = {.contract = contract};
    prompt.on_text = contract->on_text ? stream_answer : NULL;
    prompt.data = &stream;

    int64_t started = g_get_monotonic_time();
    qg_status status = qg_model_generate(out, model, &prompt, err);
    transcript->model_us += g_get_monotonic_time() - started;
    return status;
}

static char *fenced_body(const char *text)
{
    qg_fence fence;
    return qg_find_fence(&fence, text) ? g_strstrip(g_strndup(fence.body, fence.length)) : g_strdup(text);
}

static correction word_correction(const qg_candidate *candidate, const qg_reply *reply,
                                  const qg_error *violation)
{
    const char *quote = candidate->quote ? candidate->quote : candidate->text;
    return (correction){
        .reply_id = reply->id,
        /* Some servers refuse an empty message. */
        .quote = g_strdup(*quote ? quote : "(no answer)"),
        .feedback = candidate->feedback
                        ? g_strdup(candidate->feedback)
                        : g_strdup_printf("That was refused: %s\n%s%sReply again, corrected.",
                                          violation->message, violation->hint, *violation->hint ? "\n" : ""),
    };
}

qg_status qg_refuse_cut_off(qg_error *violation)
{
    return qg_violation(violation, "reply_cut_off", "the reply was cut off at the token limit",
                        "Give a shorter one.");
}

/* `next` is NULL on the last attempt. */
static qg_status judge(correction *next, const qg_reply *reply, const qg_contract *contract, qg_error *err)
{
    g_autofree char *text = qg_strip_reasoning(reply->text);
    g_autofree char *body = fenced_body(text);
    qg_candidate candidate = {
        .text = text, .body = body, .is_cut_off = reply->finish == QG_FINISH_CUT_OFF, .reply = reply};

    /* This stands if a checker refuses without saying why. */
    qg_status status = qg_violation(err, "refused", "the reply breaks the contract", NULL);
    if (candidate.is_cut_off && !contract->accepts_cut_off)
        qg_refuse_cut_off(err);
    else
        status = contract->check(contract->data, &candidate, err);

    err->status = status;
    if (status == QG_REFUSED && next && !candidate.is_final)
        *next = word_correction(&candidate, reply, err);
    return status;
}

static qg_status attempt(correction *next, qg_transcript *transcript, qg_model *model,
                         const qg_prompt *prompt, const qg_contract *contract, qg_error *err)
{
    g_auto(qg_reply) reply = {0};
    QG_TRY(generate(&reply, transcript, model, *prompt, contract, err));

    qg_status status = judge(next, &reply, contract, err);
    qg_attempt *record = &transcript->attempts[transcript->attempt_count++];
    record->reply = g_strdup(reply.text);
    if (status != QG_OK)
        record->violation = *err;
    return status;
}

static qg_status correct(qg_transcript *transcript, qg_model *model, qg_prompt prompt,
                         const correction *request, const qg_contract *contract, qg_error *err)
{
    g_autofree qg_message *messages = g_new(qg_message, prompt.message_count + 2);
    for (size_t i = 0; i < prompt.message_count; i++)
        messages[i] = prompt.messages[i];
    messages[prompt.message_count++] = (qg_message){QG_ROLE_ASSISTANT, request->quote};
    messages[prompt.message_count++] = (qg_message){QG_ROLE_USER, request->feedback};
    prompt.messages = messages;
    prompt.continues = request->reply_id;

    qg_status status = attempt(NULL, transcript, model, &prompt, contract, err);
    if (status != QG_INVALID || strcmp(err->code, "prompt_too_long") != 0)
        return status;
    /* The request itself fitted, so it is not at fault: with no room to correct, the violation stands. */
    *err = transcript->attempts[0].violation;
    return QG_REFUSED;
}

qg_status qg_contract_run(qg_transcript *out, qg_model *model, const qg_prompt *prompt,
                          const qg_contract *contract, qg_error *err)
{
    g_auto(qg_transcript) unwanted = {0};
    qg_transcript *transcript = out ? out : &unwanted;
    *transcript = (qg_transcript){0};
    if (!model || !prompt || !contract || !contract->check)
        return qg_fail(err, QG_INVALID, "invalid_contract", "a contract needs a model, a prompt and a check");

    const qg_observer *observer = contract->is_silent ? NULL : prompt->observer;
    correction request = {0};
    QG_NOTIFY_STEP(observer, "generating");
    qg_status status =
        attempt(contract->no_correction ? NULL : &request, transcript, model, prompt, contract, err);
    if (request.feedback) {
        QG_NOTIFY_STEP(observer, "correcting");
        status = correct(transcript, model, *prompt, &request, contract, err);
    }
    g_free(request.quote);
    g_free(request.feedback);
    return status;
}

void qg_transcript_clear(qg_transcript *transcript)
{
    for (size_t i = 0; i < transcript->attempt_count; i++)
        g_free(transcript->attempts[i].reply);
    *transcript = (qg_transcript){0};
}

qg_status qg_violation(qg_error *violation, const char *code, const char *message, const char *hint)
{
    qg_fail(violation, QG_REFUSED, code, "%s", message);
    return qg_hint(violation, "%s", hint ? hint : "");
}
