/* Whether an answer's rows say what the gold query's do. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct qg_cells {
    const char *const *values; /* row after row; NULL for SQL's null */
    const bool *is_number;     /* for each column */
    size_t column_count;
    size_t row_count;
} qg_cells;

/*
 * True if some of the answer's columns, in some order, hold the gold rows, each as many times. Names do not
 * count, nor does the order of rows unless `is_ordered`. Numbers agree to four decimals, or to four digits
 * below 1, and a date equals its midnight.
 */
bool qg_same_result(const qg_cells *gold, const qg_cells *answer, bool is_ordered);
