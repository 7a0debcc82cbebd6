#include "db/catalog.h"

#include "base/config_path.h"
#include "db/types.h"
#include "policy/snapshot.h"

static qg_status read_part(qg_result **out, qg_pool *pool, qg_snapshot_part part, const char *parameter,
                           qg_error *err)
{
    g_autofree char *sql = qg_snapshot_statement(part);
    return qg_pool_read_catalog(out, pool, &(qg_statement){sql, QG_KEYS(parameter), 1}, err);
}

static qg_status read_snapshot(char **out, qg_pool *pool, const char *parameter, qg_error *err)
{
    g_autoptr(qg_result) tables = NULL;
    QG_TRY(read_part(&tables, pool, QG_SNAPSHOT_TABLES, parameter, err));
    if (g_strcmp0(qg_result_value(tables, 0, 1), "f") == 0) {
        *out = g_strdup(qg_result_value(tables, 0, 0));
        return QG_OK;
    }
    g_autoptr(qg_result) routines = NULL;
    QG_TRY(read_part(&routines, pool, QG_SNAPSHOT_ROUTINES, parameter, err));
    *out = qg_snapshot_join(qg_result_value(tables, 0, 0), qg_result_value(routines, 0, 0));
    return QG_OK;
}

qg_status qg_gate_load(qg_gate **out, qg_pool *pool, const qg_config *config, qg_error *err)
{
    g_autofree char *parameter = NULL;
    QG_TRY(qg_snapshot_parameter(&parameter, config, err));
    g_autofree char *snapshot = NULL;
    QG_TRY(read_snapshot(&snapshot, pool, parameter, err));
    qg_types_forget(pool);
    return qg_gate_new(out, config, snapshot, err);
}

qg_status qg_gate_open(qg_gate **out, const char *config_path, qg_error *err)
{
    *out = NULL;
    g_autoptr(qg_config) config = NULL;
    QG_TRY(qg_config_load(&config, qg_config_default_path(config_path), err));
    g_autoptr(qg_pool) pool = NULL;
    QG_TRY(qg_pool_open(&pool, config, err));
    return qg_gate_load(out, pool, config, err);
}
