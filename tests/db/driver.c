/*
 * executor-driver CONFIG TENANT SQL [--fork | --crowd]
 * Hands SQL straight to the executor, past the gate's check, and prints the rows, or the failure both as a
 * person and as a model would get it. --fork does so again in a child and then in the parent, and --crowd on
 * 32 threads at once.
 */
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "db/execute.h"
#include "engine/answer.h"
#include "engine/engine.h"

typedef struct task {
    qg_pool *pool;
    qg_execution execution;
} task;

static void *execute(void *data)
{
    const task *given = data;
    qg_error for_model = {0}, err;
    qg_execution execution = given->execution;
    execution.for_model = &for_model;
    g_autoptr(qg_result) result = NULL;
    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    if (qg_execute(&result, given->pool, &execution, &err) == QG_OK) {
        qg_buf_puts(&json, "\"rows\":");
        qg_result_rows_json(&json, result);
    } else {
        qg_error_write_members(&json, &err);
        qg_buf_puts(&json, ",\"for_model\":{");
        qg_error_write_members(&json, &for_model);
        qg_buf_putc(&json, '}');
    }
    dprintf(STDOUT_FILENO, "{%s}\n", qg_buf_text(&json));
    return NULL;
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

    task work = {pool, {.gate = gate, .caller = &(qg_caller){.tenant = argv[2]}, .scoped_sql = argv[3]}};
    execute(&work);
    if (!g_strcmp0(argv[4], "--fork")) {
        if (fork() > 0)
            wait(NULL);
        execute(&work);
    } else if (!g_strcmp0(argv[4], "--crowd")) {
        GThread *threads[32];
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
            threads[i] = g_thread_new(NULL, execute, &work);
        for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
            g_thread_join(threads[i]);
    }
    return 0;
}
