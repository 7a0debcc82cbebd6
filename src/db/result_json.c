/* PostgreSQL's text as JSON, with no conversion that could lose a digit. */
#include "db/result.h"

/* A line break in JSON stands outside any string, so it can become a space. */
static void write_json_on_one_line(qg_buf *out, const char *json)
{
    for (;;) {
        size_t length = strcspn(json, "\n\r\t");
        qg_buf_add(out, json, length);
        if (!json[length])
            return;
        qg_buf_putc(out, ' ');
        json += length + 1;
    }
}

static void write_scalar(qg_buf *out, const char *text, qg_value_kind kind)
{
    if (kind == QG_VALUE_NUMBER && g_ascii_isdigit(text[*text == '-']))
        qg_buf_puts(out, text);
    else if (kind == QG_VALUE_BOOLEAN)
        qg_buf_puts(out, *text == 't' ? "true" : "false");
    else if (kind == QG_VALUE_JSON)
        write_json_on_one_line(out, text);
    else
        qg_buf_json(out, text);
}

/* Copies one element without its quotes and backslashes, and returns what follows it. */
static const char *read_element(qg_buf *element, const char *at, char delimiter)
{
    qg_buf_reset(element);
    if (*at != '"') {
        size_t length = strcspn(at, (char[]){'}', delimiter, 0});
        qg_buf_add(element, at, length);
        return at + length;
    }
    for (at++; *at && *at != '"'; at++) {
        if (*at == '\\' && at[1])
            at++;
        qg_buf_putc(element, *at);
    }
    return *at ? at + 1 : at;
}

static void write_array(qg_buf *out, const char *text, const qg_result_column *column)
{
    g_auto(qg_buf) element = QG_BUF(G_MAXSIZE / 2);
    /* Bounds such as [0:2]= may come before the first brace. */
    for (const char *at = text + strcspn(text, "{"); *at;) {
        if (*at == '{' || *at == '}' || *at == column->array_delimiter) {
            qg_buf_puts(out, *at == '{' ? "[" : *at == '}' ? "]" : ",");
            at++;
            continue;
        }
        bool is_quoted = *at == '"';
        at = read_element(&element, at, column->array_delimiter);
        if (!is_quoted && g_str_equal(qg_buf_text(&element), "NULL"))
            qg_buf_puts(out, "null");
        else
            write_scalar(out, qg_buf_text(&element), column->kind);
    }
}

static void write_value(qg_buf *out, const char *text, const qg_result_column *column)
{
    if (!text)
        qg_buf_puts(out, "null");
    else if (column->array_delimiter)
        write_array(out, text, column);
    else
        write_scalar(out, text, column->kind);
}

void qg_result_rows_json(qg_buf *out, const qg_result *result)
{
    qg_buf_putc(out, '[');
    for (size_t row = 0; row < result->row_count && !out->overflowed; row++) {
        if (row)
            qg_buf_putc(out, ',');
        qg_buf_putc(out, '[');
        for (size_t column = 0; column < result->column_count; column++) {
            if (column)
                qg_buf_putc(out, ',');
            write_value(out, qg_result_value(result, row, column), &result->columns[column]);
        }
        qg_buf_putc(out, ']');
    }
    qg_buf_putc(out, ']');
}

void qg_result_columns_json(qg_buf *out, const qg_result *result)
{
    qg_buf_putc(out, '[');
    for (size_t i = 0; i < result->column_count; i++) {
        qg_buf_puts(out, i ? ",{\"name\":" : "{\"name\":");
        qg_buf_json(out, result->columns[i].name);
        qg_buf_puts(out, ",\"type\":");
        qg_buf_json(out, result->columns[i].type);
        qg_buf_putc(out, '}');
    }
    qg_buf_putc(out, ']');
}
