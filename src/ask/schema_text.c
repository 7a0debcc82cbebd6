#include "ask/schema_text.h"

#include "ask/words.h"
#include "base/quote.h"

/* Line breaks would end the comment that the text stands in. */
static void write_on_one_line(qg_buf *out, const char *text)
{
    for (; *text; text++)
        if (!g_ascii_isspace(*text) || (text[1] && !g_ascii_isspace(text[1])))
            qg_buf_putc(out, g_ascii_isspace(*text) ? ' ' : *text);
}

static size_t count_keys(const qg_table *table, const qg_column *except)
{
    size_t count = 0;
    for (size_t i = 0; i < table->column_count; i++)
        count += table->columns[i].is_key && &table->columns[i] != except;
    return count;
}

bool qg_column_is_shown(const qg_table *table, const qg_column *column)
{
    if (column != table->tenant_column || table->column_count == 1)
        return true;
    for (const qg_foreign_key *key = table->foreign_keys;
         key < table->foreign_keys + table->foreign_key_count; key++)
        if (key->column_count == 1 && key->columns[0] == column)
            return true;
    return column->is_key && count_keys(table, column) == 0;
}

static void write_type(qg_buf *out, const qg_column *column)
{
    static const char *const short_names[][2] = {{"character varying", "varchar"},
                                                 {"timestamp without time zone", "timestamp"},
                                                 {"timestamp with time zone", "timestamptz"},
                                                 {"time without time zone", "time"}};
    if (column->type && column->type->label_count) {
        qg_buf_puts(out, "enum(");
        for (size_t i = 0; i < column->type->label_count; i++) {
            qg_buf_puts(out, i ? ", " : "");
            qg_buf_sql_string(out, column->type->labels[i]);
        }
        qg_buf_putc(out, ')');
        return;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(short_names); i++) {
        if (g_str_has_prefix(column->type_name, short_names[i][0])) {
            qg_buf_printf(out, "%s%s", short_names[i][1],
                          g_str_has_suffix(column->type_name, "[]") ? "[]" : "");
            return;
        }
    }
    qg_buf_puts(out, column->type_name);
}

static void write_references(qg_buf *out, const qg_view *view, const qg_table *table, const qg_column *column)
{
    bool has_any = false;
    for (const qg_foreign_key *key = table->foreign_keys;
         key < table->foreign_keys + table->foreign_key_count; key++) {
        for (size_t i = 0; i < key->column_count; i++) {
            if (key->columns[i] == column && qg_table_is_open(key->target, view->caller)) {
                qg_buf_printf(out, " REFERENCES %s(%s)", key->target->short_sql, key->target_columns[i]->sql);
                has_any = true;
            }
        }
    }
    /* A join on part of a longer key would repeat rows. */
    bool is_whole_link = column == table->via_column && table->via_key.column_count == 1;
    if (has_any || !is_whole_link || !qg_table_is_open(table->parent, view->caller))
        return;
    for (size_t i = 0; i < table->parent->column_count; i++)
        if (&table->parent->columns[i] == table->parent_column)
            qg_buf_printf(out, " REFERENCES %s(%s)", table->parent->short_sql, table->parent_column->sql);
}

static void write_composite_key(qg_buf *out, const qg_table *table)
{
    const char *separator = "PRIMARY KEY (";
    for (const qg_column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (column->is_key && column != table->tenant_column) {
            qg_buf_printf(out, "%s%s", separator, column->sql);
            separator = ", ";
        }
    }
    qg_buf_putc(out, ')');
}

static void write_remark(qg_buf *out, const qg_column *column, const char *description)
{
    if (!description && !column->mask) {
        qg_buf_putc(out, ' ');
        return;
    }
    qg_buf_puts(out, column->mask ? " -- (masked) " : " -- ");
    write_on_one_line(out, description ? description : "");
    qg_buf_putc(out, '\n');
}

void qg_write_table(qg_buf *out, const qg_view *view, const qg_table *table, bool with_descriptions)
{
    const char *description = with_descriptions ? qg_table_description(view->knowledge, table) : NULL;
    if (description) {
        qg_buf_puts(out, "-- ");
        write_on_one_line(out, description);
        qg_buf_putc(out, '\n');
    }

    /* Within one tenant, the rest of a key that includes the tenant is a key by itself. */
    bool has_composite_key = count_keys(table, table->tenant_column) > 1;
    const qg_column *end = table->columns + table->column_count;
    while (end > table->columns && !qg_column_is_shown(table, end - 1))
        end--;

    qg_buf_printf(out, "CREATE TABLE %s (", table->short_sql);
    for (const qg_column *column = table->columns; column < end; column++) {
        if (!qg_column_is_shown(table, column))
            continue;
        qg_buf_printf(out, "%s ", column->sql);
        write_type(out, column);
        if (column->is_key && count_keys(table, column) <= (column != table->tenant_column) &&
            !has_composite_key)
            qg_buf_puts(out, " PRIMARY KEY");
        write_references(out, view, table, column);
        description = with_descriptions ? qg_column_description(view->knowledge, column) : NULL;
        bool is_last = column + 1 == end && !has_composite_key;
        qg_buf_puts(out, is_last ? "" : ",");
        if (!is_last || description || column->mask)
            write_remark(out, column, description);
    }
    if (has_composite_key)
        write_composite_key(out, table);
    qg_buf_puts(out, ");\n");
}

void qg_write_glossary(qg_buf *out, const GPtrArray *entries)
{
    for (size_t i = 0; i < entries->len; i++) {
        const qg_yaml *entry = entries->pdata[i];
        qg_buf_puts(out, "-- \"");
        write_on_one_line(out, entry->key);
        qg_buf_puts(out, "\" means: ");
        write_on_one_line(out, entry->text);
        qg_buf_putc(out, '\n');
    }
}

static bool has_every_stem(const char *words, const char *term)
{
    g_autoptr(GPtrArray) stems = qg_stems(term);
    for (size_t i = 0; i < stems->len; i++)
        if (qg_stem_match(stems->pdata[i], words) < 1)
            return false;
    return true;
}

GPtrArray *qg_glossary_for(const qg_view *view, const char *topic)
{
    g_autofree char *words = qg_words(topic);
    GPtrArray *entries = g_ptr_array_new();
    for (size_t i = 0; i < view->glossary->len; i++) {
        qg_yaml *entry = view->glossary->pdata[i];
        if (has_every_stem(words, entry->key))
            g_ptr_array_add(entries, entry);
    }
    return entries;
}
