#include "cli/cli.h"
#include "server/server.h"

static char *address;

static const GOptionEntry options[] = {{"listen", 0, 0, G_OPTION_ARG_FILENAME, (void *)&address,
                                        "Listen here, in place of server.listen", "HOST:PORT"},
                                       G_OPTION_ENTRY_NULL};

static qg_status serve(const qg_cli *cli, qg_error *err)
{
    return qg_serve(cli->engine, address, err);
}

const qg_command qg_command_serve = {
    .name = "serve",
    .summary = "Serve the HTTP API, MCP and the web page",
    .takes = QG_TAKES_CONFIG,
    .options = options,
    .run = serve,
};
