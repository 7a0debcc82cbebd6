/*
 * model-driver CONFIG: lets a test call the model interface. Each line of input is a JSON array of calls,
 * which run at the same time, and each line of output is the array of their results.
 */
#include <jansson.h>
#include <stdio.h>

#include "model/model.h"

typedef struct call {
    qg_model *model;
    const json_t *request;
    json_t *pieces;
    gint64 started;
    GThread *thread;
} call;

static const char *string_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static int integer_of(const json_t *object, const char *key)
{
    return (int)json_integer_value(json_object_get(object, key));
}

static bool on_text(void *data, const char *text, size_t length, size_t added)
{
    call *c = data;
    json_t *piece = json_stringn(text + length - added, added);
    g_assert(piece); /* whole characters only */
    json_array_append_new(c->pieces, piece);
    const char *stop = string_of(c->request, "stop_at");
    return !stop || !strstr(text, stop);
}

static bool is_cancelled(void *data)
{
    const call *c = data;
    int pieces = integer_of(c->request, "cancel_after_pieces");
    int ms = integer_of(c->request, "cancel_after_ms");
    return (pieces && json_array_size(c->pieces) >= (size_t)pieces) ||
           (ms && g_get_monotonic_time() - c->started > ms * G_TIME_SPAN_MILLISECOND);
}

static json_t *failure(const qg_error *err)
{
    return json_pack("{si ss ss ss}", "status", err->status, "code", err->code, "message", err->message,
                     "hint", err->hint);
}

static json_t *choices_of(const qg_reply *reply)
{
    json_t *choices = json_array();
    for (size_t i = 0; i < reply->choice_count; i++) {
        const qg_choice *choice = &reply->choices[i];
        json_array_append_new(choices, json_pack("[IIf]", (json_int_t)choice->offset,
                                                 (json_int_t)choice->length, (double)choice->probability));
    }
    return choices;
}

/* The messages are the user's and the assistant's in turn. */
static json_t *generate(call *c)
{
    const json_t *texts = json_object_get(c->request, "messages");
    g_autofree qg_message *messages = g_new(qg_message, json_array_size(texts));
    for (size_t i = 0; i < json_array_size(texts); i++)
        messages[i] = (qg_message){i % 2 ? QG_ROLE_ASSISTANT : QG_ROLE_USER,
                                   json_string_value(json_array_get(texts, i))};
    qg_prompt prompt = {
        .system = string_of(c->request, "system"),
        .messages = messages,
        .message_count = json_array_size(texts),
        .fixed_messages = integer_of(c->request, "fixed_messages"),
        .continues = integer_of(c->request, "continues"),
        .temperature = (float)json_number_value(json_object_get(c->request, "temperature")),
        .max_tokens = integer_of(c->request, "max_tokens"),
        .timeout_ms = integer_of(c->request, "timeout_ms"),
        .grammar = string_of(c->request, "grammar"),
        .json_schema = string_of(c->request, "json_schema"),
        .on_text = on_text,
        .data = c,
        .observer = &(qg_observer){.is_cancelled = is_cancelled, .data = c},
    };
    g_auto(qg_reply) reply = {0};
    qg_error err;
    if (qg_model_generate(&reply, c->model, &prompt, &err) != QG_OK)
        return failure(&err);
    const char *const finishes[] = {
        [QG_FINISH_CUT_OFF] = "cut_off", [QG_FINISH_ENDED] = "ended", [QG_FINISH_STOPPED] = "stopped"};
    return json_pack("{ss% so ss sO sI si si si si si sf}", "text", reply.text, reply.length, "choices",
                     choices_of(&reply), "finish", finishes[reply.finish], "pieces", c->pieces, "id",
                     (json_int_t)reply.id, "prompt_tokens", reply.prompt_tokens, "reused_tokens",
                     reply.reused_tokens, "reply_tokens", reply.reply_tokens, "guessed_tokens",
                     reply.guessed_tokens, "right_guesses", reply.right_guesses, "seconds",
                     (double)(g_get_monotonic_time() - c->started) / 1e6);
}

static json_t *measure(const call *c)
{
    int tokens = 0;
    int context = 0;
    g_autofree char *used = NULL;
    g_autofree char *unused = NULL;
    qg_error err;
    if (qg_model_probe(c->model, &err) || qg_model_context_length(&context, c->model, &err) ||
        qg_model_count_tokens(&tokens, c->model, string_of(c->request, "measure"), &err) ||
        qg_model_vector_instructions(&used, &unused, c->model, &err))
        return failure(&err);
    return json_pack("{si si ss ss ss}", "tokens", tokens, "context_length", context, "name",
                     qg_model_name(c->model), "used", used, "unused", unused);
}

static void *run_call(void *data)
{
    call *c = data;
    return string_of(c->request, "measure") ? measure(c) : generate(c);
}

static void run_line(qg_model *model, const char *line)
{
    json_auto_t *requests = json_loads(line, 0, NULL);
    json_auto_t *results = json_array();
    size_t count = json_array_size(requests);
    g_autofree call *calls = g_new(call, count);
    for (size_t i = 0; i < count; i++) {
        calls[i] = (call){model, json_array_get(requests, i), json_array(), g_get_monotonic_time(), NULL};
        calls[i].thread = g_thread_new("call", run_call, &calls[i]);
    }
    for (size_t i = 0; i < count; i++) {
        json_array_append_new(results, g_thread_join(calls[i].thread));
        json_decref(calls[i].pieces);
    }
    json_dumpf(results, stdout, JSON_COMPACT);
    putchar('\n');
    fflush(stdout);
}

int main(int argc, char **argv)
{
    g_assert(argc == 2);
    g_autoptr(qg_config) config = NULL;
    g_autoptr(qg_model) model = NULL;
    qg_error err;
    if (qg_config_load(&config, argv[1], &err) || qg_model_from_config(&model, config, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return (int)err.status;
    }
    g_autofree char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0;)
        run_line(model, line);
    return 0;
}
