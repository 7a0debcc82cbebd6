#include "cli/audit.h"

#include "cli/output.h"

enum { LABEL_WIDTH = 12 };

qg_status qg_audit_scope_open(qg_audit_scope *scope, const qg_cli *cli, qg_error *err)
{
    scope->filter.tenant = cli->caller.tenant;
    scope->filter.user = cli->caller.user;
    if (cli->caller.group_count > 0)
        scope->filter.groups = qg_entry_groups(&scope->arena, &cli->caller);
    return qg_engine_store(&scope->store, cli->engine, err);
}

void qg_audit_scope_clear(qg_audit_scope *scope)
{
    qg_arena_free(&scope->arena);
}

typedef struct {
    const char **entry;
    qg_arena *arena;
} destination;

static void copy_entry(void *data, const char *const *entry)
{
    const destination *copy = data;
    for (int i = 0; i < QG_FIELD_COUNT; i++)
        copy->entry[i] = qg_arena_strdup(copy->arena, entry[i]);
}

qg_status qg_audit_scope_read(const char *entry[QG_FIELD_COUNT], qg_audit_scope *scope, const char *id,
                              qg_error *err)
{
    qg_status status =
        qg_audit_select_one(scope->store, scope->filter, id,
                            &(qg_row_visitor){copy_entry, &(destination){entry, &scope->arena}}, err);
    if (status != QG_REFUSED)
        return status;
    qg_fail(err, QG_INVALID, "not_found", "there is no record \"%s\" in %s", id,
            qg_store_location(scope->store));
    return qg_hint(err, "`querygate audit list` shows the ids.");
}

void qg_print_entry_json(G_GNUC_UNUSED void *unused, const char *const *entry)
{
    g_auto(qg_buf) line = QG_BUF(G_MAXSSIZE);
    qg_entry_json(&line, entry, (qg_entry_view){0});
    qg_print_json(qg_buf_text(&line));
}

static void print_csv_line(const char *const *cells, bool is_header)
{
    g_auto(qg_buf) line = QG_BUF(G_MAXSSIZE);
    for (int i = 0; i < QG_FIELD_COUNT; i++) {
        const char *cell = is_header ? qg_fields[i].name : cells[i];
        if (!is_header && cell && qg_fields[i].type == QG_STORED_FLAG)
            cell = *cell == '0' ? "false" : "true";
        qg_buf_csv(&line, cell, false);
        qg_buf_putc(&line, i + 1 < QG_FIELD_COUNT ? ',' : '\n');
    }
    fputs(qg_buf_text(&line), stdout);
}

void qg_print_entry_csv(G_GNUC_UNUSED void *unused, const char *const *entry)
{
    print_csv_line(entry, false);
}

void qg_print_entry_csv_header(void)
{
    print_csv_line(NULL, true);
}

/* With every line indented, a caller's text cannot pass for another field. */
void qg_print_field(const char *label, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text ? text : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        printf("%-*s", LABEL_WIDTH, line == lines ? label : "");
        qg_print_text(stdout, *line);
        putchar('\n');
    }
}
