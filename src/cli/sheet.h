/* A grid that is filled a cell at a time, and owns its text. */
#pragma once

#include "base/arena.h"
#include "cli/output.h"

typedef struct qg_sheet {
    GPtrArray *cells; /* the column names, then row after row */
    qg_arena arena;
} qg_sheet;

/* Copies `text`, which may be NULL. */
void qg_sheet_add(qg_sheet *sheet, const char *text);
/* Adds NULL-terminated column names. */
void qg_sheet_add_names(qg_sheet *sheet, const char *const *names);
void qg_sheet_print(const qg_sheet *sheet, size_t column_count, qg_format format);
void qg_sheet_clear(qg_sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_sheet, qg_sheet_clear)

/* Prints a result's JSON as a table, with every digit that it holds. */
void qg_print_json_rows(const char *columns_json, const char *rows_json);
