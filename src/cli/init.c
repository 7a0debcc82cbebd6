#include "setup/init.h"

#include <stdio.h>

#include "cli/commands.h"

static char *tenant_column;

static qg_status init(const qg_cli *cli, qg_error *err)
{
    qg_init_summary summary;
    QG_TRY(qg_init(&summary, cli->arguments[0], tenant_column, err));
    printf("Wrote " QG_DRAFT_FILE ". Tables: %zu scoped, %zu commented out.\n", summary.scoped_tables,
           summary.doubtful_tables);
    if (summary.wrote_password_file)
        puts("The password is in " QG_PASSWORD_FILE
             ", which only you can read. Keep it out of version control.");
    if (summary.scoped_tables)
        printf("It takes %s for the tenant; --tenant-column NAME chooses another column.\n"
               "Its rules are guesses: read them, then run `querygate doctor`.\n",
               summary.tenant_column);
    else
        puts("No tenant column was recognised. Give the tables their rules, or remove the file and run init\n"
             "again with --tenant-column NAME.");
    return QG_OK;
}

const qg_command qg_command_init = {
    .name = "init",
    .usage = "URL",
    .summary = "Draft querygate.yaml from a database's catalog",
    .min_arguments = 1,
    .max_arguments = 1,
    .options = (const GOptionEntry[]){{"tenant-column", 0, 0, G_OPTION_ARG_FILENAME, &tenant_column,
                                       "The column that holds the tenant, if it is guessed wrongly", "NAME"},
                                      {0}},
    .run = init,
};
