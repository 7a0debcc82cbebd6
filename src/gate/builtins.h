/* The built-in functions and operators that a query may use. */
#pragma once

#include "base/nearest.h"

typedef enum qg_builtin_kind {
    QG_SCALAR,
    QG_COMPOUND, /* a scalar that takes or gives arrays or rows, which the planner may not evaluate early */
    QG_TSVECTOR, /* a scalar that gives a tsvector, which unnests into rows */
    QG_VOLATILE,
    QG_AGGREGATE, /* or a window function */
    QG_SET
} qg_builtin_kind;

typedef struct qg_builtin {
    qg_builtin_kind kind;
    const char *names;          /* separated by spaces */
    const char *const *outputs; /* the names of its columns, if it has any of its own */
    bool is_recent; /* PostgreSQL 14 lacks it, so the bare name might be the user's own function */
} qg_builtin;

/* NULL if there is no such function, or it is not allowed. */
const qg_builtin *qg_builtin_function(const char *name);
void qg_offer_builtin_functions(qg_nearest *nearest);

bool qg_is_builtin_operator(const char *name);
