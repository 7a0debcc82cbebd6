/*
 * executor-driver CONFIG TENANT SQL: hands SQL straight to the executor, past the gate's check, and prints
 * the rows, or the failure both as a person and as a model would get it.
 */
#include <stdio.h>

#include "db/execute.h"
#include "engine/answer.h"
#include "engine/engine.h"

static qg_status execute(qg_buf *json, char **argv, qg_error *for_model, qg_error *err)
{
    g_autoptr(qg_engine) engine = NULL;
    QG_TRY(qg_engine_open(&engine, argv[1], err));
    qg_pool *pool = NULL;
    QG_TRY(qg_engine_pool(&pool, engine, err));
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(qg_engine_gate(&gate, engine, err));
    qg_execution execution = {.gate = gate,
                              .caller = &(qg_caller){.tenant = argv[2]},
                              .scoped_sql = argv[3],
                              .for_model = for_model};
    g_autoptr(qg_result) result = NULL;
    QG_TRY(qg_execute(&result, pool, &execution, err));
    qg_buf_puts(json, "\"rows\":");
    qg_result_rows_json(json, result);
    return QG_OK;
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return QG_INVALID;
    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    qg_error for_model = {0}, err;
    qg_status status = execute(&json, argv, &for_model, &err);
    if (status != QG_OK) {
        qg_error_write_members(&json, &err);
        qg_buf_puts(&json, ",\"for_model\":{");
        qg_error_write_members(&json, &for_model);
        qg_buf_putc(&json, '}');
    }
    printf("{%s}\n", qg_buf_text(&json));
    return (int)status;
}
