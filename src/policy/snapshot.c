#include "policy/snapshot.h"

#include "base/buf.h"
#include "policy/sql_name.h"

/* The names are the keys of a map, or the items of a list. */
static qg_status add_names(qg_buf *json, const qg_yaml *names, qg_error *err)
{
    for (size_t i = 0; names && i < names->count; i++) {
        const qg_yaml *item = &names->items[i];
        const char *text = names->kind == QG_YAML_MAP ? item->key : item->text;
        qg_sql_name name;
        if (!qg_sql_name_parse(&name, text))
            return qg_yaml_fail(item, err, "%s is not a name as SQL spells it, such as public.\"My Name\"",
                                text);
        qg_buf_puts(json, i ? ",[" : "[");
        qg_buf_json(json, name.schema);
        qg_buf_putc(json, ',');
        qg_buf_json(json, name.name);
        qg_buf_putc(json, ']');
    }
    return QG_OK;
}

qg_status qg_snapshot_parameter(char **out, const qg_config *config, qg_error *err)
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

    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    qg_buf_puts(&json, "{\"tables\":[");
    QG_TRY(add_names(&json, tables, err));
    qg_buf_puts(&json, "],\"functions\":[");
    QG_TRY(add_names(&json, functions, err));
    qg_buf_puts(&json, "]}");
    *out = qg_buf_steal(&json);
    return QG_OK;
}
