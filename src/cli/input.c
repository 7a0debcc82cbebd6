#include "cli/input.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"

enum { READ_BYTES = 64 * 1024 };

static char *find_newline(const qg_lines *lines, size_t skipped)
{
    size_t from = lines->start + skipped;
    return from < lines->end ? memchr(lines->buffer + from, '\n', lines->end - from) : NULL;
}

bool qg_lines_is_ready(const qg_lines *lines)
{
    return lines->has_ended || find_newline(lines, 0);
}

/* Takes only what has arrived, so that a program at the other end of a pipe can wait for each answer. */
static qg_status read_more(qg_lines *lines, qg_error *err)
{
    if (!lines->buffer)
        lines->buffer = g_malloc(QG_MAX_INPUT_BYTES + READ_BYTES + 1);
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end);
    lines->start = 0;
    ssize_t count = read(STDIN_FILENO, lines->buffer + lines->end, READ_BYTES);
    if (count < 0)
        return qg_fail(err, QG_INVALID, "bad_input", "cannot read standard input: %s", g_strerror(errno));
    lines->end += (size_t)count;
    lines->has_ended = count == 0;
    return QG_OK;
}

static qg_status fail_too_long(qg_error *err)
{
    return qg_fail(
        err, QG_REFUSED, "input_too_large",
        "the input is longer than 1 MiB; the limits are 64 KiB for SQL and 2,000 characters for a question");
}

static qg_status strip(char **line, size_t *length, size_t number, qg_error *err)
{
    if (*length && (*line)[*length - 1] == '\r')
        --*length;
    (*line)[*length] = '\0';
    if (number == 1 && (g_str_has_prefix(*line, "\xFF\xFE") || g_str_has_prefix(*line, "\xFE\xFF")))
        return qg_fail(err, QG_INVALID, "bad_input", "standard input is UTF-16; save it as UTF-8");
    if (strncmp(*line, "\xEF\xBB\xBF", 3) == 0) { /* on any line, as files get joined */
        *line += 3;
        *length -= 3;
    }
    return QG_OK;
}

qg_status qg_lines_next(char **out, size_t *length, qg_lines *lines, qg_error *err)
{
    *out = NULL;
    bool is_too_long = false;
    size_t searched = 0;
    char *newline;
    while (!(newline = find_newline(lines, searched)) && !lines->has_ended) {
        if (lines->end - lines->start > QG_MAX_INPUT_BYTES) {
            is_too_long = true;
            lines->start = lines->end;
        }
        searched = lines->end - lines->start;
        QG_TRY(read_more(lines, err));
    }
    char *line = lines->buffer + lines->start;
    *length = newline ? (size_t)(newline - line) : lines->end - lines->start;
    lines->start += *length + (newline != NULL);
    if (!newline && !*length && !is_too_long)
        return QG_OK;
    lines->number++;
    if (is_too_long || *length > QG_MAX_INPUT_BYTES)
        return fail_too_long(err);
    *out = line;
    return strip(out, length, lines->number, err);
}

void qg_lines_clear(qg_lines *lines)
{
    g_free(lines->buffer);
}

static qg_status read_all(char **out, qg_error *err)
{
    if (isatty(STDIN_FILENO))
        (void)fputs("Reading standard input; Ctrl-D ends it.\n", stderr);
    g_auto(qg_lines) lines = {0};
    g_auto(qg_buf) text = QG_BUF(QG_MAX_INPUT_BYTES);
    for (;;) {
        char *line = NULL;
        size_t length = 0;
        QG_TRY(qg_lines_next(&line, &length, &lines, err));
        if (!line)
            break;
        if (strlen(line) != length)
            return qg_fail(err, QG_REFUSED, "bad_input", "line %zu holds a NUL byte; is it UTF-8 text?",
                           lines.number);
        if (lines.number > 1)
            qg_buf_putc(&text, '\n');
        qg_buf_add(&text, line, length);
        if (text.overflowed)
            return fail_too_long(err);
    }
    *out = qg_buf_steal(&text);
    return QG_OK;
}

qg_status qg_cli_text(char **out, const qg_cli *cli, qg_error *err)
{
    if (!cli->argument_count || g_str_equal(cli->arguments[0], "-"))
        return read_all(out, err);
    /* "$(cat file)" brings the file's byte-order mark along. */
    const char *text = cli->arguments[0];
    *out = g_strdup(g_str_has_prefix(text, "\xEF\xBB\xBF") ? text + 3 : text);
    return QG_OK;
}
