/* What the verifier's files share. */
#pragma once

#include "gate/gate.h"
#include "gate/pg.h"

/* The CTEs of one WITH that a name can mean. */
typedef struct qg_cte_scope {
    const List *ctes;
    int visible;
    const struct qg_cte_scope *outer;
} qg_cte_scope;

/* The FROM items that an expression can see, the nearest first. */
typedef struct qg_from_scope {
    const Node *item;
    const qg_cte_scope *ctes; /* that the item sees */
    const struct qg_from_scope *outer;
} qg_from_scope;

typedef struct qg_verifier {
    const qg_gate *gate;
    const qg_caller *caller;
    const char *sql;
    qg_error *err;
    const qg_cte_scope *ctes;
    const qg_from_scope *from;
    bool has_function_range; /* so far */
    int depth;
} qg_verifier;

/* NULL if the name means no CTE. */
const CommonTableExpr *qg_cte_named(const qg_cte_scope *scope, const char *name);

/* Whether the server is sure not to run x.f, or (x).f, as the call f(x). */
bool qg_column_is_no_call(const qg_verifier *v, const ColumnRef *reference);
bool qg_fields_are_no_calls(const qg_verifier *v, const A_Indirection *indirection);

/* Whether `condition` has, among its conjuncts, every part of the table's rule for this caller. */
bool qg_has_predicate(const qg_verifier *v, const qg_table *table, const RangeVar *name,
                      const Node *condition);
