/* Rows as aligned columns, or as CSV. */
#include "base/escape.h"
#include "cli/output.h"

/* A longer value is printed whole, but does not widen its column: padding would multiply its size. */
enum { MAX_COLUMN_WIDTH = 80 };

static bool is_number_column(const qg_grid *grid, size_t column)
{
    return grid->is_number && grid->is_number[column];
}

static void print_line(qg_buf *line)
{
    qg_buf_putc(line, '\n');
    (void)fwrite_unlocked(line->data, 1, line->length, stdout);
    qg_buf_reset(line);
}

static bool could_be_formula(const char *text)
{
    while (*text == ' ' || *text == '\n')
        text++;
    return *text == '=' || *text == '+' || *text == '-' || *text == '@' || *text == '\t' || *text == '\r';
}

void qg_buf_csv(qg_buf *out, const char *text, bool is_number)
{
    if (!text)
        return;
    if (is_number && g_ascii_isdigit(text[*text == '-'])) {
        qg_buf_puts(out, text);
        return;
    }
    /* Quotes tell empty text from null, and hold a value together where a semicolon or tab is the separator.
     */
    bool is_quoted = !*text || strpbrk(text, ",\"\n\r\t;");
    if (is_quoted)
        qg_buf_putc(out, '"');
    if (could_be_formula(text))
        qg_buf_putc(out, '\'');
    while (*text) {
        size_t length = strcspn(text, "\"\r");
        qg_buf_escaped(out, text, length, "\n\t");
        text += length;
        if (*text == '"')
            qg_buf_puts(out, "\"\"");
        else if (*text) /* alone, it would overwrite a terminal's line */
            qg_buf_puts(out, text[1] == '\n' ? "\r" : "\\r");
        text += *text != '\0';
    }
    if (is_quoted)
        qg_buf_putc(out, '"');
}

void qg_print_csv_row(qg_buf *line, const char *const *cells, const bool *is_number, size_t count)
{
    for (size_t column = 0; column < count; column++) {
        if (column)
            qg_buf_putc(line, ',');
        qg_buf_csv(line, cells[column], is_number && is_number[column]);
    }
    if (!line->length) /* readers skip a blank line, and would lose the row */
        qg_buf_puts(line, "\"\"");
    print_line(line);
}

static void print_csv(const qg_grid *grid)
{
    g_auto(qg_buf) line = QG_BUF(G_MAXSIZE / 2);
    qg_print_csv_row(&line, grid->names, NULL, grid->column_count);
    for (size_t row = 0; row < grid->row_count; row++)
        qg_print_csv_row(&line, grid->cells + row * grid->column_count, grid->is_number, grid->column_count);
}

/* Puts a value in `shown` as the table will print it, and returns its width. */
static size_t show(qg_buf *shown, const char *text)
{
    text = text ? text : "NULL";
    qg_buf_reset(shown);
    qg_buf_escaped(shown, text, strlen(text), "");
    return qg_display_width(qg_buf_text(shown), shown->length);
}

static void add_repeated(qg_buf *line, char byte, size_t count)
{
    char run[MAX_COLUMN_WIDTH];
    qg_buf_add(line, memset(run, byte, count), count);
}

static void add_row(qg_buf *line, qg_buf *shown, const qg_grid *grid, const char *const *cells,
                    const size_t *widths)
{
    for (size_t column = 0; column < grid->column_count; column++) {
        size_t width = show(shown, cells[column]);
        size_t padding = widths[column] - MIN(width, widths[column]);
        bool is_number = is_number_column(grid, column);
        add_repeated(line, ' ', column ? 2 : 0);
        add_repeated(line, ' ', is_number ? padding : 0);
        qg_buf_add(line, qg_buf_text(shown), shown->length);
        add_repeated(line, ' ', is_number || column + 1 == grid->column_count ? 0 : padding);
    }
}

static void print_table(const qg_grid *grid)
{
    g_auto(qg_buf) shown = QG_BUF(G_MAXSIZE / 2);
    g_autofree size_t *widths = g_new0(size_t, grid->column_count);
    for (size_t row = 0; row <= grid->row_count; row++) {
        const char *const *cells = row ? grid->cells + (row - 1) * grid->column_count : grid->names;
        for (size_t column = 0; column < grid->column_count; column++) {
            size_t width = show(&shown, cells[column]);
            widths[column] = MAX(widths[column], MIN(width, MAX_COLUMN_WIDTH));
        }
    }

    g_auto(qg_buf) line = QG_BUF(G_MAXSIZE / 2);
    add_row(&line, &shown, grid, grid->names, widths);
    print_line(&line);
    for (size_t column = 0; column < grid->column_count; column++) {
        add_repeated(&line, ' ', column ? 2 : 0);
        add_repeated(&line, '-', widths[column]);
    }
    print_line(&line);
    for (size_t row = 0; row < grid->row_count; row++) {
        add_row(&line, &shown, grid, grid->cells + row * grid->column_count, widths);
        print_line(&line);
    }
}

void qg_print_grid(const qg_grid *grid, qg_format format)
{
    if (format == QG_FORMAT_CSV)
        print_csv(grid);
    else
        print_table(grid);
}
