#include "setup/draft.h"

#include "base/escape.h"
#include "setup/guess.h"
#include "setup/names.h"

enum { LINE_WIDTH = 100 };

/* Writes one table's lines, all of them commented out if the table is in doubt. */
typedef struct pen {
    qg_buf *out;
    const char *margin;
    size_t line_start;
} pen;

/* As a YAML scalar on one line, so that it is safe in a comment too. */
static void add_text(qg_buf *out, const char *text)
{
    size_t length = strlen(text);
    bool is_plain = g_ascii_islower(*text) &&
                    strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_.") == length &&
                    !g_strv_contains(QG_KEYS("null", "true", "false", "yes", "no", "on", "off"), text);
    if (is_plain) {
        qg_buf_puts(out, text);
        return;
    }
    g_auto(qg_buf) escaped = QG_BUF(G_MAXINT);
    qg_buf_escaped(&escaped, text, length, "");
    if (escaped.length == length && !strchr(text, '\'')) {
        qg_buf_printf(out, "'%s'", text);
        return;
    }
    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    qg_buf_json(&json, text);
    qg_buf_escaped(out, qg_buf_text(&json), json.length, "");
}

static void start_line(pen *p, const char *text)
{
    qg_buf_putc(p->out, '\n');
    p->line_start = p->out->length;
    qg_buf_puts(p->out, p->margin);
    qg_buf_puts(p->out, text);
}

static void add_line(pen *p, const char *before, const char *value, const char *after)
{
    start_line(p, before);
    add_text(p->out, value);
    qg_buf_puts(p->out, after);
}

static bool is_exposed(const qg_survey_column *column)
{
    return column->is_readable && !qg_looks_like_secret(column);
}

static bool is_withheld_secret(const qg_survey_column *column)
{
    return column->is_readable && qg_looks_like_secret(column);
}

/* Returns how many columns it listed. With none, it writes nothing. */
static size_t add_list(pen *p, const qg_survey_table *table, bool (*belongs)(const qg_survey_column *),
                       const char *opening, const char *continuation)
{
    size_t count = 0;
    for (const qg_survey_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (!belongs(column))
            continue;
        bool is_full = p->out->length - p->line_start + strlen(column->name) > LINE_WIDTH;
        qg_buf_puts(p->out, !count ? "" : is_full ? "," : ", ");
        if (!count || is_full)
            start_line(p, count ? continuation : opening);
        add_text(p->out, column->name);
        count++;
    }
    return count;
}

static void add_via(pen *p, const char *before, const qg_survey_column *column)
{
    add_line(p, before, column->name, ", table: ");
    add_text(p->out, column->target->table->sql);
    if (*column->companions) {
        qg_buf_puts(p->out, ", references: ");
        add_text(p->out, column->target->name);
    }
    qg_buf_puts(p->out, column->is_not_null ? "}" : "}  # nobody sees a row in which it is null");
}

static void add_alternatives(pen *p, const qg_survey_table *table)
{
    for (const qg_survey_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (table->via && column != table->via && qg_could_be_via(table, column))
            add_via(p, "  # or via: {column: ", column);
        if (!table->group && column != table->tenant && qg_might_be_group(column))
            add_line(p, "  # group_column: ", column->name, "  # if only that group may see a row");
        if (column != table->tenant && qg_might_be_owner(column))
            add_line(p, "  # owner_column: ", column->name, "  # if only that user may see a row");
    }
}

static void add_table(qg_buf *out, const qg_survey_table *table)
{
    pen p = {.out = out, .margin = table->doubt ? "    # " : "    "};
    qg_buf_putc(out, '\n');
    if (table->doubt)
        qg_buf_printf(out, "\n    ## %s", table->doubt);
    if (table->has_row_security)
        qg_buf_puts(out, "\n    ## It has row-level security of its own, which needs database.settings.");
    add_line(&p, "", table->sql, ":");
    if (table->tenant)
        add_line(&p, "  tenant_column: ", table->tenant->name, "");
    if (table->group)
        add_line(&p, "  group_column: ", table->group->name, "");
    if (table->via)
        add_via(&p, "  via: {column: ", table->via);
    add_alternatives(&p, table);
    if (table->deleted) {
        g_autofree char *filter = g_strconcat(
            table->deleted->sql, table->deleted->category == 'B' ? " IS NOT TRUE" : " IS NULL", NULL);
        add_line(&p, "  filter: ", filter, "");
    }
    if (add_list(&p, table, is_exposed, "  columns: [", "            "))
        qg_buf_putc(out, ']');
    else
        start_line(&p, "  columns: []");
    add_list(&p, table, is_withheld_secret, "  # left out, as likely secrets: ", "  #   ");
}

static bool has_text_tenants(const qg_survey *survey)
{
    for (size_t i = 0; i < survey->table_count; i++)
        if (survey->tables[i].tenant && strchr("SE", survey->tables[i].tenant->category))
            return true;
    return false;
}

void qg_draft_write(qg_buf *out, const qg_survey *survey, const char *url)
{
    qg_buf_puts(
        out,
        "# Drafted by `querygate init` from names and foreign keys. Every rule is a guess: read it before\n"
        "# anyone relies on it, then run `querygate doctor`.\n\n"
        "database:\n  url: ");
    add_text(out, url);
    qg_buf_puts(out,
                "\n  timeout_ms: 10000\n"
                "  time_zone: UTC  # what \"today\" means\n\n"
                "# `ask`, `rewrite` and `search` need a model: a GGUF file, or an OpenAI-compatible server.\n"
                "# model:\n"
                "#   path: models/model.gguf\n"
                "# model:\n"
                "#   url: http://127.0.0.1:11434/v1\n"
                "#   name: qwen2.5-coder\n\n"
                "audit:\n  path: audit.db\n\n"
                "policy:\n  max_rows: 1000\n");
    if (has_text_tenants(survey))
        qg_buf_puts(out, "  tenant_id_pattern: '[\\w.:@-]{1,128}'  # narrow it to the form of your ids\n");
    qg_buf_puts(
        out,
        "\n  # Only the tables and columns listed here exist for callers, so a migration exposes nothing.\n"
        "  # A table that is commented out needs a rule from you: tenant_column, owner_column or via,\n"
        "  # or `shared` set to true if every caller may read every row.\n"
        "  tables:");
    for (int in_doubt = 0; in_doubt <= 1; in_doubt++)
        for (size_t i = 0; i < survey->table_count; i++)
            if ((survey->tables[i].doubt != NULL) == in_doubt)
                add_table(out, &survey->tables[i]);
    qg_buf_putc(out, '\n');
}
