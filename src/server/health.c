#include "server/health.h"

#include "store/store.h"

static qg_status respond_ok(qg_exchange *exchange)
{
    static const char body[] = "{\"status\":\"ok\"}";
    return qg_respond(exchange, 200, "application/json", body, strlen(body));
}

qg_status qg_serve_health(qg_exchange *exchange, G_GNUC_UNUSED qg_error *err)
{
    return respond_ok(exchange);
}

qg_status qg_probe_dependencies(qg_service *service, qg_error *err)
{
    if (qg_service_has(service, "policy")) {
        qg_pool *pool = NULL;
        QG_TRY(qg_engine_pool(&pool, service->engine, err));
        QG_TRY(qg_pool_query(NULL, pool, &(qg_statement){.sql = "SELECT 1"}, err));
    }
    qg_store *store = NULL;
    QG_TRY(qg_engine_store(&store, service->engine, err));
    return qg_store_probe(store, err);
}

/* Those who waited for a probe share its outcome, so a flood of them costs one probe at a time. */
static qg_status probe(qg_exchange *exchange, qg_error *err)
{
    qg_service *service = exchange->service;
    if (service->probed_us <= exchange->started_us) {
        service->unreadiness.status = qg_probe_dependencies(service, &service->unreadiness);
        service->probed_us = g_get_monotonic_time();
    }
    *err = service->unreadiness;
    return err->status == QG_OK ? respond_ok(exchange) : err->status;
}

qg_status qg_serve_readiness(qg_exchange *exchange, G_GNUC_UNUSED qg_error *err)
{
    return qg_exchange_then(exchange, QG_LANE_READINESS, "", probe);
}
