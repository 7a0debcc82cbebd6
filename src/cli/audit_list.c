/* audit list and audit export. */
#include "cli/audit.h"
#include "cli/duration.h"
#include "cli/sheet.h"

enum { PREVIEW_CHARACTERS = 60 };

static char *kind;
static char *status;
static char *since;
static char *until;
static char *before;
static int limit = 20;

/* Export takes all but the first two. */
static const GOptionEntry options[] = {
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "How many records (20)", "N"},
    {"before", 0, 0, G_OPTION_ARG_FILENAME, (void *)&before, "Only records older than this one", "ID"},
    {"kind", 0, 0, G_OPTION_ARG_FILENAME, (void *)&kind, "Only run, ask or search", "KIND"},
    {"status", 0, 0, G_OPTION_ARG_FILENAME, (void *)&status,
     "Only answered, blocked, failed, cancelled or streaming", "STATUS"},
    {"since", 0, 0, G_OPTION_ARG_FILENAME, (void *)&since, "From a date, a time, or an age such as 12h",
     "WHEN"},
    {"until", 0, 0, G_OPTION_ARG_FILENAME, (void *)&until, "Up to, and not including, such a moment", "WHEN"},
    G_OPTION_ENTRY_NULL};

static qg_status open_scope(qg_audit_scope *scope, const qg_cli *cli, qg_error *err)
{
    if (kind && !g_strv_contains(QG_KEYS("run", "ask", "search"), kind))
        return qg_fail(err, QG_INVALID, "usage", "--kind takes run, ask or search, not \"%s\"", kind);
    if (status &&
        !g_strv_contains(QG_KEYS("answered", "blocked", "failed", "cancelled", "streaming"), status))
        return qg_fail(err, QG_INVALID, "usage",
                       "--status takes answered, blocked, failed, cancelled or streaming, not \"%s\"",
                       status);
    scope->filter = (qg_audit_filter){.kind = kind, .status = status, .before = before};
    if (since)
        QG_TRY(qg_parse_moment(&scope->filter.since_ms, "--since", since, err));
    if (until)
        QG_TRY(qg_parse_moment(&scope->filter.until_ms, "--until", until, err));
    return qg_audit_scope_open(scope, cli, err);
}

static char *preview(const char *text)
{
    if (!text)
        return NULL;
    bool is_long = g_utf8_strlen(text, -1) > PREVIEW_CHARACTERS;
    g_autofree char *start = is_long ? g_utf8_substring(text, 0, PREVIEW_CHARACTERS - 1) : g_strdup(text);
    return g_strconcat(g_strdelimit(start, "\r\n\t", ' '), is_long ? "…" : "", NULL);
}

static void add_table_row(void *sheet, const char *const *entry)
{
    static const qg_field_id shown[] = {QG_FIELD_ID,     QG_FIELD_TIME, QG_FIELD_KIND,     QG_FIELD_STATUS,
                                        QG_FIELD_TENANT, QG_FIELD_USER, QG_FIELD_ROW_COUNT};
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        qg_sheet_add(sheet, entry[shown[i]]);
    g_autofree char *request = preview(entry[entry[QG_FIELD_QUESTION] ? QG_FIELD_QUESTION : QG_FIELD_SQL]);
    qg_sheet_add(sheet, request);
}

static void add_csv_row(void *sheet, const char *const *entry)
{
    for (int i = 0; i < QG_FIELD_COUNT; i++)
        if (qg_fields[i].is_summary)
            qg_sheet_add(sheet, entry[i]);
}

static qg_status list(const qg_cli *cli, qg_error *err)
{
    if (limit < 1 || limit > 100000)
        return qg_fail(err, QG_INVALID, "usage",
                       "--limit takes a number from 1 to 100000; `audit export` has none");
    g_auto(qg_audit_scope) scope = {0};
    QG_TRY(open_scope(&scope, cli, err));
    if (cli->format == QG_FORMAT_JSON) {
        g_auto(qg_buf) json = QG_BUF(G_MAXSSIZE);
        QG_TRY(qg_audit_list(&json, scope.store, NULL, &scope.filter, limit, err));
        qg_print_json(qg_buf_text(&json));
        return QG_OK;
    }

    g_auto(qg_sheet) sheet = {0};
    bool is_csv = cli->format == QG_FORMAT_CSV;
    if (is_csv) {
        const char *names[QG_FIELD_COUNT];
        for (int i = 0; i < QG_FIELD_COUNT; i++)
            names[i] = qg_fields[i].name;
        add_csv_row(&sheet, names);
    } else {
        qg_sheet_add_names(&sheet,
                           QG_KEYS("id", "time", "kind", "status", "tenant", "user", "rows", "request"));
    }
    size_t column_count = sheet.cells->len;
    QG_TRY(qg_audit_select(scope.store, &(qg_audit_query){scope.filter, .limit = limit, .is_summary = true},
                           &(qg_row_visitor){is_csv ? add_csv_row : add_table_row, &sheet}, err));
    qg_sheet_print(&sheet, column_count, cli->format);
    return QG_OK;
}

static qg_status export(const qg_cli *cli, qg_error *err)
{
    if (cli->has_format && cli->format == QG_FORMAT_TABLE)
        return qg_fail(err, QG_INVALID, "usage", "audit export writes --format json (JSON Lines) or csv");
    g_auto(qg_audit_scope) scope = {0};
    QG_TRY(open_scope(&scope, cli, err));
    bool is_csv = cli->format == QG_FORMAT_CSV;
    if (is_csv)
        qg_print_entry_csv_header();
    return qg_audit_select(scope.store, &(qg_audit_query){.filter = scope.filter},
                           &(qg_row_visitor){is_csv ? qg_print_entry_csv : qg_print_entry_json, NULL}, err);
}

const qg_command qg_command_audit_list = {
    .name = "audit list",
    .summary = "List the newest records of the audit",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .options = options,
    .run = list,
};

const qg_command qg_command_audit_export = {
    .name = "audit export",
    .summary = "Write whole records as JSON Lines or CSV, oldest first",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .options = options + 2,
    .run = export,
};
