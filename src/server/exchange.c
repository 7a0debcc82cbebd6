#include "server/exchange.h"

#include "server/metrics.h"
#include "server/routes.h"
#include "store/record.h"

/* A proxy's id is kept, so that its log and ours can be joined. */
static void choose_id(qg_exchange *exchange)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_.";
    const char *given = qg_http_header(exchange->http, "X-Request-Id");
    if (given && *given && !given[strspn(given, plain)] && strlen(given) <= QG_MAX_REQUEST_ID_BYTES)
        g_strlcpy(exchange->id, given, sizeof exchange->id);
    else
        qg_id_new(exchange->id);
}

qg_exchange *qg_exchange_new(qg_service *service, qg_connection *connection)
{
    qg_exchange *exchange = g_new0(qg_exchange, 1);
    exchange->service = service;
    exchange->connection = connection;
    exchange->http = &connection->request;
    exchange->started_us = exchange->written_us = exchange->probed_us = g_get_monotonic_time();
    exchange->ticket.link.data = exchange;
    exchange->headers = QG_BUF(2 * (size_t)QG_MAX_HEAD_BYTES);
    exchange->remote.engine = service->engine;
    exchange->remote.request.id = exchange->id;
    choose_id(exchange);
    return exchange;
}

/* The line holds no path, body or header: those are the client's words, and may be anything. */
static void log_exchange(const qg_exchange *exchange, int64_t duration_us)
{
    const qg_error *failure = &exchange->failure;
    const char *level = qg_is_service_fault(failure) ? "error" : "info";
    qg_buf line = qg_log_line(level, "request");
    qg_log_field(&line, "request_id", exchange->id);
    qg_log_field(&line, "method",
                 exchange->http->has_head ? http_method_str(exchange->http->parser.method) : NULL);
    qg_log_field(&line, "route", exchange->route ? exchange->route->path : NULL);
    qg_log_field(&line, "tool", exchange->mcp && exchange->mcp->tool ? exchange->mcp->tool->name : NULL);
    qg_log_number(&line, "status", exchange->status);
    qg_log_number(&line, "duration_us", duration_us);
    qg_log_field(&line, "tenant_id", exchange->remote.request.caller.tenant);
    qg_log_field(&line, "user", exchange->remote.request.caller.user);
    qg_log_field(&line, "answer_id", exchange->remote.answer_id);
    qg_log_field(&line, "code", failure->status ? failure->code : exchange->remote.refusal_code);
    qg_log_field(&line, "model_failure", exchange->remote.model_failure.message);
    if (qg_is_service_fault(failure)) {
        qg_log_field(&line, "message", failure->message);
        qg_log_field(&line, "hint", failure->hint);
    }
    qg_log_write(exchange->service->log, &line);
}

void qg_exchange_end(qg_exchange *exchange)
{
    int64_t duration_us = g_get_monotonic_time() - exchange->started_us;
    /* In this order, whoever has read a request's line finds it in the metrics too. */
    qg_metrics_count_request(exchange->service->metrics, exchange->route, exchange->status,
                             *exchange->remote.refusal_code, duration_us);
    log_exchange(exchange, duration_us);

    qg_form_clear(&exchange->form);
    qg_identity_free(exchange->claimant);
    qg_identity_free(exchange->identity);
    qg_mcp_message_free(exchange->mcp);
    qg_buf_free(&exchange->headers);
    g_free(exchange);
}

static void write_header(qg_buf *out, const char *name, const char *value)
{
    qg_buf_puts(out, name);
    qg_buf_puts(out, ": ");
    qg_buf_puts(out, value);
    qg_buf_puts(out, "\r\n");
}

void qg_exchange_header(qg_exchange *exchange, const char *name, const char *value)
{
    write_header(&exchange->headers, name, value);
}

/* The server never calls setlocale, so the names are English. */
static const char *date_now(void)
{
    static _Thread_local time_t known_second;
    static _Thread_local char known_text[32];
    time_t now = time(NULL);
    if (now != known_second)
        strftime(known_text, sizeof known_text, "%a, %d %b %Y %T GMT", gmtime_r(&now, &(struct tm){0}));
    known_second = now;
    return known_text;
}

void qg_respond_head(qg_exchange *exchange, int status, const char *type, const char *framing)
{
    qg_http_request *request = &exchange->connection->request;
    qg_buf *out = &exchange->connection->output;
    exchange->status = status;
    if (exchange->service->is_draining)
        request->keeps_alive = false;

    qg_buf_puts(out, "HTTP/1.1 ");
    qg_buf_int(out, status);
    qg_buf_putc(out, ' ');
    qg_buf_puts(out, http_status_str(status));
    qg_buf_puts(out, "\r\nCache-Control: no-store\r\nX-Content-Type-Options: nosniff\r\n");
    write_header(out, "Date", date_now());
    write_header(out, "X-Request-Id", exchange->id);
    if (type)
        write_header(out, "Content-Type", type);
    if (!request->keeps_alive || request->parser.http_minor == 0)
        write_header(out, "Connection", request->keeps_alive ? "keep-alive" : "close");
    if (exchange->headers.length)
        qg_buf_add(out, exchange->headers.data, exchange->headers.length);
    qg_buf_puts(out, framing);
    qg_buf_puts(out, "\r\n");
}

qg_status qg_respond(qg_exchange *exchange, int status, const char *type, const char *body, size_t length)
{
    char framing[48] = "";
    if (status != HTTP_STATUS_NO_CONTENT)
        g_snprintf(framing, sizeof framing, "Content-Length: %zu\r\n", length);
    qg_respond_head(exchange, status, type, framing);
    if (length && exchange->http->parser.method != HTTP_HEAD)
        qg_buf_add(&exchange->connection->output, body, length);
    return QG_OK;
}
