/* The `server` section. */
#pragma once

#include "base/config.h"

/* Its text belongs to the configuration. */
typedef struct qg_server_settings {
    const char *listen;
    const qg_yaml *cors_origins; /* a list, or NULL */
    int max_connections;
    int max_queries;     /* running at once */
    int max_generations; /* running at once */

    int heartbeat_ms;
    int client_timeout_ms;
    int queue_timeout_ms;
    int drain_ms;

    /* For each tenant. */
    int requests_per_minute;
    int questions_per_minute;
    int open_requests; /* running or waiting, in each lane */
} qg_server_settings;

qg_status qg_server_settings_read(qg_server_settings *out, const qg_config *config, qg_error *err);
