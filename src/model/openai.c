/* The back end for servers that speak OpenAI's chat protocol. */
#include <stdatomic.h>

#include "base/http.h"
#include "base/observer.h"
#include "model/backend.h"
#include "model/openai_reply.h"

enum {
    BODY_LIMIT = 16 << 20,
    PROBE_TIMEOUT_MS = 5000,
    /* Token counts come last in a stream, so it is worth a moment's wait once the text suffices. */
    LINGER_US = 150000,
    /* No context is smaller, so a lower count is a placeholder or leaves out cached tokens. */
    SMALLEST_CONTEXT = 128,
};

/* The request's optional fields, as bits. Servers refuse each of them. */
enum {
    MAX_TOKENS = 1 << 0,
    MAX_COMPLETION_TOKENS = 1 << 1,
    TEMPERATURE = 1 << 2,
    RESPONSE_FORMAT = 1 << 3,
    STREAM_OPTIONS = 1 << 4,
    STREAM = 1 << 5,
};

static const struct {
    const char *pattern;
    unsigned field;
} complaints[] = {
    {"\\bmax_tokens\\b", MAX_TOKENS},
    {"\\bmax_completion_tokens\\b", MAX_COMPLETION_TOKENS},
    {"\\btemperature\\b", TEMPERATURE},
    {"\\b(response_format|json_schema)\\b", RESPONSE_FORMAT},
    {"\\b(stream_options|include_usage)\\b", STREAM_OPTIONS},
    {"\\bstream(ing)?\\b", STREAM},
};

typedef struct server {
    const qg_model_options *options;
    char *completions_url;
    char *models_url;
    char *headers[2];
    atomic_uint refused; /* fields that a request succeeded without, after failing with them */
} server;

/* One request on its way. */
typedef struct exchange {
    qg_openai_reply reader;
    gint64 linger_until; /* 0 while the text is still wanted */
} exchange;

/* Keeps a query, such as Azure's api-version, at the end. */
static char *endpoint(const char *url, const char *path)
{
    size_t length = strcspn(url, "?#");
    g_autoptr(GString) text = g_string_new_len(url, length);
    while (g_str_has_suffix(text->str, "/"))
        g_string_truncate(text, text->len - 1);
    if (g_str_has_suffix(text->str, "/chat/completions"))
        g_string_truncate(text, text->len - strlen("/chat/completions"));
    return g_strconcat(text->str, path, url + length, NULL);
}

static qg_status open_server(void **state, const qg_model_options *options, qg_error *err)
{
    (void)err;
    server *s = g_new0(server, 1);
    s->options = options;
    s->completions_url = endpoint(options->url, "/chat/completions");
    s->models_url = endpoint(options->url, "/models");
    if (options->api_key)
        s->headers[0] = g_strconcat("Authorization: Bearer ", options->api_key, NULL);
    *state = s;
    return QG_OK;
}

static void close_server(void *state)
{
    server *s = state;
    g_free(s->completions_url);
    g_free(s->models_url);
    g_free(s->headers[0]);
    g_free(s);
}

static unsigned fields_to_send(const qg_prompt *prompt, unsigned refused)
{
    /* The older name goes first, because servers that lack the newer one ignore it silently. */
    unsigned fields = TEMPERATURE | (refused & MAX_TOKENS ? MAX_COMPLETION_TOKENS : MAX_TOKENS);
    if (prompt->json_schema)
        fields |= RESPONSE_FORMAT;
    /* Always a stream, since only a stream can be stopped. */
    if (!(refused & STREAM))
        fields |= STREAM | STREAM_OPTIONS;
    return fields & ~refused;
}

static void write_message(qg_buf *json, const char *role, const char *text, bool is_last)
{
    qg_buf_printf(json, "{\"role\":\"%s\",\"content\":", role);
    qg_buf_json(json, text);
    qg_buf_puts(json, is_last ? "}" : "},");
}

static char *write_request(const server *s, const qg_prompt *prompt, unsigned fields)
{
    qg_buf json = QG_BUF(G_MAXSSIZE);
    qg_buf_puts(&json, "{\"messages\":[");
    if (prompt->system)
        write_message(&json, "system", prompt->system, false);
    for (size_t i = 0; i < prompt->message_count; i++)
        write_message(&json, prompt->messages[i].role == QG_ROLE_USER ? "user" : "assistant",
                      prompt->messages[i].text, i + 1 == prompt->message_count);
    qg_buf_putc(&json, ']');
    if (s->options->name) {
        qg_buf_puts(&json, ",\"model\":");
        qg_buf_json(&json, s->options->name);
    }
    if (fields & (MAX_TOKENS | MAX_COMPLETION_TOKENS))
        qg_buf_printf(&json, ",\"%s\":%d", fields & MAX_TOKENS ? "max_tokens" : "max_completion_tokens",
                      prompt->max_tokens);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    if (fields & TEMPERATURE)
        qg_buf_printf(&json, ",\"temperature\":%s",
                      g_ascii_formatd(number, sizeof number, "%g", prompt->temperature));
    if (fields & RESPONSE_FORMAT)
        qg_buf_printf(&json,
                      ",\"response_format\":{\"type\":\"json_schema\",\"json_schema\":{\"name\":\"reply\","
                      "\"schema\":%s}}",
                      prompt->json_schema);
    if (fields & STREAM)
        qg_buf_puts(&json, ",\"stream\":true");
    if (fields & STREAM_OPTIONS)
        qg_buf_puts(&json, ",\"stream_options\":{\"include_usage\":true}");
    qg_buf_putc(&json, '}');
    return qg_buf_steal(&json);
}

static bool mentions(const char *text, const char *pattern)
{
    return text && g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

/* Fails with what an HTTP error says. If it blames one of the `sent` fields, that goes in `blamed`. */
static qg_status explain_refusal(unsigned *blamed, int http_status, qg_buf *body, unsigned sent,
                                 qg_error *err)
{
    json_auto_t *object = json_loadb(qg_buf_text(body), body->length, 0, NULL);
    const char *stated = qg_openai_error_text(object);
    g_autofree char *text = g_utf8_make_valid(stated ? stated : qg_buf_text(body), -1);
    const char *parameter = json_string_value(json_object_get(json_object_get(object, "error"), "param"));
    bool is_bad_request = http_status == 400 || http_status == 422;
    if (is_bad_request && mentions(text, "context[ _]?(length|size|window)")) {
        qg_fail(err, QG_INVALID, "prompt_too_long", "the prompt does not fit the model's context: %s", text);
        return qg_hint(err, "Set the model's `context_length` to what its server allows.");
    }
    for (size_t i = 0; is_bad_request && !*blamed && i < G_N_ELEMENTS(complaints); i++)
        if (mentions(parameter, complaints[i].pattern) || mentions(text, complaints[i].pattern))
            *blamed = complaints[i].field & sent;
    qg_fail(err, QG_UNAVAILABLE, "model_error", "the model's server answered HTTP %d%s%s", http_status,
            stated ? ": " : "", stated ? text : "");
    if (http_status == 401 || http_status == 403)
        qg_hint(err, "Check the key in the variable that the model's `api_key_env` names.");
    if (http_status == 404)
        qg_hint(err, "Check the model's `name`, and its `url`, which usually ends in /v1.");
    return err->status;
}

static qg_status blame_connection(const qg_prompt *prompt, qg_error *err)
{
    if (err->status == QG_CANCELLED)
        return QG_CANCELLED;
    if (prompt && g_str_equal(err->code, "http_timeout"))
        return qg_model_timed_out(prompt, err);
    return qg_fail(err, QG_UNAVAILABLE, "model_unavailable", "the model is unavailable: %s", err->message);
}

static bool on_body(void *data, const char *bytes, size_t length)
{
    exchange *x = data;
    bool wants_more = qg_openai_reply_feed(&x->reader, bytes, length);
    if (x->reader.sink->stopped && !x->linger_until)
        x->linger_until = g_get_monotonic_time() + LINGER_US;
    return wants_more;
}

static bool should_hang_up(void *data)
{
    const exchange *x = data;
    return x->linger_until ? g_get_monotonic_time() > x->linger_until
                           : qg_is_cancelled(x->reader.sink->prompt->observer);
}

static qg_status send_request(unsigned *blamed, qg_reply *reply, qg_sink *sink, const server *s,
                              unsigned fields, gint64 deadline, qg_error *err)
{
    g_autofree char *request = write_request(s, sink->prompt, fields);
    exchange x = {.reader = qg_openai_reply_start(reply, sink, err)};
    qg_fetch fetch = {
        .url = s->completions_url,
        .json = request,
        .headers = (const char *const *)s->headers,
        .timeout_ms = (int)MAX(1, (deadline - g_get_monotonic_time()) / 1000),
        .observer = &(qg_observer){.is_cancelled = should_hang_up, .data = &x},
        .on_body = on_body,
        .data = &x,
    };
    g_auto(qg_buf) body = QG_BUF(BODY_LIMIT);
    int http_status = 0;
    qg_status status = qg_http_fetch(&http_status, &body, &fetch, err);
    if (status != QG_OK && !sink->stopped)
        status = blame_connection(sink->prompt, err);
    else if (http_status / 100 != 2)
        status = explain_refusal(blamed, http_status, &body, fields, err);
    else
        status = qg_openai_reply_end(&x.reader);
    qg_openai_reply_clear(&x.reader);
    return status;
}

static qg_status check_prompt_was_read(const qg_reply *reply, const qg_prompt *prompt, qg_error *err)
{
    qg_estimate sent = {0};
    if (prompt->system)
        qg_estimate_add(&sent, prompt->system, strlen(prompt->system));
    for (size_t i = 0; i < prompt->message_count; i++)
        qg_estimate_add(&sent, prompt->messages[i].text, strlen(prompt->messages[i].text));
    if (reply->prompt_tokens < SMALLEST_CONTEXT || (size_t)reply->prompt_tokens >= qg_estimate_least(&sent))
        return QG_OK;
    qg_fail(err, QG_UNAVAILABLE, "prompt_cut",
            "the model's server cut the prompt: it read %d tokens of at least %zu", reply->prompt_tokens,
            qg_estimate_least(&sent));
    return qg_hint(err,
                   "Give the server a larger context, or set the model's `context_length` to what it has.");
}

/* A server's words may quote the key, or hold control characters. */
static qg_status clean_message(const server *s, qg_error *err)
{
    g_autoptr(GString) message = g_string_new(err->message);
    if (s->options->api_key && *s->options->api_key)
        g_string_replace(message, s->options->api_key, "*", 0);
    for (char *c = message->str; *c; c++)
        *c = g_ascii_iscntrl(*c) ? ' ' : *c;
    g_strlcpy(err->message, message->str, sizeof err->message);
    return err->status;
}

static qg_status generate(qg_reply *reply, qg_sink *sink, void *state, const qg_prompt *prompt, qg_error *err)
{
    server *s = state;
    gint64 deadline = g_get_monotonic_time() + prompt->timeout_ms * G_TIME_SPAN_MILLISECOND;
    unsigned refused = s->refused;
    for (;;) {
        unsigned blamed = 0;
        if (send_request(&blamed, reply, sink, s, fields_to_send(prompt, refused), deadline, err) == QG_OK)
            break;
        if (!blamed)
            return clean_message(s, err);
        refused |= blamed;
    }
    s->refused |= refused;
    return check_prompt_was_read(reply, prompt, err);
}

static qg_status probe(void *state, qg_error *err)
{
    const server *s = state;
    qg_fetch fetch = {
        .url = s->models_url, .headers = (const char *const *)s->headers, .timeout_ms = PROBE_TIMEOUT_MS};
    g_auto(qg_buf) body = QG_BUF(BODY_LIMIT);
    int http_status = 0;
    if (qg_http_fetch(&http_status, &body, &fetch, err) != QG_OK)
        return blame_connection(NULL, err);
    /* A server need not list its models. */
    if (http_status / 100 == 2 || http_status == 404 || http_status == 405 || http_status == 501)
        return QG_OK;
    explain_refusal(&(unsigned){0}, http_status, &body, 0, err);
    return clean_message(s, err);
}

static int count_tokens(void *state, const char *text)
{
    (void)state;
    qg_estimate estimate = {0};
    qg_estimate_add(&estimate, text, strlen(text));
    return (int)MIN(qg_estimate_most(&estimate), G_MAXINT);
}

static int context_length(void *state)
{
    int configured = ((const server *)state)->options->context_length;
    return configured ? configured : QG_DEFAULT_CONTEXT_LENGTH;
}

const qg_backend qg_openai_backend = {
    .open = open_server,
    .close = close_server,
    .generate = generate,
    .count_tokens = count_tokens,
    .context_length = context_length,
    .probe = probe,
};
