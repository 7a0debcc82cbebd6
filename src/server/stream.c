#include "server/stream.h"

#include "mcp/response.h"

enum { PROBE_INTERVAL_US = 50000 };

/* HTTP/1.0, which nginx speaks to its upstreams by default, has no chunks: there the close ends the body. */
static bool is_chunked(const qg_exchange *exchange)
{
    return exchange->http->parser.http_minor > 0;
}

static void begin(qg_exchange *exchange)
{
    exchange->is_streaming = true;
    if (!is_chunked(exchange))
        exchange->connection->request.keeps_alive = false;
    qg_exchange_header(exchange, "X-Accel-Buffering", "no");
    qg_respond_head(exchange, 200, "text/event-stream",
                    is_chunked(exchange) ? "Transfer-Encoding: chunked\r\n" : "");
}

/* `pieces` ends with NULL. */
static void write_chunk(qg_exchange *exchange, const char *const *pieces)
{
    qg_buf *out = &exchange->connection->output;
    if (!exchange->is_streaming)
        begin(exchange);
    size_t length = 0;
    for (const char *const *piece = pieces; *piece; piece++)
        length += strlen(*piece);

    if (is_chunked(exchange))
        qg_buf_printf(out, "%zx\r\n", length);
    for (const char *const *piece = pieces; *piece; piece++)
        qg_buf_puts(out, *piece);
    if (is_chunked(exchange))
        qg_buf_puts(out, "\r\n");
    exchange->written_us = g_get_monotonic_time();
}

static void write_event(qg_exchange *exchange, const char *event, const char *json)
{
    write_chunk(exchange, (const char *[]){"event: ", event, "\ndata: ", json, "\n\n", NULL});
}

static void write_progress(qg_exchange *exchange, const char *event, const char *json)
{
    g_auto(qg_buf) notification = QG_BUF(QG_MAX_RESPONSE_BYTES);
    if (!exchange->mcp)
        write_event(exchange, event, json);
    else if (qg_mcp_write_progress(&notification, exchange->mcp, event, json))
        write_event(exchange, "message", qg_buf_text(&notification));
    else if (!exchange->is_streaming)
        begin(exchange);
}

/* The pipeline waits here for a slow reader, so that unread events never pile up. */
static void on_event(void *data, const char *event, const char *json)
{
    qg_exchange *exchange = data;
    write_progress(exchange, event, json);
    qg_connection_send(exchange->connection, exchange->service->settings.client_timeout_ms,
                       &exchange->service->is_aborting);
}

static bool is_cancelled(void *data)
{
    qg_exchange *exchange = data;
    qg_connection *connection = exchange->connection;
    int64_t now_us = g_get_monotonic_time();
    if (now_us - exchange->probed_us >= PROBE_INTERVAL_US) {
        exchange->probed_us = now_us;
        qg_connection_probe(connection);
        bool is_quiet =
            now_us - exchange->written_us >= exchange->service->settings.heartbeat_ms * (int64_t)1000;
        if (exchange->wants_stream && is_quiet && !connection->output.length)
            write_chunk(exchange, (const char *[]){": heartbeat\n\n", NULL});
        qg_connection_flush(connection);
    }
    return connection->is_broken || exchange->service->is_aborting;
}

static bool accepts_events(const qg_http_request *http)
{
    const char *accepted = qg_http_header(http, "Accept");
    const char *range = accepted ? strcasestr(accepted, "text/event-stream") : NULL;
    const char *weight = range ? strcasestr(range, "q=") : NULL;
    return range && (!weight || weight > strchrnul(range, ',') || g_ascii_strtod(weight + 2, NULL) > 0);
}

void qg_stream_observe(qg_exchange *exchange, bool may_stream)
{
    exchange->wants_stream = may_stream && accepts_events(exchange->http);
    exchange->observer = (qg_observer){exchange->wants_stream ? on_event : NULL, is_cancelled, exchange};
    exchange->remote.request.observer = &exchange->observer;
}

bool qg_stream_tend(qg_exchange *exchange)
{
    if (exchange->wants_stream && !exchange->is_streaming)
        write_progress(exchange, "status", "{\"step\":\"queued\"}");
    return !is_cancelled(exchange);
}

qg_status qg_respond_result(qg_exchange *exchange, const char *event, qg_buf *json)
{
    if (!exchange->wants_stream)
        return qg_respond(exchange, 200, "application/json", json->data, json->length);
    write_event(exchange, event, qg_buf_text(json));
    if (is_chunked(exchange))
        qg_buf_puts(&exchange->connection->output, "0\r\n\r\n");
    return QG_OK;
}
