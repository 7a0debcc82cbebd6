#include "server/cors.h"

bool qg_cors_admit(qg_exchange *exchange)
{
    const qg_yaml *origins = exchange->service->settings.cors_origins;
    if (!origins)
        return false;
    qg_exchange_header(exchange, "Vary", "Origin");
    const char *origin = qg_http_header(exchange->http, "Origin");
    for (size_t i = 0; origin && i < origins->count; i++) {
        if (strcmp(origin, origins->items[i].text) == 0) {
            qg_exchange_header(exchange, "Access-Control-Allow-Origin", origin);
            qg_exchange_header(exchange, "Access-Control-Expose-Headers", "Retry-After, X-Request-Id");
            return true;
        }
    }
    return false;
}

qg_status qg_cors_preflight(qg_exchange *exchange)
{
    qg_exchange_header(exchange, "Access-Control-Allow-Methods", "GET, POST");
    qg_exchange_header(
        exchange, "Access-Control-Allow-Headers",
        "Authorization, Content-Type, X-Request-Id, MCP-Protocol-Version, Mcp-Method, Mcp-Name");
    qg_exchange_header(exchange, "Access-Control-Max-Age", "600");
    return qg_respond(exchange, HTTP_STATUS_NO_CONTENT, NULL, NULL, 0);
}
