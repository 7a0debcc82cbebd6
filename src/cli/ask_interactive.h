/* Asking at a terminal. */
#pragma once

#include "cli/cli.h"

/* Asks one question that Ctrl-C cancels, showing its steps meanwhile if standard error is a terminal. */
qg_status qg_cli_ask(qg_answer **out, const qg_cli *cli, const char *question, const char *follows,
                     qg_error *err);

/* qg_print_answer, with the query above a table: a reader cannot judge the rows without it. */
qg_status qg_print_asked(const qg_cli *cli, const qg_answer *answer);

/* Reads questions until end of input. Each continues the last answer, starting from `follows` if given. */
qg_status qg_ask_interactively(const qg_cli *cli, const char *follows, qg_error *err);
