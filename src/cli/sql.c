/* The commands that take SQL: check and run. */
#include <unistd.h>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "store/store.h"

/* Fails before any input is read if the policy or the caller is at fault. */
static qg_status open_gate(qg_gate **out, const qg_cli *cli, qg_error *err)
{
    QG_TRY(qg_engine_gate(out, cli->engine, err));
    return qg_policy_check_caller(qg_gate_policy(*out), &cli->caller, err);
}

static qg_status print_verdict(const qg_cli *cli, const qg_scoped *scoped, const char *sql, qg_error *refusal)
{
    if (cli->format == QG_FORMAT_JSON) {
        g_auto(qg_buf) json = QG_BUF(G_MAXINT);
        qg_check_write(&json, scoped, refusal, true);
        qg_print_json(qg_buf_text(&json));
    } else if (!scoped) {
        qg_print_error(refusal, sql);
    } else if (cli->format == QG_FORMAT_CSV) {
        qg_grid grid = {.names = QG_KEYS("sql"),
                        .column_count = 1,
                        .cells = QG_KEYS(qg_scoped_sql(scoped)),
                        .row_count = 1};
        qg_print_grid(&grid, QG_FORMAT_CSV);
    } else if (isatty(STDOUT_FILENO)) {
        qg_print_text(stdout, qg_scoped_sql(scoped));
        putchar('\n');
    } else {
        puts(qg_scoped_sql(scoped)); /* byte for byte, since it will be run */
    }
    if (scoped && qg_scoped_no_access(scoped) && cli->format != QG_FORMAT_JSON)
        qg_print_no_access();
    *refusal->message = '\0';
    return scoped ? QG_OK : QG_REFUSED;
}

static qg_status check(const qg_cli *cli, qg_error *err)
{
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(open_gate(&gate, cli, err));
    if (cli->batch)
        return qg_batch_check(cli, gate, err);
    g_autofree char *sql = NULL;
    g_autoptr(qg_scoped) scoped = NULL;
    qg_status status = qg_cli_text(&sql, cli, err);
    if (status == QG_OK)
        status = qg_gate_check(&scoped, gate, &cli->caller, sql, strlen(sql), err);
    return status > QG_REFUSED ? status : print_verdict(cli, scoped, sql, err);
}

static void *disconnect_store(void *store)
{
    qg_store_disconnect(store);
    return NULL;
}

/* The record is durable already, but closing the audit writes its rows again, and need not wait its turn. */
static qg_status print_while_closing(const qg_cli *cli, const qg_answer *answer, qg_error *err)
{
    qg_store *store = NULL;
    QG_TRY(qg_engine_store(&store, cli->engine, err));
    GThread *closing = g_thread_try_new("close-audit", disconnect_store, store, NULL);
    qg_status status = qg_print_answer(cli, answer);
    if (closing)
        g_thread_join(closing);
    return status;
}

static qg_status run(const qg_cli *cli, qg_error *err)
{
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(open_gate(&gate, cli, err));
    if (cli->batch)
        return qg_batch(cli, "sql", qg_run, err);
    g_autofree char *sql = NULL;
    QG_TRY(qg_cli_text(&sql, cli, err));
    qg_request request = {.caller = cli->caller, .text = sql, .observer = qg_cli_interruptible()};
    g_autoptr(qg_answer) answer = NULL;
    QG_TRY(qg_run(&answer, cli->engine, &request, err));
    if (!isatty(STDOUT_FILENO))
        qg_buffer_output();
    return print_while_closing(cli, answer, err);
}

const qg_command qg_command_check = {
    .name = "check",
    .usage = "[SQL]",
    .summary = "Print the SQL scoped to the caller, or why it is refused",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT | QG_TAKES_BATCH,
    .max_arguments = 1,
    .run = check,
};

const qg_command qg_command_run = {
    .name = "run",
    .usage = "[SQL]",
    .summary = "Check, execute and audit SQL",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT | QG_TAKES_BATCH,
    .max_arguments = 1,
    .run = run,
};
