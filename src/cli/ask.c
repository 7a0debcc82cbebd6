#include <unistd.h>

#include "cli/ask_interactive.h"
#include "cli/batch.h"
#include "cli/commands.h"

static char *follows;

static const GOptionEntry options[] = {
    {"follows", 0, 0, G_OPTION_ARG_FILENAME, &follows, "Continue from this earlier answer of yours", "ID"},
    {0},
};

static qg_status ask(const qg_cli *cli, qg_error *err)
{
    if (cli->batch && follows)
        return qg_fail(err, QG_INVALID, "usage",
                       "--follows continues one question, so it cannot go with --batch");
    /* A fault in the policy or the caller shows before any question is read. */
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(qg_engine_gate(&gate, cli->engine, err));
    QG_TRY(qg_policy_check_caller(qg_gate_policy(gate), &cli->caller, err));
    if (cli->batch)
        return qg_batch(cli, "question", qg_ask, err);
    if (cli->argument_count == 0 && isatty(STDIN_FILENO))
        return qg_ask_interactively(cli, follows, err);

    g_autofree char *question = NULL;
    g_autoptr(qg_answer) answer = NULL;
    QG_TRY(qg_cli_text(&question, cli, err));
    QG_TRY(qg_cli_ask(&answer, cli, question, follows, err));
    return qg_print_asked(cli, answer);
}

const qg_command qg_command_ask = {
    .name = "ask",
    .usage = "[QUESTION]",
    .summary = "Answer a question from the caller's rows; with none, hold a conversation",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT | QG_TAKES_BATCH,
    .max_arguments = 1,
    .options = options,
    .run = ask,
};
