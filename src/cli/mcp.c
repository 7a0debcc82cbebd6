#include "cli/cli.h"
#include "mcp/pipe.h"
#include "mcp/remote.h"

static gboolean may_inspect;

static const GOptionEntry options[] = {{"inspect", 0, 0, G_OPTION_ARG_NONE, &may_inspect,
                                        "Show the agent scoped SQL, which spells out the policy", NULL},
                                       G_OPTION_ENTRY_NULL};

static qg_status serve(const qg_cli *cli, qg_error *err)
{
    QG_TRY(qg_remote_prepare(cli->engine, err));
    /* A bad caller is the user's to put right, so it is reported here and not to the agent. */
    if (qg_config_section(qg_engine_config(cli->engine), "policy")) {
        g_autoptr(qg_gate) gate = NULL;
        QG_TRY(qg_engine_gate(&gate, cli->engine, err));
        QG_TRY(qg_policy_check_caller(qg_gate_policy(gate), &cli->caller, err));
    }
    qg_mcp_serve_stdio(cli->engine, &cli->caller, may_inspect);
    return QG_OK;
}

const qg_command qg_command_mcp = {
    .name = "mcp",
    .summary = "Serve MCP on standard input and output, as one caller",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER,
    .options = options,
    .run = serve,
};
