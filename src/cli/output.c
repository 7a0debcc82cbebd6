#include "cli/output.h"

#include "base/escape.h"

/* How many characters of a long line of SQL are shown on each side of an error. */
enum { CONTEXT_CHARACTERS = 50 };

void qg_buffer_output(void)
{
    static char buffer[64 * 1024];
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
}

static void print_escaped(FILE *stream, const char *text, const char *kept)
{
    size_t length = strlen(text);
    size_t plain = qg_plain_prefix(text, length);
    (void)fwrite(text, 1, plain, stream);
    if (plain == length)
        return;
    g_auto(qg_buf) rest = QG_BUF(G_MAXSIZE / 2);
    qg_buf_escaped(&rest, text + plain, length - plain, kept);
    (void)fwrite(rest.data, 1, rest.length, stream);
}

void qg_print_text(FILE *stream, const char *text)
{
    print_escaped(stream, text, "\n\t");
}

void qg_print_json(const char *json)
{
    /* What JSON allows unescaped can stand only inside a string, where its escape means the same. */
    print_escaped(stdout, json, "\n\t\r");
    putchar('\n');
}

static void point_into(const char *sql, int position)
{
    if (!g_utf8_validate(sql, -1, NULL) || position > g_utf8_strlen(sql, -1))
        return;
    const char *at = g_utf8_offset_to_pointer(sql, position);
    const char *start = at;
    for (int i = 0; i < CONTEXT_CHARACTERS && start > sql && start[-1] != '\n'; i++)
        start = g_utf8_prev_char(start);
    const char *end = at;
    for (int i = 0; i < CONTEXT_CHARACTERS && *end && *end != '\n' && *end != '\r'; i++)
        end = g_utf8_next_char(end);

    g_auto(qg_buf) line = QG_BUF(G_MAXINT);
    qg_buf_escaped(&line, start, (size_t)(at - start), "");
    int indent = (int)qg_display_width(qg_buf_text(&line), line.length);
    qg_buf_escaped(&line, at, (size_t)(end - at), "");
    if (line.length)
        (void)fprintf(stderr, "  %s\n  %*s^\n", qg_buf_text(&line), indent, "");
}

void qg_print_error(const qg_error *error, const char *sql)
{
    (void)fflush(stdout);
    if (error->status == QG_REFUSED)
        (void)fprintf(stderr, "querygate: refused (%s): ", error->code);
    else
        (void)fputs("querygate: ", stderr);
    qg_print_text(stderr, error->message);
    (void)fputc('\n', stderr);
    if (sql && error->position >= 0)
        point_into(sql, error->position);
    if (*error->hint) {
        (void)fputs("hint: ", stderr);
        qg_print_text(stderr, error->hint);
        (void)fputc('\n', stderr);
    }
}

void qg_print_no_access(void)
{
    (void)fflush(stdout);
    (void)fputs("note: a table's rule needs a --tenant, --user or --groups that was not given, "
                "so the caller has no access to its rows.\n",
                stderr);
}

static void read_row(const char **cells, const qg_result *result, size_t row)
{
    for (size_t column = 0; column < result->column_count; column++)
        cells[column] = qg_result_value(result, row, column);
}

static void print_as_table(const qg_result *result, const char *const *names, const bool *is_number)
{
    size_t count = result->column_count;
    g_autofree const char **cells = g_new(const char *, result->row_count *count + 1);
    for (size_t row = 0; row < result->row_count; row++)
        read_row(cells + row * count, result, row);
    qg_print_grid(&(qg_grid){names, is_number, count, cells, result->row_count}, QG_FORMAT_TABLE);
    printf("(%zu row%s%s)\n", result->row_count, result->row_count == 1 ? "" : "s",
           result->truncated ? ", truncated: there are more than policy.max_rows" : "");
}

/* A row at a time, since CSV has no widths to find and a grid of all the cells takes megabytes. */
static void print_as_csv(const qg_result *result, const char *const *names, const bool *is_number)
{
    g_auto(qg_buf) line = QG_BUF(G_MAXSIZE / 2);
    g_autofree const char **cells = g_new(const char *, result->column_count);
    qg_print_csv_row(&line, names, NULL, result->column_count);
    for (size_t row = 0; row < result->row_count; row++) {
        read_row(cells, result, row);
        qg_print_csv_row(&line, cells, is_number, result->column_count);
    }
    if (result->truncated)
        (void)fprintf(stderr, "note: truncated to the first %zu rows (policy.max_rows).\n",
                      result->row_count);
}

static void print_result(const qg_result *result, qg_format format)
{
    size_t count = result->column_count;
    g_autofree const char **names = g_new(const char *, count);
    g_autofree bool *is_number = g_new(bool, count);
    for (size_t i = 0; i < count; i++) {
        names[i] = result->columns[i].name;
        is_number[i] = result->columns[i].kind == QG_VALUE_NUMBER && !result->columns[i].array_delimiter;
    }
    if (format == QG_FORMAT_CSV)
        print_as_csv(result, names, is_number);
    else
        print_as_table(result, names, is_number);
}

qg_status qg_print_answer(const qg_cli *cli, const qg_answer *answer)
{
    const qg_error *refusal = qg_answer_refusal(answer);
    if (cli->format == QG_FORMAT_JSON) {
        g_autofree char *json = qg_answer_json(answer, true);
        qg_print_json(json);
    } else if (refusal) {
        qg_print_error(refusal, answer->sql);
    } else {
        print_result(answer->result, cli->format);
        if (answer->no_access)
            qg_print_no_access();
    }
    return refusal ? QG_REFUSED : QG_OK;
}
