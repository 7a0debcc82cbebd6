#include <stdlib.h>

#include "db/transaction.h"

qg_result *qg_result_new(PGresult *rows)
{
    qg_result *result = g_new0(qg_result, 1);
    result->rows = rows;
    result->row_count = (size_t)PQntuples(rows);
    result->column_count = (size_t)PQnfields(rows);
    result->columns = g_new0(qg_result_column, result->column_count);
    for (size_t i = 0; i < result->column_count; i++)
        result->columns[i].name = PQfname(rows, (int)i);
    return result;
}

const char *qg_result_value(const qg_result *result, size_t row, size_t column)
{
    const char *value = PQgetvalue(result->rows, (int)row, (int)column);
    return value && (*value || !PQgetisnull(result->rows, (int)row, (int)column)) ? value : NULL;
}

bool qg_result_is_true(const qg_result *result, size_t row, size_t column)
{
    return g_strcmp0(qg_result_value(result, row, column), "t") == 0;
}

size_t qg_result_affected(const qg_result *result)
{
    return strtoul(PQcmdTuples(result->rows), NULL, 10);
}

void qg_result_free(qg_result *result)
{
    if (!result)
        return;
    for (size_t i = 0; i < result->column_count; i++)
        g_free(result->columns[i].type);
    g_free(result->columns);
    PQclear(result->rows);
    g_free(result);
}

qg_status qg_fail_too_large(qg_error *err, size_t max_bytes)
{
    g_autofree char *size = max_bytes % (1 << 20) ? g_strdup_printf("%zu bytes", max_bytes)
                                                  : g_strdup_printf("%zu MiB", max_bytes >> 20);
    qg_fail(err, QG_REFUSED, "result_too_large",
            "the result or its error message is larger than %s (database.max_result_bytes)", size);
    return qg_hint(err, "Select fewer rows or columns, or shorten long values with left().");
}
