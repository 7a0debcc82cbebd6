#include "server/admission.h"

#include <strings.h>

#include "server/cors.h"
#include "server/problem.h"
#include "server/routes.h"
#include "server/stream.h"
#include "store/keys.h"

static qg_status read_fields(qg_exchange *exchange, qg_error *err)
{
    const qg_http_request *http = exchange->http;
    qg_form *form = &exchange->form;
    QG_TRY(qg_form_parse_query(form, http->query, err));
    if (exchange->route->method == HTTP_POST && !exchange->route->is_mcp) {
        QG_TRY(qg_form_check(form, &(qg_form_field){0}, err));
        QG_TRY(qg_form_parse(form, qg_buf_text(&exchange->connection->request.body), http->body.length, err));
    }
    return qg_form_check(form, exchange->route->fields, err);
}

/* `gate` is NULL for a service without a policy. */
static bool fits_policy(const qg_gate *gate, const qg_caller *caller)
{
    return !gate || qg_policy_check_caller(qg_gate_policy(gate), caller, &(qg_error){0}) == QG_OK;
}

static qg_status read_request(qg_exchange *exchange, const qg_gate *gate, qg_error *err)
{
    QG_TRY(read_fields(exchange, err));
    const char *tenant = qg_form_get(&exchange->form, "tenant_id");
    if (tenant && !fits_policy(gate, &(qg_caller){.tenant = tenant}))
        return qg_form_fail(&exchange->form, "tenant_id", err, "malformed_field",
                            "does not match tenant_id_pattern");
    return QG_OK;
}

static const char *bearer_credential(const qg_http_request *http)
{
    static const char scheme[] = "Bearer ";
    const char *header = qg_http_header(http, "Authorization");
    if (!header || strncasecmp(header, scheme, strlen(scheme)) != 0)
        return NULL;
    header += strlen(scheme);
    return header + strspn(header, " ");
}

/* Only the holder of a good credential learns what was wrong with their request. */
static qg_status authorize(qg_exchange *exchange, qg_error *err)
{
    qg_service *service = exchange->service;
    g_autoptr(qg_gate) gate = NULL;
    if (qg_service_has(service, "policy"))
        QG_TRY(qg_engine_gate(&gate, service->engine, err));

    qg_error complaint;
    bool is_well_formed = read_request(exchange, gate, &complaint) == QG_OK;
    const char *tenant = is_well_formed ? qg_form_get(&exchange->form, "tenant_id") : NULL;
    qg_status status = qg_auth_authorize(exchange->claimant, service->auth, tenant, &exchange->observer, err);
    if (status == QG_OK) {
        exchange->identity = g_steal_pointer(&exchange->claimant);
        exchange->remote.request.caller = exchange->identity->caller;
        exchange->remote.may_inspect = exchange->identity->may_inspect;
    }
    if (!is_well_formed && (status == QG_OK || strcmp(err->code, QG_FORBIDDEN) == 0)) {
        *err = complaint;
        return complaint.status;
    }
    if (status == QG_OK && !fits_policy(gate, &exchange->identity->caller))
        return qg_fail(err, QG_REFUSED, QG_FORBIDDEN,
                       "the credential's tenant does not match tenant_id_pattern");
    return status;
}

static const char *tenant_of(const qg_exchange *exchange)
{
    const char *tenant = exchange->identity->caller.tenant;
    return tenant ? tenant : "";
}

static qg_status spend(qg_exchange *exchange, qg_rate *rate, const char *complaint, qg_error *err)
{
    exchange->retry_after_s = qg_rate_take(rate, tenant_of(exchange), g_get_monotonic_time());
    return exchange->retry_after_s ? qg_reject(exchange, err, 429, "rate_limited", complaint) : QG_OK;
}

static qg_needs read_mcp_message(qg_exchange *exchange)
{
    qg_http_request *http = &exchange->connection->request;
    qg_mcp_headers headers = {qg_http_header(http, "MCP-Protocol-Version"),
                              qg_http_header(http, "Mcp-Method"), qg_http_header(http, "Mcp-Name")};
    exchange->mcp =
        qg_mcp_read(exchange->service->engine, qg_buf_text(&http->body), http->body.length, &headers);
    return qg_mcp_needs(exchange->mcp);
}

static qg_status admit_caller(qg_exchange *exchange, qg_error *err)
{
    static const qg_lane_kind lanes[] = {[QG_NEEDS_NOTHING] = QG_LANE_CHECK,
                                         [QG_NEEDS_DATABASE] = QG_LANE_QUERY,
                                         [QG_NEEDS_AUDIT] = QG_LANE_HISTORY,
                                         [QG_NEEDS_MODEL] = QG_LANE_MODEL};
    qg_service *service = exchange->service;
    qg_stream_observe(exchange, false);
    QG_TRY(authorize(exchange, err));
    QG_TRY(
        spend(exchange, service->request_rate, "this tenant is past its limit of requests_per_minute", err));

    qg_needs needs = exchange->route->is_mcp ? read_mcp_message(exchange) : exchange->route->needs;
    if (needs == QG_NEEDS_MODEL)
        QG_TRY(spend(exchange, service->question_rate,
                     "this tenant is past its limit of questions_per_minute", err));
    qg_stream_observe(exchange, needs == QG_NEEDS_MODEL);
    return qg_exchange_then(exchange, lanes[needs], tenant_of(exchange), exchange->route->serve);
}

/* A lookup waits in a lane of its own, where one member's slow ones leave room for the others'. */
static qg_status identify(qg_exchange *exchange, qg_error *err)
{
    QG_TRY(qg_auth_identify(&exchange->claimant, exchange->service->auth, bearer_credential(exchange->http),
                            err));
    const char *member = exchange->claimant->member;
    return member ? qg_exchange_then(exchange, QG_LANE_MEMBERSHIP, member, admit_caller)
                  : admit_caller(exchange, err);
}

static qg_status reject_unreadable(qg_exchange *exchange, qg_error *err)
{
    switch (exchange->http->fault) {
    case 413:
        return qg_reject(exchange, err, 413, "body_too_large",
                         "the request body is larger than the limit of 256 KiB");
    case 431:
        return qg_reject(exchange, err, 431, "headers_too_large",
                         "the headers are larger than the limit of 32 KiB");
    default: return qg_reject(exchange, err, 400, "not_http", "the request is not well-formed HTTP/1.1");
    }
}

qg_status qg_admit(qg_exchange *exchange, qg_error *err)
{
    const qg_http_request *http = exchange->http;
    const qg_route *route = exchange->route = qg_route_find(http->path);
    bool is_listed_origin = qg_cors_admit(exchange);
    if (http->fault)
        return reject_unreadable(exchange, err);
    if (!route)
        return qg_reject(exchange, err, 404, "not_found", "there is no such route; /openapi.json lists them");

    enum http_method method = http->parser.method == HTTP_HEAD ? HTTP_GET : http->parser.method;
    if (method == HTTP_OPTIONS && is_listed_origin)
        return qg_cors_preflight(exchange);
    /* MCP requires this of a server, against DNS rebinding. */
    if ((method == HTTP_OPTIONS || route->is_mcp) && !is_listed_origin && qg_http_header(http, "Origin"))
        return qg_reject(exchange, err, 403, "origin_not_allowed",
                         "this origin is not in server.cors_origins");
    if (method != route->method) {
        qg_exchange_header(exchange, "Allow", route->method == HTTP_GET ? "GET, HEAD" : "POST");
        return qg_reject(exchange, err, 405, "method_not_allowed",
                         "the Allow header names this route's method");
    }
    if (!route->fields)
        return route->serve(exchange, err);
    /* Keys wait on the store, and tokens on the issuer: neither may stall the other. */
    const char *credential = bearer_credential(http);
    bool is_key = credential && g_str_has_prefix(credential, QG_KEY_PREFIX);
    return qg_exchange_then(exchange, QG_LANE_IDENTITY, is_key ? "keys" : "tokens", identify);
}
