#include <jansson.h>

#include "cli/audit.h"
#include "cli/sheet.h"

static void print_attempts(const char *attempts_json)
{
    json_auto_t *attempts = json_loads(attempts_json, 0, NULL);
    for (size_t i = 0; i < json_array_size(attempts); i++) {
        const json_t *attempt = json_array_get(attempts, i);
        g_autofree char *label = g_strdup_printf("attempt %zu", i + 1);
        qg_print_field(label, json_string_value(json_object_get(attempt, "text")));
        qg_print_field("  refused", json_string_value(json_object_get(attempt, "message")));
    }
}

static void print_timings(const char *const *entry)
{
    g_autofree char *text = g_strdup_printf("%.1f ms (model %.1f, database %.1f)",
                                            g_ascii_strtod(entry[QG_FIELD_TOTAL_US], NULL) / 1000,
                                            g_ascii_strtod(entry[QG_FIELD_MODEL_US], NULL) / 1000,
                                            g_ascii_strtod(entry[QG_FIELD_DATABASE_US], NULL) / 1000);
    qg_print_field("took", text);
}

static void print_result(const char *const *entry)
{
    if (strcmp(entry[QG_FIELD_STATUS], "answered") != 0)
        return;
    g_autofree char *count = g_strconcat(
        entry[QG_FIELD_ROW_COUNT], *entry[QG_FIELD_TRUNCATED] == '1' ? ", truncated" : "",
        *entry[QG_FIELD_NO_ACCESS] == '1' ? ", and the caller had no access to a table" : "", NULL);
    qg_print_field("rows", count);
    qg_print_field("digest", entry[QG_FIELD_ROWS_DIGEST]);
    qg_print_field("result", entry[QG_FIELD_RESULT]);
    if (entry[QG_FIELD_COLUMNS] && entry[QG_FIELD_ROWS]) {
        putchar('\n');
        qg_print_json_rows(entry[QG_FIELD_COLUMNS], entry[QG_FIELD_ROWS]);
    }
}

static void print_record(const char *const *entry)
{
    static const qg_field_id request[] = {
        QG_FIELD_ID,        QG_FIELD_TIME,       QG_FIELD_KIND,    QG_FIELD_STATUS, QG_FIELD_CODE,
        QG_FIELD_MESSAGE,   QG_FIELD_REQUEST_ID, QG_FIELD_TENANT,  QG_FIELD_USER,   QG_FIELD_GROUPS,
        QG_FIELD_TIME_ZONE, QG_FIELD_QUESTION,   QG_FIELD_FOLLOWS, QG_FIELD_MODEL,  QG_FIELD_DETAILS};
    for (size_t i = 0; i < G_N_ELEMENTS(request); i++)
        qg_print_field(qg_fields[request[i]].name, entry[request[i]]);
    print_attempts(entry[QG_FIELD_ATTEMPTS]);
    qg_print_field("sql", entry[QG_FIELD_SQL]);
    qg_print_field("scoped_sql", entry[QG_FIELD_SCOPED_SQL]);
    print_timings(entry);
    print_result(entry);
}

static qg_status show(const qg_cli *cli, qg_error *err)
{
    g_auto(qg_audit_scope) scope = {0};
    const char *entry[QG_FIELD_COUNT];
    QG_TRY(qg_audit_scope_open(&scope, cli, err));
    QG_TRY(qg_audit_scope_read(entry, &scope, cli->arguments[0], err));
    switch (cli->format) {
    case QG_FORMAT_TABLE: print_record(entry); break;
    case QG_FORMAT_JSON: qg_print_entry_json(NULL, entry); break;
    case QG_FORMAT_CSV:
        qg_print_entry_csv_header();
        qg_print_entry_csv(NULL, entry);
        break;
    }
    return QG_OK;
}

const qg_command qg_command_audit_show = {
    .name = "audit show",
    .usage = "ID",
    .summary = "Show one record: the caller, the SQL as executed, and the rows",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = show,
};
