#include "db/execute.h"

#include "db/failure.h"
#include "db/lease.h"
#include "db/transaction.h"
#include "db/types.h"

static qg_status verify_and_run(PGresult **out, qg_pool *pool, const qg_execution *execution, qg_error *err)
{
    QG_TRY(qg_gate_verify(execution->gate, execution->caller, execution->scoped_sql, err));
    if (execution->caller->time_zone)
        QG_TRY(qg_time_zone_check(execution->caller->time_zone, err));
    qg_transaction transaction = {.statements = &(qg_statement){.sql = execution->scoped_sql},
                                  .count = 1,
                                  .caller = execution->caller,
                                  .observer = execution->observer};
    return qg_transact(out, pool, &transaction, err);
}

qg_status qg_execute(qg_result **out, qg_pool *pool, const qg_execution *execution, qg_error *err)
{
    qg_error unused;
    qg_error *for_model = execution->for_model ? execution->for_model : &unused;
    g_autoptr(PGresult) rows = NULL;
    qg_status status = verify_and_run(&rows, pool, execution, err);
    if (status != QG_OK) {
        *for_model = *err; /* our own words, which quote no row */
        return status;
    }
    if (PQresultStatus(rows) != PGRES_TUPLES_OK)
        return qg_fail_query(rows, pool->settings.timeout_ms, for_model, err);

    g_autoptr(qg_result) result = qg_result_new(g_steal_pointer(&rows));
    size_t max_rows = (size_t)qg_gate_policy(execution->gate)->max_rows;
    result->truncated = result->row_count > max_rows;
    result->row_count = MIN(result->row_count, max_rows);
    QG_TRY(qg_types_describe(result, pool, err));
    *out = g_steal_pointer(&result);
    return QG_OK;
}

bool qg_settings_allow_row_security(const qg_pool *pool)
{
    return pool->settings.allows_row_security;
}

bool qg_settings_lack_caller(const qg_pool *pool, const qg_caller *caller)
{
    for (size_t i = 0; i < pool->settings.per_caller_count; i++) {
        const char *value = pool->settings.per_caller[i].value;
        if ((g_str_equal(value, "$tenant") && !(caller->tenant && *caller->tenant)) ||
            (g_str_equal(value, "$user") && !(caller->user && *caller->user)) ||
            (g_str_equal(value, "$groups") && !caller->group_count))
            return true;
    }
    return false;
}
