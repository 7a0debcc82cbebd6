/* key create, key list and key revoke. */
#include "auth/claims.h"
#include "cli/sheet.h"
#include "store/keys.h"

static char *name;
static char *scope;

static const GOptionEntry create_options[] = {
    {"name", 0, 0, G_OPTION_ARG_FILENAME, (void *)&name, "What the key is for", "TEXT"},
    {"scope", 0, 0, G_OPTION_ARG_FILENAME, (void *)&scope, QG_SCOPE_INSPECT " lets it see scoped SQL",
     "SCOPE"},
    G_OPTION_ENTRY_NULL};

static qg_status create(const qg_cli *cli, qg_error *err)
{
    bool is_accepted = false;
    QG_TRY(qg_yaml_bool(&is_accepted, qg_config_section(qg_engine_config(cli->engine), "auth"), "api_keys",
                        err));
    if (!cli->caller.user || !*cli->caller.user)
        return qg_fail(err, QG_INVALID, "usage", "a key needs --user, which names its holder in the audit");
    json_auto_t *claims = qg_claims_new(&cli->caller, scope, &qg_default_claims);
    if (!claims || (name && !g_utf8_validate(name, -1, NULL)))
        return qg_fail(err, QG_INVALID, "usage", "an option is not valid UTF-8");

    qg_store *store = NULL;
    g_autofree char *text = json_dumps(claims, JSON_COMPACT);
    g_autofree char *key = NULL;
    QG_TRY(qg_engine_store(&store, cli->engine, err));
    QG_TRY(qg_key_create(&key, store, name, text, err));
    puts(key);
    if (!is_accepted)
        fputs("The server will accept this key once the configuration has `auth: {api_keys: true}`.\n",
              stderr);
    return QG_OK;
}

static void describe_key(void *keys, const char *const *values)
{
    json_auto_t *claims = json_loads(values[QG_KEY_CLAIMS], 0, NULL);
    const qg_claim_names *names = &qg_default_claims;
    json_array_append_new(
        keys, json_pack("{s:s, s:s?, s:O?, s:O?, s:O?, s:O?, s:s, s:s?}", "id", values[QG_KEY_ID], "name",
                        values[QG_KEY_NAME], "tenant_id", json_object_get(claims, names->tenant), "user",
                        json_object_get(claims, names->user), "groups",
                        json_object_get(claims, names->groups), "scope", json_object_get(claims, "scope"),
                        "created", values[QG_KEY_CREATED], "revoked", values[QG_KEY_REVOKED]));
}

static void print_keys(const json_t *keys, qg_format format)
{
    const char *const *columns =
        QG_KEYS("id", "name", "tenant_id", "user", "groups", "scope", "created", "revoked");
    g_auto(qg_sheet) sheet = {0};
    qg_sheet_add_names(&sheet, columns);
    size_t column_count = sheet.cells->len;
    for (size_t i = 0; i < json_array_size(keys) * column_count; i++) {
        const json_t *value =
            json_object_get(json_array_get(keys, i / column_count), columns[i % column_count]);
        g_autofree char *list = json_dumps(value, JSON_COMPACT);
        const char *text = list ? list : json_string_value(value);
        qg_sheet_add(&sheet, text || format == QG_FORMAT_CSV ? text : "");
    }
    qg_sheet_print(&sheet, column_count, format);
}

static qg_status list(const qg_cli *cli, qg_error *err)
{
    qg_store *store = NULL;
    json_auto_t *keys = json_array();
    QG_TRY(qg_engine_store(&store, cli->engine, err));
    QG_TRY(qg_key_list(store, &(qg_row_visitor){describe_key, keys}, err));
    if (cli->format == QG_FORMAT_JSON) {
        g_autofree char *json = json_dumps(keys, JSON_COMPACT);
        qg_print_json(json);
    } else {
        print_keys(keys, cli->format);
    }
    return QG_OK;
}

static qg_status revoke_key(const qg_cli *cli, qg_error *err)
{
    qg_store *store = NULL;
    QG_TRY(qg_engine_store(&store, cli->engine, err));
    QG_TRY(qg_key_revoke(store, cli->arguments[0], err));
    puts("Revoked.");
    return QG_OK;
}

const qg_command qg_command_key_create = {
    .name = "key create",
    .summary = "Make an API key for a caller, and print it once",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER,
    .options = create_options,
    .run = create,
};

const qg_command qg_command_key_list = {
    .name = "key list",
    .summary = "List the API keys",
    .takes = QG_TAKES_CONFIG | QG_TAKES_FORMAT,
    .run = list,
};

const qg_command qg_command_key_revoke = {
    .name = "key revoke",
    .usage = "ID",
    .summary = "Revoke an API key, at once and for good",
    .takes = QG_TAKES_CONFIG,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = revoke_key,
};
