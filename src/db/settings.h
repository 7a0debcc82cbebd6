/* The `database` section. */
#pragma once

#include "base/config.h"

/* A server setting for callers' queries. Its value is literal text, or $tenant, $user or $groups. */
typedef struct qg_db_setting {
    char *name;
    char *value;
} qg_db_setting;

typedef struct qg_db_settings {
    char *url;
    char *time_zone;
    int timeout_ms;
    int max_connections;
    int max_result_bytes;
    qg_db_setting *per_caller;
    size_t per_caller_count;
    bool allows_row_security; /* one of them says so, or passes on a part of the caller */
} qg_db_settings;

/* Both need a qg_db_settings_clear, even after a failure. */
qg_status qg_db_settings_read(qg_db_settings *out, const qg_config *config, qg_error *err);
qg_status qg_db_settings_for_url(qg_db_settings *out, const char *url, qg_error *err);
void qg_db_settings_clear(qg_db_settings *settings);

/* Any section's `url`, or the variable that its `url_env` names: checked and borrowed. NULL if it has
 * neither. */
qg_status qg_db_read_url(const char **out, const qg_yaml *section, qg_error *err);

/* Refuses an offset such as UTC+2, which PostgreSQL would quietly read as two hours west. */
qg_status qg_time_zone_check(const char *time_zone, qg_error *err);
