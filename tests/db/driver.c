/*
 * executor-driver CONFIG TENANT SQL [--fork]
 * Hands SQL straight to the executor, past the gate's check, and prints the rows, or the failure both as a
 * person and as a model would get it. With --fork it does so again in a child, and then once more itself.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/execute.h"
#include "engine/answer.h"
#include "engine/engine.h"

static void execute(qg_pool *pool, const qg_gate *gate, const char *tenant, const char *sql)
{
    qg_error for_model = {0}, err;
    qg_execution execution = {
        .gate = gate, .caller = &(qg_caller){.tenant = tenant}, .scoped_sql = sql, .for_model = &for_model};
    g_autoptr(qg_result) result = NULL;
    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    if (qg_execute(&result, pool, &execution, &err) == QG_OK) {
        qg_buf_puts(&json, "\"rows\":");
        qg_result_rows_json(&json, result);
    } else {
        qg_error_write_members(&json, &err);
        qg_buf_puts(&json, ",\"for_model\":{");
        qg_error_write_members(&json, &for_model);
        qg_buf_putc(&json, '}');
    }
    dprintf(STDOUT_FILENO, "{%s}\n", qg_buf_text(&json));
}

int main(int argc, char **argv)
{
    if (argc < 4)
        return QG_INVALID;
    qg_error err;
    g_autoptr(qg_engine) engine = NULL;
    QG_TRY(qg_engine_open(&engine, argv[1], &err));
    qg_pool *pool = NULL;
    QG_TRY(qg_engine_pool(&pool, engine, &err));
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(qg_engine_gate(&gate, engine, &err));

    execute(pool, gate, argv[2], argv[3]);
    if (argc > 4) {
        if (fork() > 0)
            wait(NULL);
        execute(pool, gate, argv[2], argv[3]);
    }
    return 0;
}
