#include "server/settings.h"

#include "querygate/model.h"

enum { HOUR_MS = 3600 * 1000, MAX_WORKERS = 2048, MAX_RATE = 1000 * 1000 * 1000 };

static qg_status read_origins(qg_server_settings *out, const qg_yaml *section, qg_error *err)
{
    QG_TRY(qg_yaml_strings(&out->cors_origins, section, "cors_origins", err));
    for (size_t i = 0; out->cors_origins && i < out->cors_origins->count; i++) {
        const qg_yaml *origin = &out->cors_origins->items[i];
        if (!g_regex_match_simple("^[a-z][a-z0-9+.-]*://[][a-z0-9_.:-]+$", origin->text,
                                  G_REGEX_DOLLAR_ENDONLY, 0))
            return qg_yaml_fail(origin, err,
                                "\"%s\" is not an origin: write it as a browser does, in lower case with no "
                                "path or wildcard, such as https://app.example.com",
                                origin->text);
    }
    return QG_OK;
}

static qg_status read_tenant_limits(qg_server_settings *out, const qg_yaml *map, qg_error *err)
{
    QG_TRY(qg_yaml_only(map, QG_KEYS("requests_per_minute", "questions_per_minute", "open_requests"), err));
    QG_TRY(qg_yaml_int(&out->requests_per_minute, map, "requests_per_minute", 1, MAX_RATE, err));
    QG_TRY(qg_yaml_int(&out->questions_per_minute, map, "questions_per_minute", 1, MAX_RATE, err));
    return qg_yaml_int(&out->open_requests, map, "open_requests", 1, 1000000, err);
}

qg_status qg_server_settings_read(qg_server_settings *out, const qg_config *config, qg_error *err)
{
    /* A local model gets enough requests to keep its batch full; more would wait in its queue, out of turn.
     */
    const qg_yaml *model = qg_config_section(config, "model");
    int parallel = 4;
    QG_TRY(qg_yaml_int(&parallel, model, "parallel", 1, QG_MODEL_MAX_PARALLEL, err));
    *out = (qg_server_settings){
        .listen = "127.0.0.1:8080",
        .max_connections = 8192,
        .max_queries = 64,
        .max_generations = qg_yaml_get(model, "path") ? 2 * parallel : 64,
        .heartbeat_ms = 10000,
        .client_timeout_ms = 30000,
        .queue_timeout_ms = 120000,
        .drain_ms = 25000,
        .requests_per_minute = 1200000,
        .questions_per_minute = 60000,
        .open_requests = 1024,
    };
    const qg_yaml *map = qg_config_section(config, "server");
    QG_TRY(qg_yaml_only(map,
                        QG_KEYS("listen", "cors_origins", "max_connections", "max_queries", "max_generations",
                                "heartbeat_ms", "client_timeout_ms", "queue_timeout_ms", "drain_ms",
                                "per_tenant"),
                        err));
    QG_TRY(qg_yaml_string(&out->listen, map, "listen", err));
    QG_TRY(read_origins(out, map, err));
    QG_TRY(qg_yaml_int(&out->max_connections, map, "max_connections", 1, 1000000, err));
    QG_TRY(qg_yaml_int(&out->max_queries, map, "max_queries", 1, MAX_WORKERS, err));
    QG_TRY(qg_yaml_int(&out->max_generations, map, "max_generations", 1, MAX_WORKERS, err));
    QG_TRY(qg_yaml_int(&out->heartbeat_ms, map, "heartbeat_ms", 100, HOUR_MS, err));
    QG_TRY(qg_yaml_int(&out->client_timeout_ms, map, "client_timeout_ms", 100, HOUR_MS, err));
    QG_TRY(qg_yaml_int(&out->queue_timeout_ms, map, "queue_timeout_ms", 100, HOUR_MS, err));
    QG_TRY(qg_yaml_int(&out->drain_ms, map, "drain_ms", 0, HOUR_MS, err));
    return read_tenant_limits(out, qg_yaml_get(map, "per_tenant"), err);
}
