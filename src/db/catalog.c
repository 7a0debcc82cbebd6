#include "db/catalog.h"

#include "base/config_path.h"
#include "db/types.h"
#include "policy/snapshot.h"

qg_status qg_gate_load(qg_gate **out, qg_pool *pool, const qg_config *config, qg_error *err)
{
    g_autofree char *parameter = NULL;
    QG_TRY(qg_snapshot_parameter(&parameter, config, err));
    g_autoptr(qg_result) snapshot = NULL;
    QG_TRY(qg_pool_read_catalog(&snapshot, pool, &(qg_statement){qg_snapshot_query, QG_KEYS(parameter), 1},
                                err));
    qg_types_forget(pool);
    return qg_gate_new(out, config, qg_result_value(snapshot, 0, 0), err);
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
