/* audit prune and audit erase. */
#include <stdio.h>

#include "cli/audit.h"
#include "cli/duration.h"

static char *older_than;

static const GOptionEntry prune_options[] = {
    {"older-than", 0, 0, G_OPTION_ARG_FILENAME, (void *)&older_than, "An age such as 90d, or a date", "WHEN"},
    G_OPTION_ENTRY_NULL};

static qg_status delete_records(const qg_cli *cli, int64_t until_ms, qg_error *err)
{
    /* More likely an unset shell variable than a wish to delete the records that name nobody. */
    if (g_strcmp0(cli->caller.tenant, "") == 0 || g_strcmp0(cli->caller.user, "") == 0)
        return qg_fail(err, QG_INVALID, "usage", "--tenant and --user must not be empty");
    g_auto(qg_audit_scope) scope = {.filter.until_ms = until_ms};
    size_t deleted = 0;
    QG_TRY(qg_audit_scope_open(&scope, cli, err));
    if (qg_audit_delete(&deleted, scope.store, &scope.filter, err) != QG_OK)
        return deleted ? qg_hint(err, "%zu records were deleted first. Run it again to finish.", deleted)
                       : err->status;
    switch (cli->format) {
    case QG_FORMAT_TABLE: printf("Deleted %zu record%s.\n", deleted, deleted == 1 ? "" : "s"); break;
    case QG_FORMAT_JSON: printf("{\"deleted\":%zu}\n", deleted); break;
    case QG_FORMAT_CSV: printf("deleted\n%zu\n", deleted); break;
    }
    return QG_OK;
}

static qg_status prune(const qg_cli *cli, qg_error *err)
{
    if (!older_than)
        return qg_fail(err, QG_INVALID, "usage", "audit prune needs --older-than, such as 90d");
    int64_t until_ms = 0;
    QG_TRY(qg_parse_moment(&until_ms, "--older-than", older_than, err));
    if (until_ms > g_get_real_time() / 1000)
        return qg_fail(err, QG_INVALID, "usage", "--older-than %s is in the future", older_than);
    return delete_records(cli, until_ms, err);
}

static qg_status erase(const qg_cli *cli, qg_error *err)
{
    if (!cli->caller.tenant && !cli->caller.user)
        return qg_fail(err, QG_INVALID, "usage", "audit erase needs --tenant, --user or both");
    return delete_records(cli, 0, err);
}

const qg_command qg_command_audit_prune = {
    .name = "audit prune",
    .summary = "Delete records by age",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .options = prune_options,
    .run = prune,
};

const qg_command qg_command_audit_erase = {
    .name = "audit erase",
    .summary = "Delete every record of a tenant or a user",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .run = erase,
};
