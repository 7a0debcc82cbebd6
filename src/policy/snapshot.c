#include "policy/snapshot.h"

#include "base/buf.h"
#include "policy/sql_name.h"

/* The text of snapshot.sql. */
extern const char qg_snapshot_query[];

char *qg_snapshot_statement(qg_snapshot_part part)
{
    const char *between = strstr(qg_snapshot_query, ";\n");
    return part == QG_SNAPSHOT_TABLES ? g_strndup(qg_snapshot_query, (size_t)(between - qg_snapshot_query))
                                      : g_strdup(between + 1);
}

char *qg_snapshot_join(const char *tables, const char *routines)
{
    /* A comma takes the place of the braces that meet. */
    return g_strdup_printf("%.*s,%s", (int)strlen(tables) - 1, tables, routines + 1);
}

/* The names are the keys of a map, or the items of a list. */
static const char *name_at(const qg_yaml *names, size_t i)
{
    return names->kind == QG_YAML_MAP ? names->items[i].key : names->items[i].text;
}

static qg_status check_names(const qg_yaml *names, qg_error *err)
{
    qg_sql_name name;
    for (size_t i = 0; names && i < names->count; i++)
        if (!qg_sql_name_parse(&name, name_at(names, i)))
            return qg_yaml_fail(&names->items[i], err,
                                "%s is not a name as SQL spells it, such as public.\"My Name\"",
                                name_at(names, i));
    return QG_OK;
}

qg_status qg_policy_check_form(const qg_config *config, qg_error *err)
{
    const qg_yaml *section = qg_config_section(config, "policy");
    if (!section) {
        qg_fail(err, QG_INVALID, "bad_config", "%s has no policy section", qg_config_path(config));
        return qg_hint(err, "`querygate init URL` drafts one from your database.");
    }
    QG_TRY(qg_yaml_only(
        section, QG_KEYS("tables", "max_rows", "missing_limit", "tenant_id_pattern", "functions"), err));
    const qg_yaml *tables = qg_yaml_get(section, "tables");
    if (!tables || tables->kind != QG_YAML_MAP)
        return qg_yaml_fail(tables ? tables : section, err, "policy.tables must map each table to its rule");
    const qg_yaml *functions = NULL;
    QG_TRY(qg_yaml_strings(&functions, section, "functions", err));
    QG_TRY(check_names(tables, err));
    return check_names(functions, err);
}

static void add_names(qg_buf *json, const qg_yaml *names)
{
    for (size_t i = 0; names && i < names->count; i++) {
        qg_sql_name name;
        qg_sql_name_parse(&name, name_at(names, i));
        qg_buf_puts(json, i ? ",[" : "[");
        qg_buf_json(json, name.schema);
        qg_buf_putc(json, ',');
        qg_buf_json(json, name.name);
        qg_buf_putc(json, ']');
    }
}

qg_status qg_snapshot_parameter(char **out, const qg_config *config, qg_error *err)
{
    QG_TRY(qg_policy_check_form(config, err));
    const qg_yaml *section = qg_config_section(config, "policy");
    qg_buf json = QG_BUF(G_MAXINT);
    qg_buf_puts(&json, "{\"tables\":[");
    add_names(&json, qg_yaml_get(section, "tables"));
    qg_buf_puts(&json, "],\"functions\":[");
    add_names(&json, qg_yaml_get(section, "functions"));
    qg_buf_puts(&json, "]}");
    *out = qg_buf_steal(&json);
    return QG_OK;
}
