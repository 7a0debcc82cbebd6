/* The rows that a statement returned, as UTF-8 text. A result outlives its pool. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* How a value appears in JSON. */
typedef enum { QG_VALUE_TEXT, QG_VALUE_NUMBER, QG_VALUE_BOOLEAN, QG_VALUE_JSON } qg_value_kind;

/* Only qg_execute looks types up: other results have only the names. */
typedef struct qg_result_column {
    const char *name;
    char *type;           /* as SQL spells it, such as "bigint" */
    qg_value_kind kind;   /* of the value, or of an array's elements */
    char array_delimiter; /* 0 unless it is an array */
} qg_result_column;

typedef struct qg_result {
    qg_result_column *columns;
    size_t column_count;
    size_t row_count;
    bool truncated; /* there were more than max_rows rows */
    struct pg_result *rows;
} qg_result;

/* Borrowed and terminated; NULL for SQL's null. */
const char *qg_result_value(const qg_result *result, size_t row, size_t column);
/* For a boolean. Null is not true. */
bool qg_result_is_true(const qg_result *result, size_t row, size_t column);
/* How many rows an INSERT, UPDATE or DELETE touched. */
size_t qg_result_affected(const qg_result *result);
void qg_result_free(qg_result *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_result, qg_result_free)

/* Appends [{"name":…,"type":…},…]. */
void qg_result_columns_json(qg_buf *out, const qg_result *result);
/*
 * Appends [[…],…] on one line. Numbers keep every digit, NaN and the infinities are strings, json stays
 * JSON, and arrays nest.
 */
void qg_result_rows_json(qg_buf *out, const qg_result *result);

/* QG_REFUSED, "result_too_large". */
qg_status qg_fail_too_large(qg_error *err, size_t max_bytes);
