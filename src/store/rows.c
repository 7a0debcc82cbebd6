#include "store/rows.h"

static int compare_rows(const void *left, const void *right)
{
    const qg_span *a = left;
    const qg_span *b = right;
    int order = memcmp(a->text, b->text, MIN(a->length, b->length));
    return order ? order : (a->length > b->length) - (a->length < b->length);
}

static void add_item(GArray *items, const char *start, const char *end)
{
    while (start < end && g_ascii_isspace(*start))
        start++;
    qg_span item = {start, (size_t)(end - start)};
    if (item.length > 0)
        g_array_append_val(items, item);
}

GArray *qg_json_items(qg_span array)
{
    GArray *items = g_array_new(false, false, sizeof(qg_span));
    const char *start = array.text + 1;
    bool is_in_string = false;
    int depth = 0;
    for (size_t i = 0; i < array.length; i++) {
        char byte = array.text[i];
        if (is_in_string || byte == '"') {
            is_in_string ^= byte == '"';
            i += byte == '\\';
            continue;
        }
        depth += (byte == '[' || byte == '{') - (byte == ']' || byte == '}');
        if (depth == 0 || (depth == 1 && byte == ',')) {
            add_item(items, start, array.text + i);
            start = array.text + i + 1;
        }
    }
    return items;
}

static GArray *sorted_rows(const char *json)
{
    GArray *rows = qg_json_items((qg_span){json, strlen(json)});
    g_array_sort(rows, compare_rows);
    return rows;
}

char *qg_rows_digest(const char *rows_json)
{
    g_autoptr(GArray) rows = sorted_rows(rows_json);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    for (guint i = 0; i < rows->len; i++) {
        const qg_span *each = &g_array_index(rows, qg_span, i);
        g_checksum_update(sum, (const guchar *)each->text, (gssize)each->length);
        g_checksum_update(sum, (const guchar *)"\n", 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static void write_difference(qg_buf *out, const GArray *rows, const GArray *others)
{
    const char *separator = "";
    guint other = 0;
    qg_buf_putc(out, '[');
    for (guint i = 0; i < rows->len; i++) {
        const qg_span *each = &g_array_index(rows, qg_span, i);
        while (other < others->len && compare_rows(&g_array_index(others, qg_span, other), each) < 0)
            other++;
        if (other < others->len && compare_rows(&g_array_index(others, qg_span, other), each) == 0) {
            other++;
            continue;
        }
        qg_buf_puts(out, separator);
        qg_buf_add(out, each->text, each->length);
        separator = ",";
    }
    qg_buf_putc(out, ']');
}

void qg_rows_diff(qg_buf *removed, qg_buf *added, const char *before_json, const char *after_json)
{
    g_autoptr(GArray) before = sorted_rows(before_json);
    g_autoptr(GArray) after = sorted_rows(after_json);
    write_difference(removed, before, after);
    write_difference(added, after, before);
}
