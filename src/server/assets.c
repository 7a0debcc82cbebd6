#include "server/assets.h"

#include "server/problem.h"
#include "server/routes.h"

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    return "application/json";
}

static qg_status serve_file(qg_exchange *exchange, const char *name, qg_error *err)
{
    const qg_asset *asset = qg_assets;
    while (asset->name && strcmp(asset->name, name) != 0)
        asset++;
    if (!asset->name)
        return qg_reject(exchange, err, 404, "not_found", "there is no such file");
    qg_exchange_header(exchange, "Content-Security-Policy",
                       "default-src 'self'; object-src 'none'; frame-ancestors 'none'; base-uri 'none'; "
                       "form-action 'none'");
    qg_exchange_header(exchange, "Referrer-Policy", "no-referrer");
    return qg_respond(exchange, 200, type_of(name), asset->start, asset->end - asset->start);
}

qg_status qg_serve_page(qg_exchange *exchange, qg_error *err)
{
    return serve_file(exchange, "index.html", err);
}

qg_status qg_serve_asset(qg_exchange *exchange, qg_error *err)
{
    return serve_file(exchange, qg_route_parameter(exchange), err);
}

qg_status qg_serve_openapi(qg_exchange *exchange, qg_error *err)
{
    return serve_file(exchange, "openapi.json", err);
}
