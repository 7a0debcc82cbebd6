/* Printing for people and spreadsheets. Text from a database or a model is never trusted. */
#pragma once

#include <stdio.h>

#include "cli/cli.h"

/* Writes standard output a pipe's capacity at a time. Call it before printing anything. */
void qg_buffer_output(void);

/* Prints text with every control character but newline and tab spelled out, so it cannot drive a terminal. */
void qg_print_text(FILE *stream, const char *text);
/* Prints a line of JSON on standard output. */
void qg_print_json(const char *json);
/* Prints the message and hint on standard error. If `sql` is not NULL, points at the error's position in it.
 */
void qg_print_error(const qg_error *error, const char *sql);

/* Says on standard error that the caller lacks something that a rule needs. */
void qg_print_no_access(void);

typedef struct qg_grid {
    const char *const *names;
    const bool *is_number; /* for each column, or NULL for none */
    size_t column_count;
    const char *const *cells; /* row after row; NULL for no value */
    size_t row_count;
} qg_grid;

/* Prints aligned columns, or with QG_FORMAT_CSV a header and rows in which no cell is a formula. */
void qg_print_grid(const qg_grid *grid, qg_format format);
/* Prints one such CSV row. `line` is an empty buffer to work in, and `is_number` may be NULL. */
void qg_print_csv_row(qg_buf *line, const char *const *cells, const bool *is_number, size_t count);
/* Appends one such CSV cell. */
void qg_buf_csv(qg_buf *out, const char *text, bool is_number);

/*
 * Prints an answer of run or ask in the chosen format, with notes on truncation and access on standard error.
 * Returns QG_REFUSED, already reported, if it was blocked.
 */
qg_status qg_print_answer(const qg_cli *cli, const qg_answer *answer);
