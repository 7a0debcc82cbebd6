/* The model interface: defaults, checks and limits that hold for either back end. */
#include "model/model.h"

#include "base/arena.h"
#include "base/http.h"
#include "model/backend.h"

enum { DEFAULT_MAX_TOKENS = 512, DEFAULT_TIMEOUT_MS = 300000, DEFAULT_PARALLEL = 4 };

struct qg_model {
    qg_arena strings;
    qg_model_options options;
    const char *name;
    GMutex opening;
    const qg_backend *backend;
    void *state; /* NULL until the back end has opened */
};

static qg_status check_options(const qg_model_options *options, qg_error *err)
{
    if (!options->path == !options->url)
        return qg_fail(err, QG_INVALID, "invalid_model", "a model needs either `path` or `url`%s",
                       options->path ? ", not both" : "");
    if (options->url && !qg_http_is_url(options->url))
        return qg_fail(err, QG_INVALID, "invalid_model",
                       "the model's `url` must be an http or https URL, such as http://127.0.0.1:4000/v1");
    if (options->context_length < 0 || options->timeout_ms < 0 || options->threads < 0 ||
        options->parallel < 0 || options->parallel > QG_MODEL_MAX_PARALLEL)
        return qg_fail(err, QG_INVALID, "invalid_model", "a model option is out of range");
    for (const char *c = options->api_key; c && *c; c++)
        if (!g_ascii_isprint(*c))
            return qg_fail(err, QG_INVALID, "invalid_model",
                           "the model's API key holds a line break or another character that HTTP forbids");
    return QG_OK;
}

static char *default_name(const qg_model_options *options)
{
    if (options->path)
        return g_filename_display_basename(options->path);
    char *host = NULL;
    g_uri_split_network(options->url, G_URI_FLAGS_ENCODED, NULL, &host, NULL, NULL);
    return host;
}

qg_status qg_model_open(qg_model **out, const qg_model_options *options, qg_error *err)
{
    QG_TRY(check_options(options, err));
    qg_model *model = g_new0(qg_model, 1);
    qg_model_options *own = &model->options;
    *own = *options;
    const char **strings[] = {&own->path, &own->url, &own->name, &own->api_key, &own->prefix_cache};
    for (size_t i = 0; i < G_N_ELEMENTS(strings); i++)
        *strings[i] = qg_arena_strdup(&model->strings, *strings[i]);
    own->timeout_ms = own->timeout_ms ? own->timeout_ms : DEFAULT_TIMEOUT_MS;
    own->parallel = own->parallel ? own->parallel : DEFAULT_PARALLEL;
    g_autofree char *name = default_name(own);
    model->name = own->name ? own->name : qg_arena_strdup(&model->strings, name);
    g_mutex_init(&model->opening);
    *out = model;
    return QG_OK;
}

void qg_model_free(qg_model *model)
{
    if (!model)
        return;
    if (model->state)
        model->backend->close(model->state);
    g_mutex_clear(&model->opening);
    qg_arena_free(&model->strings);
    g_free(model);
}

/* A failure is not remembered, so a file that appears later is found. */
static qg_status open_backend(qg_model *model, qg_error *err)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&model->opening);
    if (model->state)
        return QG_OK;
    model->backend = &qg_openai_backend;
    if (model->options.path)
        QG_TRY(qg_load_llama_backend(&model->backend, err));
    return model->backend->open(&model->state, &model->options, err);
}

static qg_status check_prompt(const qg_prompt *prompt, qg_error *err)
{
    if (prompt->fixed_messages >= prompt->message_count)
        return qg_fail(err, QG_INVALID, "invalid_prompt", "a prompt needs a message after its fixed prefix");
    if (prompt->max_tokens < 0 || prompt->timeout_ms < 0 ||
        !(prompt->temperature >= 0 && prompt->temperature <= 2))
        return qg_fail(err, QG_INVALID, "invalid_prompt", "a prompt's limit or temperature is out of range");
    bool is_text = !prompt->system || g_utf8_validate(prompt->system, -1, NULL);
    for (size_t i = 0; i < prompt->message_count; i++)
        is_text = is_text && prompt->messages[i].text && g_utf8_validate(prompt->messages[i].text, -1, NULL);
    return is_text ? QG_OK
                   : qg_fail(err, QG_INVALID, "invalid_prompt", "a prompt's messages must be UTF-8 text");
}

qg_status qg_model_generate(qg_reply *out, qg_model *model, const qg_prompt *prompt, qg_error *err)
{
    *out = (qg_reply){0};
    QG_TRY(check_prompt(prompt, err));
    QG_TRY(open_backend(model, err));
    qg_prompt limited = *prompt;
    limited.max_tokens = prompt->max_tokens ? prompt->max_tokens : DEFAULT_MAX_TOKENS;
    limited.timeout_ms = prompt->timeout_ms ? prompt->timeout_ms : model->options.timeout_ms;

    qg_reply reply = {0};
    qg_sink sink = {.prompt = &limited, .text = QG_BUF(QG_REPLY_LIMIT)};
    qg_status status = model->backend->generate(&reply, &sink, model->state, &limited, err);
    if (sink.text.overflowed)
        status =
            qg_fail(err, QG_UNAVAILABLE, "reply_too_large", "the model's reply is over the limit of 1 MiB");
    if (status == QG_OK) {
        *out = reply;
        out->finish = sink.stopped ? QG_FINISH_STOPPED : reply.finish;
        out->length = sink.text.length;
        out->text = qg_buf_steal(&sink.text);
    } else {
        qg_reply_clear(&reply);
    }
    qg_buf_free(&sink.text);
    return status;
}

void qg_reply_clear(qg_reply *reply)
{
    g_free(reply->text);
    g_free(reply->choices);
    *reply = (qg_reply){0};
}

qg_status qg_model_count_tokens(int *out, qg_model *model, const char *text, qg_error *err)
{
    QG_TRY(open_backend(model, err));
    *out = model->backend->count_tokens(model->state, text);
    return QG_OK;
}

qg_status qg_model_context_length(int *out, qg_model *model, qg_error *err)
{
    QG_TRY(open_backend(model, err));
    *out = model->backend->context_length(model->state);
    return QG_OK;
}

qg_status qg_model_probe(qg_model *model, qg_error *err)
{
    QG_TRY(open_backend(model, err));
    return model->backend->probe ? model->backend->probe(model->state, err) : QG_OK;
}

qg_status qg_model_vector_instructions(char **used, char **unused, qg_model *model, qg_error *err)
{
    QG_TRY(open_backend(model, err));
    GString *in_use = g_string_new(NULL);
    GString *left_out = g_string_new(NULL);
    if (model->backend->list_instructions)
        model->backend->list_instructions(in_use, left_out);
    *used = g_strchomp(g_string_free(in_use, false));
    *unused = g_strchomp(g_string_free(left_out, false));
    return QG_OK;
}

const char *qg_model_name(const qg_model *model)
{
    return model->name;
}

bool qg_model_is_local(const qg_model *model)
{
    return model->options.path != NULL;
}
