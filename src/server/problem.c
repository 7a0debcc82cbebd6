#include "server/problem.h"

#include "mcp/response.h"
#include "server/stream.h"

/* 499 is only for the log and the metrics: it is nginx's word for a client that left. */
enum { CLIENT_LEFT = 499, DEFAULT_RETRY_AFTER_S = 2 };

qg_status qg_reject(qg_exchange *exchange, qg_error *err, int status, const char *code, const char *words)
{
    exchange->rejection_status = status;
    return qg_fail(err, QG_REFUSED, code, "%s", words);
}

static int status_of(const qg_exchange *exchange, const qg_error *failure)
{
    static const struct {
        const char *code;
        int status;
    } statuses[] = {{"not_json", 400}, {QG_UNAUTHENTICATED, 401}, {QG_FORBIDDEN, 403}, {"not_found", 404}};

    if (exchange->rejection_status)
        return exchange->rejection_status;
    if (failure->status == QG_UNAVAILABLE)
        return 503;
    for (size_t i = 0; i < G_N_ELEMENTS(statuses); i++)
        if (strcmp(failure->code, statuses[i].code) == 0)
            return statuses[i].status;
    return 422;
}

static void write_optional(qg_buf *out, const char *name, const char *value)
{
    if (value && *value) {
        qg_buf_printf(out, ",\"%s\":", name);
        qg_buf_json(out, value);
    }
}

static void write_problem(qg_buf *out, const qg_exchange *exchange, int status, const qg_error *failure)
{
    qg_buf_printf(out, "{\"type\":\"about:blank\",\"title\":\"%s\",\"status\":%d,\"code\":\"%s\",\"detail\":",
                  http_status_str(status), status, failure->code);
    qg_buf_json(out, failure->message);
    write_optional(out, "hint", failure->hint);
    write_optional(out, "field", status == 422 ? exchange->form.culprit : NULL);
    write_optional(out, "request_id", exchange->id);
    qg_buf_putc(out, '}');
}

static void add_advice(qg_exchange *exchange, int status)
{
    if (status == 401)
        qg_exchange_header(exchange, "WWW-Authenticate", "Bearer realm=\"querygate\"");
    if (status == 429 || status == 503)
        qg_buf_printf(&exchange->headers, "Retry-After: %d\r\n",
                      exchange->retry_after_s ? exchange->retry_after_s : DEFAULT_RETRY_AFTER_S);
}

void qg_respond_failure(qg_exchange *exchange)
{
    qg_error told = exchange->failure;
    if (told.status == QG_CANCELLED && exchange->connection->is_broken) {
        exchange->status = CLIENT_LEFT;
        return;
    }
    if (told.status == QG_CANCELLED)
        qg_fail(&told, QG_UNAVAILABLE, "shutting_down", "the server is shutting down");
    else if (qg_is_service_fault(&told))
        qg_conceal_service_fault(&told);

    int status = status_of(exchange, &told);
    g_auto(qg_buf) body = QG_BUF(QG_MAX_RESPONSE_BYTES);
    if (exchange->mcp && exchange->mcp->kind == QG_MCP_CALL_TOOL) {
        /* An agent reads a tool error, where a status would only break its client's transport. */
        qg_mcp_write_failure(&body, exchange->mcp, &told);
        qg_respond_result(exchange, "message", &body);
    } else if (exchange->is_streaming) {
        write_problem(&body, exchange, status, &told);
        qg_respond_result(exchange, "error", &body);
    } else {
        write_problem(&body, exchange, status, &told);
        add_advice(exchange, status);
        qg_respond(exchange, status, "application/problem+json", body.data, body.length);
    }
    exchange->status = status;
}
