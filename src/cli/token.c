#include <stdio.h>

#include "auth/jwt.h"
#include "cli/cli.h"
#include "cli/duration.h"

static char *scope;
static char *expires;

static const GOptionEntry options[] = {
    {"scope", 0, 0, G_OPTION_ARG_FILENAME, (void *)&scope, QG_SCOPE_INSPECT " lets it see scoped SQL",
     "SCOPE"},
    {"expires", 0, 0, G_OPTION_ARG_FILENAME, (void *)&expires, "How long it lasts (1h)", "DURATION"},
    G_OPTION_ENTRY_NULL};

static qg_status mint(const qg_cli *cli, qg_error *err)
{
    int64_t seconds = 0;
    QG_TRY(qg_parse_duration(&seconds, "--expires", expires ? expires : "1h", err));
    if (!cli->caller.tenant && !cli->caller.user)
        return qg_fail(err, QG_INVALID, "usage", "a token stands for a caller: give --tenant and --user");
    const qg_config *config = qg_engine_config(cli->engine);
    const qg_yaml *section = qg_yaml_get(qg_config_section(config, "auth"), "jwt");
    if (!section) {
        qg_fail(err, QG_INVALID, "no_secret", "%s has no auth.jwt section", qg_config_path(config));
        return qg_hint(err, "Add `auth: {jwt: {secret_env: QUERYGATE_JWT_SECRET, audience: querygate}}`.");
    }
    g_autoptr(qg_jwt) jwt = NULL;
    g_autofree char *token = NULL;
    QG_TRY(qg_jwt_open(&jwt, section, err));
    QG_TRY(qg_jwt_mint(&token, jwt, &cli->caller, scope, time(NULL) + seconds, err));
    puts(token);
    return QG_OK;
}

const qg_command qg_command_token = {
    .name = "token",
    .summary = "Sign a token for a caller, with the shared secret",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER,
    .options = options,
    .run = mint,
};
