#include "cli/sheet.h"

#include <jansson.h>

#include "store/rows.h"

void qg_sheet_add(qg_sheet *sheet, const char *text)
{
    if (!sheet->cells)
        sheet->cells = g_ptr_array_new();
    g_ptr_array_add(sheet->cells, qg_arena_strdup(&sheet->arena, text));
}

void qg_sheet_add_names(qg_sheet *sheet, const char *const *names)
{
    while (*names)
        qg_sheet_add(sheet, *names++);
}

void qg_sheet_print(const qg_sheet *sheet, size_t column_count, qg_format format)
{
    if (!sheet->cells || column_count == 0)
        return;
    const char *const *cells = (const char *const *)sheet->cells->pdata;
    qg_print_grid(&(qg_grid){.names = cells,
                             .column_count = column_count,
                             .cells = cells + column_count,
                             .row_count = sheet->cells->len / column_count - 1},
                  format);
}

void qg_sheet_clear(qg_sheet *sheet)
{
    g_clear_pointer(&sheet->cells, g_ptr_array_unref);
    qg_arena_free(&sheet->arena);
}

static void add_value(qg_sheet *sheet, qg_span value)
{
    g_autofree char *text = g_strndup(value.text, value.length);
    json_auto_t *string = *text == '"' ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
    if (string)
        qg_sheet_add(sheet, json_string_value(string));
    else
        qg_sheet_add(sheet, strcmp(text, "null") == 0 ? NULL : text);
}

void qg_print_json_rows(const char *columns_json, const char *rows_json)
{
    g_auto(qg_sheet) sheet = {0};
    json_auto_t *columns = json_loads(columns_json, 0, NULL);
    for (size_t i = 0; i < json_array_size(columns); i++)
        qg_sheet_add(&sheet, json_string_value(json_object_get(json_array_get(columns, i), "name")));
    g_autoptr(GArray) rows = qg_json_items((qg_span){rows_json, strlen(rows_json)});
    for (guint row = 0; row < rows->len; row++) {
        g_autoptr(GArray) values = qg_json_items(g_array_index(rows, qg_span, row));
        for (guint i = 0; i < values->len; i++)
            add_value(&sheet, g_array_index(values, qg_span, i));
    }
    qg_sheet_print(&sheet, json_array_size(columns), QG_FORMAT_TABLE);
}
