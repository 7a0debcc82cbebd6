#include "server/routes.h"

#include "server/api.h"
#include "server/assets.h"
#include "server/health.h"
#include "server/metrics.h"

/* clang-format off */
#define FIELDS(...) ((const qg_form_field[]){__VA_ARGS__, {0}})
#define TENANT {.name = "tenant_id"}
#define SQL {.name = "sql", .is_required = true}
#define QUESTION {.name = "question", .is_required = true, .max_characters = QG_MAX_QUESTION_CHARACTERS}
#define FOLLOWS {.name = "follows", .max_characters = QG_MAX_ID_CHARACTERS}
#define AUDIT_FILTERS {.name = "limit"}, {.name = "before"}, {.name = "kind"}, {.name = "status"}

const qg_route qg_routes[] = {
    {HTTP_POST, "/v1/run",        qg_serve_run,        FIELDS(SQL, TENANT),           QG_NEEDS_DATABASE, false},
    {HTTP_POST, "/v1/check",      qg_serve_check,      FIELDS(SQL, TENANT),           QG_NEEDS_NOTHING,  false},
    {HTTP_POST, "/v1/ask",        qg_serve_ask,        FIELDS(QUESTION, FOLLOWS, TENANT), QG_NEEDS_MODEL, false},
    {HTTP_POST, "/v1/rewrite",    qg_serve_rewrite,    FIELDS(QUESTION, TENANT),      QG_NEEDS_MODEL,    false},
    {HTTP_POST, "/v1/search",     qg_serve_search,     FIELDS(QUESTION, TENANT),      QG_NEEDS_MODEL,    false},
    {HTTP_GET,  "/v1/schema",     qg_serve_schema,     FIELDS(TENANT),                QG_NEEDS_NOTHING,  false},
    {HTTP_GET,  "/v1/audit",      qg_serve_audit_list, FIELDS(AUDIT_FILTERS, TENANT), QG_NEEDS_AUDIT,    false},
    {HTTP_GET,  "/v1/audit/{id}", qg_serve_audit_show, FIELDS(TENANT),                QG_NEEDS_AUDIT,    false},
    {HTTP_POST, "/mcp",           qg_serve_mcp,        FIELDS(TENANT),                QG_NEEDS_NOTHING,  true},

    {HTTP_GET, "/healthz",       .serve = qg_serve_health},
    {HTTP_GET, "/readyz",        .serve = qg_serve_readiness},
    {HTTP_GET, "/metrics",       .serve = qg_serve_metrics},
    {HTTP_GET, "/openapi.json",  .serve = qg_serve_openapi},
    {HTTP_GET, "/",              .serve = qg_serve_page},
    {HTTP_GET, "/assets/{name}", .serve = qg_serve_asset},
};
/* clang-format on */

static bool matches(const qg_route *route, const char *path)
{
    size_t fixed = strcspn(route->path, "{");
    if (strncmp(route->path, path, fixed) != 0)
        return false;
    return route->path[fixed] ? path[fixed] && !strchr(path + fixed, '/') : !path[fixed];
}

const qg_route *qg_route_find(const char *path)
{
    for (const qg_route *route = qg_routes; path && route < qg_routes + QG_ROUTE_COUNT; route++)
        if (matches(route, path))
            return route;
    return NULL;
}

const char *qg_route_parameter(const qg_exchange *exchange)
{
    return exchange->http->path + strcspn(exchange->route->path, "{");
}
