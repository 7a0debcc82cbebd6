/* What the verifier's two files share. */
#pragma once

#include "gate/gate.h"
#include "gate/pg.h"

typedef struct qg_verifier {
    const qg_gate *gate;
    const qg_caller *caller;
    const char *sql;
    qg_error *err;
    const struct qg_cte_scope *ctes;
    int depth;
} qg_verifier;

/* Whether `condition` has, among its conjuncts, every part of the table's rule for this caller. */
bool qg_has_predicate(const qg_verifier *v, const qg_table *table, const RangeVar *name,
                      const Node *condition);
