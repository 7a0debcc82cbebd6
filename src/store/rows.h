/*
 * Comparing results as the JSON text that we wrote, where a JSON library would round the numbers. Order does
 * not count, since SQL promises none without ORDER BY; repeats do.
 */
#pragma once

#include "base/buf.h"

typedef struct qg_span {
    const char *text;
    size_t length;
} qg_span;

/* The items of a JSON array, as an array of qg_span into its text. */
GArray *qg_json_items(qg_span array);

/* SHA-256 of the rows, sorted by bytes and each followed by a newline. In hex, for g_free. */
char *qg_rows_digest(const char *rows_json);

/* Appends two JSON arrays: the rows that only `before` has, and those that only `after` has. */
void qg_rows_diff(qg_buf *removed, qg_buf *added, const char *before_json, const char *after_json);
