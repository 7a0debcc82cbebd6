#include "ask/describe.h"

#include "ask/relevance.h"
#include "ask/schema_text.h"

enum { TABLES_FOR_A_TOPIC = 30 };

static qg_status open_view(qg_view *out, qg_engine *engine, const qg_caller *caller, qg_error *err)
{
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(qg_engine_gate(&gate, engine, err));
    QG_TRY(qg_policy_check_caller(qg_gate_policy(gate), caller, err));
    return qg_view_open(out, engine, gate, caller, err);
}

/* `before` is the punctuation and key that lead up to the value. */
static void write_text(qg_buf *out, const char *before, const char *value)
{
    qg_buf_puts(out, before);
    qg_buf_json(out, value);
}

static void write_flag(qg_buf *out, const char *key, bool value)
{
    qg_buf_printf(out, ",\"%s\":%s", key, value ? "true" : "false");
}

static void write_column(qg_buf *out, const qg_view *view, const qg_column *column)
{
    write_text(out, "{\"name\":", column->name);
    write_text(out, ",\"sql\":", column->sql);
    write_text(out, ",\"type\":", column->type_name);
    write_text(out, ",\"description\":", qg_column_description(view->knowledge, column));
    write_flag(out, "is_key", column->is_key);
    write_flag(out, "is_nullable", !column->is_not_null);
    write_flag(out, "is_masked", column->mask != NULL);
    size_t label_count = column->type ? column->type->label_count : 0;
    for (size_t i = 0; i < label_count; i++)
        write_text(out, i ? "," : ",\"values\":[", column->type->labels[i]);
    qg_buf_puts(out, label_count ? "]}" : "}");
}

static void write_foreign_key(qg_buf *out, const qg_foreign_key *key)
{
    for (size_t i = 0; i < key->column_count; i++)
        write_text(out, i ? "," : "{\"columns\":[", key->columns[i]->name);
    write_text(out, "],\"table\":", key->target->short_sql);
    for (size_t i = 0; i < key->column_count; i++)
        write_text(out, i ? "," : ",\"references\":[", key->target_columns[i]->name);
    qg_buf_puts(out, "]}");
}

static void write_table(qg_buf *out, const qg_view *view, const qg_table *table)
{
    write_text(out, "{\"name\":", table->name);
    write_text(out, ",\"schema\":", table->schema);
    write_text(out, ",\"sql\":", table->short_sql);
    write_text(out, ",\"description\":", qg_table_description(view->knowledge, table));
    write_flag(out, "is_view", table->is_view);
    qg_buf_puts(out, ",\"columns\":[");
    for (size_t i = 0; i < table->column_count; i++) {
        qg_buf_puts(out, i ? "," : "");
        write_column(out, view, &table->columns[i]);
    }
    qg_buf_puts(out, "],\"foreign_keys\":[");
    for (size_t i = 0, written = 0; i < table->foreign_key_count; i++) {
        if (qg_table_is_open(table->foreign_keys[i].target, view->caller)) {
            qg_buf_puts(out, written++ ? "," : "");
            write_foreign_key(out, &table->foreign_keys[i]);
        }
    }
    qg_buf_puts(out, "]}");
}

qg_status qg_describe_json(qg_buf *out, qg_engine *engine, const qg_caller *caller, qg_error *err)
{
    g_auto(qg_view) view = {0};
    QG_TRY(open_view(&view, engine, caller, err));

    qg_buf_puts(out, "{\"tables\":[");
    for (size_t i = 0; i < view.tables->len; i++) {
        qg_buf_puts(out, i ? "," : "");
        write_table(out, &view, view.tables->pdata[i]);
    }
    qg_buf_puts(out, "],\"glossary\":[");
    for (size_t i = 0; i < view.glossary->len; i++) {
        const qg_yaml *entry = view.glossary->pdata[i];
        write_text(out, i ? ",{\"term\":" : "{\"term\":", entry->key);
        write_text(out, ",\"meaning\":", entry->text);
        qg_buf_putc(out, '}');
    }
    qg_buf_printf(out, "],\"max_rows\":%d}", view.knowledge->policy->max_rows);
    return QG_OK;
}

qg_status qg_describe_text(qg_buf *out, qg_engine *engine, const qg_caller *caller, const char *topic,
                           qg_error *err)
{
    g_auto(qg_view) view = {0};
    QG_TRY(open_view(&view, engine, caller, err));
    if (topic && !g_utf8_validate(topic, -1, NULL))
        return qg_fail(err, QG_INVALID, "invalid_topic", "the topic is not valid UTF-8");

    g_autoptr(GPtrArray) tables = topic ? qg_rank_tables(&view, topic) : g_ptr_array_ref(view.tables);
    guint shown = topic ? MIN(tables->len, TABLES_FOR_A_TOPIC) : tables->len;
    for (guint i = 0; i < shown; i++)
        qg_write_table(out, &view, tables->pdata[i], true);
    qg_write_glossary(out, view.glossary);
    if (shown < tables->len)
        qg_buf_printf(out, "-- %u less relevant tables are left out.\n", tables->len - shown);
    return QG_OK;
}
