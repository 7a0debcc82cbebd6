#include "server/api.h"

#include "ask/describe.h"
#include "mcp/response.h"
#include "server/routes.h"
#include "server/stream.h"
#include "store/audit.h"

enum { DEFAULT_AUDIT_PAGE = 50, MAX_AUDIT_PAGE = 1000 };

qg_status qg_serve_check(qg_exchange *exchange, qg_error *err)
{
    qg_remote *remote = &exchange->remote;
    qg_request request = remote->request;
    request.text = qg_form_get(&exchange->form, "sql");
    g_autoptr(qg_scoped) scoped = NULL;
    qg_status status = qg_check(&scoped, remote->engine, &request, err);
    if (status == QG_REFUSED)
        g_strlcpy(remote->refusal_code, err->code, sizeof remote->refusal_code);
    else
        QG_TRY(status);

    g_auto(qg_buf) body = QG_BUF(QG_MAX_RESPONSE_BYTES);
    qg_check_write(&body, scoped, err, remote->may_inspect);
    return qg_respond_result(exchange, "done", &body);
}

static qg_status serve_pipeline(qg_exchange *exchange, qg_remote_pipeline pipeline, const char *field,
                                qg_error *err)
{
    g_auto(qg_buf) body = QG_BUF(QG_MAX_RESPONSE_BYTES);
    QG_TRY(qg_remote_answer(&body, &exchange->remote, pipeline, &exchange->form, field, err));
    return qg_respond_result(exchange, "done", &body);
}

qg_status qg_serve_run(qg_exchange *exchange, qg_error *err)
{
    return serve_pipeline(exchange, qg_run, "sql", err);
}

qg_status qg_serve_ask(qg_exchange *exchange, qg_error *err)
{
    return serve_pipeline(exchange, qg_ask, "question", err);
}

qg_status qg_serve_rewrite(qg_exchange *exchange, qg_error *err)
{
    return serve_pipeline(exchange, qg_rewrite, "question", err);
}

qg_status qg_serve_search(qg_exchange *exchange, qg_error *err)
{
    return serve_pipeline(exchange, qg_search, "question", err);
}

static const char *boolean(bool value)
{
    return value ? "true" : "false";
}

static void write_caller(qg_buf *out, const qg_caller *caller)
{
    qg_buf_puts(out, "{\"tenant\":");
    qg_buf_json(out, caller->tenant);
    qg_buf_puts(out, ",\"user\":");
    qg_buf_json(out, caller->user);
    qg_buf_puts(out, ",\"groups\":[");
    for (size_t i = 0; i < caller->group_count; i++) {
        qg_buf_puts(out, i ? "," : "");
        qg_buf_json(out, caller->groups[i]);
    }
    qg_buf_puts(out, "]}");
}

qg_status qg_serve_schema(qg_exchange *exchange, qg_error *err)
{
    const qg_service *service = exchange->service;
    const qg_identity *identity = exchange->identity;
    bool has_policy = qg_service_has(service, "policy");
    g_auto(qg_buf) body = QG_BUF(QG_MAX_RESPONSE_BYTES);
    if (has_policy)
        QG_TRY(qg_describe_json(&body, service->engine, &identity->caller, err));
    else
        qg_buf_puts(&body, "{\"tables\":[],\"glossary\":[],\"max_rows\":0}");

    body.length -= body.length > 0; /* opens the object again */
    qg_buf_puts(&body, ",\"caller\":");
    write_caller(&body, &identity->caller);
    qg_buf_printf(&body, ",\"inspect\":%s,\"features\":{\"ask\":%s,\"search\":%s}}",
                  boolean(identity->may_inspect), boolean(has_policy && qg_service_has(service, "model")),
                  boolean(qg_service_has(service, "search")));
    return qg_respond_result(exchange, "done", &body);
}

/* With an `id` it shows that record, and otherwise a page of them. */
static qg_status serve_audit(qg_exchange *exchange, const char *id, const qg_audit_filter *filter, int limit,
                             qg_error *err)
{
    qg_engine *engine = exchange->service->engine;
    qg_store *store = NULL;
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(qg_engine_store(&store, engine, err));
    if (qg_service_has(exchange->service, "policy"))
        QG_TRY(qg_engine_gate(&gate, engine, err));

    qg_audit_reader reader = {&exchange->identity->caller, gate ? qg_gate_policy(gate)->digest : NULL,
                              exchange->identity->may_inspect};
    g_auto(qg_buf) body = QG_BUF(QG_MAX_RESPONSE_BYTES);
    QG_TRY(id ? qg_audit_show(&body, store, &reader, id, err)
              : qg_audit_list(&body, store, &reader, filter, limit, err));
    return qg_respond_result(exchange, "done", &body);
}

static qg_status check_choice(qg_form *form, const char *name, const char *const *choices, qg_error *err)
{
    const char *value = qg_form_get(form, name);
    if (!value || g_strv_contains(choices, value))
        return QG_OK;
    g_autofree char *listed = g_strjoinv(", ", (char **)choices);
    qg_form_fail(form, name, err, "malformed_field", "has an unknown value");
    return qg_hint(err, "Its values are: %s.", listed);
}

qg_status qg_serve_audit_list(qg_exchange *exchange, qg_error *err)
{
    qg_form *form = &exchange->form;
    qg_audit_filter filter = {.kind = qg_form_get(form, "kind"),
                              .status = qg_form_get(form, "status"),
                              .before = qg_form_get(form, "before")};
    const char *limit_text = qg_form_get(form, "limit");
    guint64 limit = DEFAULT_AUDIT_PAGE;
    if (limit_text && !g_ascii_string_to_unsigned(limit_text, 10, 1, MAX_AUDIT_PAGE, &limit, NULL))
        return qg_form_fail(form, "limit", err, "malformed_field", "must be a number from 1 to 1000");
    if (filter.before && !g_uuid_string_is_valid(filter.before))
        return qg_form_fail(form, "before", err, "malformed_field", "must be the id of a record");
    QG_TRY(check_choice(form, "kind", QG_KEYS("run", "ask", "search"), err));
    QG_TRY(check_choice(form, "status", QG_KEYS("answered", "blocked", "failed", "cancelled"), err));
    g_autofree char *before = filter.before ? g_ascii_strdown(filter.before, -1) : NULL;
    filter.before = before;
    return serve_audit(exchange, NULL, &filter, (int)limit, err);
}

qg_status qg_serve_audit_show(qg_exchange *exchange, qg_error *err)
{
    return serve_audit(exchange, qg_route_parameter(exchange), NULL, 0, err);
}

qg_status qg_serve_mcp(qg_exchange *exchange, qg_error *err)
{
    const qg_mcp_message *message = exchange->mcp;
    if (!qg_mcp_wants_response(message))
        return qg_respond(exchange, HTTP_STATUS_ACCEPTED, NULL, NULL, 0);

    g_auto(qg_buf) body = QG_BUF(QG_MAX_RESPONSE_BYTES);
    QG_TRY(qg_mcp_respond(&body, &exchange->remote, message, err));
    if (message->kind == QG_MCP_ERROR)
        return qg_respond(exchange, message->http_status, "application/json", body.data, body.length);
    return qg_respond_result(exchange, "message", &body);
}
