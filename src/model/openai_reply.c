#include "model/openai_reply.h"

/* A reply at the limit, with every byte escaped. */
enum { JSON_LIMIT = 8 * QG_REPLY_LIMIT };

qg_openai_reply qg_openai_reply_start(qg_reply *reply, qg_sink *sink, qg_error *err)
{
    reply->finish = QG_FINISH_ENDED;
    return (qg_openai_reply){
        .sink = sink, .reply = reply, .err = err, .line = QG_BUF(JSON_LIMIT), .event = QG_BUF(JSON_LIMIT)};
}

void qg_openai_reply_clear(qg_openai_reply *reader)
{
    qg_buf_free(&reader->line);
    qg_buf_free(&reader->event);
}

const char *qg_openai_error_text(const json_t *object)
{
    const json_t *error = json_object_get(object, "error");
    const json_t *places[] = {json_object_get(error, "message"), error, json_object_get(object, "message"),
                              json_object_get(object, "detail")};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++)
        if (json_is_string(places[i]))
            return json_string_value(places[i]);
    return NULL;
}

static void fail(qg_openai_reply *reader, const char *what, const char *detail)
{
    reader->status = qg_fail(reader->err, QG_UNAVAILABLE, "model_error", "the model's server %s%s%s", what,
                             detail ? ": " : "", detail ? detail : "");
}

static void count(qg_openai_reply *reader, const json_t *text)
{
    qg_estimate_add(&reader->written, json_string_value(text), json_string_length(text));
}

static void add_text(qg_openai_reply *reader, const json_t *text)
{
    count(reader, text);
    qg_sink_add(reader->sink, json_string_value(text), json_string_length(text));
}

static void read_message(qg_openai_reply *reader, const json_t *message)
{
    const json_t *reasoning = json_object_get(message, "reasoning_content");
    count(reader, json_is_string(reasoning) ? reasoning : json_object_get(message, "reasoning"));
    const json_t *content = json_object_get(message, "content");
    add_text(reader, content);
    for (size_t i = 0; i < json_array_size(content); i++) {
        const json_t *part = json_array_get(content, i);
        if (g_strcmp0(json_string_value(json_object_get(part, "type")), "text") == 0)
            add_text(reader, json_object_get(part, "text"));
    }
}

static void read_finish(qg_openai_reply *reader, const char *reason)
{
    static const char *const natural[] = {"stop", "eos", "eos_token", "end_turn", "stop_sequence", NULL};
    if (!reason || !*reason)
        return;
    reader->finished = true;
    reader->out_of_tokens |= g_str_equal(reason, "length");
    if (!g_strv_contains(natural, reason))
        reader->reply->finish = QG_FINISH_CUT_OFF;
}

static void read_count(int *out, const json_t *object, const char *key)
{
    json_int_t value = json_integer_value(json_object_get(object, key));
    if (value > 0)
        *out = (int)MIN(value, G_MAXINT);
}

static void read_completion(qg_openai_reply *reader, const json_t *completion)
{
    const json_t *error = json_object_get(completion, "error");
    if ((error && !json_is_null(error)) ||
        g_strcmp0(json_string_value(json_object_get(completion, "object")), "error") == 0) {
        fail(reader, "reported an error", qg_openai_error_text(completion));
        return;
    }
    const json_t *choice = json_array_get(json_object_get(completion, "choices"), 0);
    const json_t *message = json_object_get(choice, reader->body == QG_BODY_OBJECT ? "message" : "delta");
    if (reader->body == QG_BODY_OBJECT && !json_is_object(message)) {
        fail(reader, "sent JSON that is not a chat completion", NULL);
        return;
    }
    read_message(reader, message);
    read_finish(reader, json_string_value(json_object_get(choice, "finish_reason")));
    const json_t *usage = json_object_get(completion, "usage");
    read_count(&reader->reply->prompt_tokens, usage, "prompt_tokens");
    read_count(&reader->reply->reply_tokens, usage, "completion_tokens");
    read_count(&reader->reply->reused_tokens, json_object_get(usage, "prompt_tokens_details"),
               "cached_tokens");
}

/* Skipping what cannot be read would drop part of a query, so it fails the reply. */
static void read_json(qg_openai_reply *reader, qg_buf *text)
{
    json_auto_t *value = json_loadb(qg_buf_text(text), text->length, JSON_ALLOW_NUL, NULL);
    if (reader->event_is_error)
        fail(reader, "reported an error", value ? qg_openai_error_text(value) : qg_buf_text(text));
    else if (!json_is_object(value))
        fail(reader, "sent malformed JSON", NULL);
    else
        read_completion(reader, value);
}

static void end_event(qg_openai_reply *reader)
{
    if (g_str_equal(qg_buf_text(&reader->event), "[DONE]"))
        reader->finished = true;
    else if (reader->event.length > 0 || reader->event_is_error)
        read_json(reader, &reader->event);
    qg_buf_reset(&reader->event);
}

/* The value if `line` starts with `field`, or NULL. */
static const char *value_of(const char *line, const char *field)
{
    return g_str_has_prefix(line, field) ? line + strlen(field) + strspn(line + strlen(field), " ") : NULL;
}

static void end_line(qg_openai_reply *reader)
{
    const char *line = g_strchomp((char *)qg_buf_text(&reader->line));
    const char *data = value_of(line, "data:");
    const char *error = value_of(line, "error:");
    if (!*line)
        end_event(reader);
    else if (data && *data != ':') /* some proxies wrap their comments as data */
        qg_buf_puts(&reader->event, data);
    else if (error)
        qg_buf_puts(&reader->event, error);
    reader->event_is_error |= error || g_strcmp0(value_of(line, "event:"), "error") == 0;
    qg_buf_reset(&reader->line);
}

/* Some servers ignore the token limit, so a stream is cut once it is surely past it. */
static bool is_past_limit(const qg_openai_reply *reader)
{
    return reader->body == QG_BODY_EVENTS &&
           qg_estimate_least(&reader->written) > (size_t)reader->sink->prompt->max_tokens;
}

static bool wants_more(qg_openai_reply *reader)
{
    if (reader->line.overflowed || reader->event.overflowed)
        reader->sink->text.overflowed = true;
    return reader->status == QG_OK && !reader->sink->text.overflowed && !is_past_limit(reader);
}

bool qg_openai_reply_feed(qg_openai_reply *reader, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length && wants_more(reader); i++) {
        /* Blanks and a byte order mark may come first. A server may also ignore `stream`. */
        if (reader->body == QG_BODY_UNKNOWN && g_ascii_isgraph(bytes[i]))
            reader->body = bytes[i] == '{' ? QG_BODY_OBJECT : QG_BODY_EVENTS;
        if (reader->body == QG_BODY_EVENTS && bytes[i] == '\n')
            end_line(reader);
        else if (reader->body != QG_BODY_UNKNOWN)
            qg_buf_putc(&reader->line, bytes[i]);
    }
    return wants_more(reader);
}

static void read_rest(qg_openai_reply *reader)
{
    if (reader->body == QG_BODY_OBJECT) {
        read_json(reader, &reader->line);
        reader->finished = true;
    } else if (!reader->sink->stopped) {
        end_line(reader);
        end_event(reader);
    }
}

qg_status qg_openai_reply_end(qg_openai_reply *reader)
{
    if (wants_more(reader))
        read_rest(reader);
    QG_TRY(reader->status);
    if (is_past_limit(reader))
        read_finish(reader, "length");
    if (!reader->finished && !reader->sink->stopped)
        fail(reader, reader->written.bytes ? "broke off its reply" : "sent no chat completion", NULL);
    QG_TRY(reader->status);
    const char *text = qg_buf_text(&reader->sink->text);
    if (!reader->out_of_tokens || text[strspn(text, " \t\r\n")])
        return QG_OK;
    qg_fail(reader->err, QG_UNAVAILABLE, "token_budget",
            "the model spent its whole token budget (%d) on reasoning, and gave no reply",
            reader->sink->prompt->max_tokens);
    return qg_hint(reader->err,
                   "Turn the model's reasoning off at its server, or choose one that does not reason.");
}
