/* Runs a record's SQL again, as its caller, under today's policy and on today's data. */
#include <jansson.h>

#include "cli/audit.h"
#include "cli/sheet.h"
#include "store/rows.h"

/* One run of the query. Both come from the audit, so they are described alike. */
typedef const char *outcome[QG_FIELD_COUNT];

typedef struct {
    outcome before;
    outcome after;
    bool is_same;
    bool has_diff; /* false if either side kept only a digest */
    qg_buf removed;
    qg_buf added;
} comparison;

static void clear_comparison(comparison *result)
{
    qg_buf_free(&result->removed);
    qg_buf_free(&result->added);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(comparison, clear_comparison)

static qg_status run_again(qg_answer **out, qg_engine *engine, const outcome before, qg_error *err)
{
    json_auto_t *names = json_loads(before[QG_FIELD_GROUPS], 0, NULL);
    g_autofree const char **groups = g_new0(const char *, json_array_size(names) + 1);
    for (size_t i = 0; i < json_array_size(names); i++)
        groups[i] = json_string_value(json_array_get(names, i));
    g_autofree char *label = g_strconcat("replay:", before[QG_FIELD_ID], NULL);
    qg_request request = {
        .caller = {.tenant = *before[QG_FIELD_TENANT] ? before[QG_FIELD_TENANT] : NULL,
                   .user = *before[QG_FIELD_USER] ? before[QG_FIELD_USER] : NULL,
                   .groups = groups,
                   .group_count = json_array_size(names),
                   .time_zone = before[QG_FIELD_TIME_ZONE]},
        .text = before[QG_FIELD_SQL],
        .observer = qg_cli_interruptible(),
        .id = label,
    };
    return qg_run(out, engine, &request, err);
}

static bool differs(const comparison *result, qg_field_id field)
{
    return g_strcmp0(result->before[field], result->after[field]) != 0;
}

static char *digest_of(const outcome side)
{
    return side[QG_FIELD_ROWS] ? qg_rows_digest(side[QG_FIELD_ROWS]) : g_strdup(side[QG_FIELD_ROWS_DIGEST]);
}

static void compare(comparison *result)
{
    g_autofree char *before = digest_of(result->before);
    g_autofree char *after = digest_of(result->after);
    result->is_same = g_strcmp0(before, after) == 0 && !differs(result, QG_FIELD_STATUS) &&
                      !differs(result, QG_FIELD_CODE) && !differs(result, QG_FIELD_COLUMNS) &&
                      !differs(result, QG_FIELD_TRUNCATED);
    const char *old_rows = before ? result->before[QG_FIELD_ROWS] : "[]";
    const char *new_rows = after ? result->after[QG_FIELD_ROWS] : "[]";
    result->has_diff = old_rows && new_rows;
    if (result->has_diff)
        qg_rows_diff(&result->removed, &result->added, old_rows, new_rows);
}

static void print_json(comparison *result)
{
    g_auto(qg_buf) json = QG_BUF(G_MAXSSIZE);
    qg_buf_printf(&json, "{\"same\":%s,\"policy_changed\":%s,\"removed\":%s,\"added\":%s,\"before\":",
                  result->is_same ? "true" : "false",
                  differs(result, QG_FIELD_POLICY_DIGEST) ? "true" : "false",
                  result->has_diff ? qg_buf_text(&result->removed) : "null",
                  result->has_diff ? qg_buf_text(&result->added) : "null");
    qg_entry_json(&json, result->before, (qg_entry_view){0});
    qg_buf_puts(&json, ",\"after\":");
    qg_entry_json(&json, result->after, (qg_entry_view){0});
    qg_buf_putc(&json, '}');
    qg_print_json(qg_buf_text(&json));
}

static void print_side(const char *label, const outcome side, bool with_sql)
{
    bool has_rows = !side[QG_FIELD_CODE];
    const char *unit = strcmp(side[QG_FIELD_ROW_COUNT], "1") == 0 ? " row" : " rows";
    g_autofree char *text =
        g_strconcat(side[QG_FIELD_ID], "  ", side[QG_FIELD_TIME], "  ", side[QG_FIELD_STATUS], ": ",
                    side[has_rows ? QG_FIELD_ROW_COUNT : QG_FIELD_MESSAGE], has_rows ? unit : "",
                    *side[QG_FIELD_TRUNCATED] == '1' ? ", truncated" : "", NULL);
    qg_print_field(label, text);
    qg_print_field("", with_sql ? side[QG_FIELD_SCOPED_SQL] : NULL);
}

static void print_rows(const char *title, const outcome side, const char *rows)
{
    if (strcmp(rows, "[]") == 0)
        return;
    printf("\n%s\n", title);
    qg_print_json_rows(side[QG_FIELD_COLUMNS], rows);
}

static void print_report(comparison *result)
{
    qg_print_field("sql", result->before[QG_FIELD_SQL]);
    print_side("then", result->before, differs(result, QG_FIELD_SCOPED_SQL));
    print_side("now", result->after, differs(result, QG_FIELD_SCOPED_SQL));
    qg_print_field("policy", differs(result, QG_FIELD_POLICY_DIGEST) ? "changed" : "unchanged");
    qg_print_field("result", result->is_same ? "same" : "different");
    if (result->has_diff) {
        print_rows("Only then:", result->before, qg_buf_text(&result->removed));
        print_rows("Only now:", result->after, qg_buf_text(&result->added));
    } else if (!result->is_same && result->after[QG_FIELD_ROWS]) {
        print_rows("Only a digest was kept. The rows now:", result->after, result->after[QG_FIELD_ROWS]);
    }
}

static qg_status replay(const qg_cli *cli, qg_error *err)
{
    if (cli->format == QG_FORMAT_CSV)
        return qg_fail(err, QG_INVALID, "usage", "audit replay writes --format table or json");
    g_auto(qg_audit_scope) scope = {0};
    g_auto(comparison) result = {.removed = QG_BUF(G_MAXSSIZE), .added = QG_BUF(G_MAXSSIZE)};
    QG_TRY(qg_audit_scope_open(&scope, cli, err));
    QG_TRY(qg_audit_scope_read(result.before, &scope, cli->arguments[0], err));
    if (!result.before[QG_FIELD_SQL] || strcmp(result.before[QG_FIELD_KIND], "search") == 0)
        return qg_fail(err, QG_INVALID, "no_sql", "only a run, or an ask that led to SQL, can be replayed");

    g_autoptr(qg_answer) answer = NULL;
    QG_TRY(run_again(&answer, cli->engine, result.before, err));
    QG_TRY(qg_audit_scope_read(result.after, &scope, qg_answer_id(answer), err));
    result.after[QG_FIELD_ROWS] = answer->rows_json; /* even if the audit keeps digests */
    compare(&result);
    if (cli->format == QG_FORMAT_JSON)
        print_json(&result);
    else
        print_report(&result);
    err->message[0] = '\0';
    return qg_answer_refusal(answer) ? QG_REFUSED : QG_OK;
}

const qg_command qg_command_audit_replay = {
    .name = "audit replay",
    .usage = "ID",
    .summary = "Run a record again under today's policy, and show what differs",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .min_arguments = 1,
    .max_arguments = 1,
    .run = replay,
};
