/* The policy's own SQL, its filters and masks: bound once, and printed under whichever alias a query needs.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "gate/gate.h"

typedef struct qg_templates {
    const char *filter;
    const char **masks; /* for each visible column; NULL if the table has none */
    bool is_filter_risky;
} qg_templates;

struct qg_gate {
    gatomicrefcount references;
    qg_policy *policy;
    qg_templates *templates;      /* for each table */
    GHashTable *policy_functions; /* the names that the templates call */
    qg_arena arena;
};

static inline const qg_templates *qg_gate_templates(const qg_gate *gate, const qg_table *table)
{
    return &gate->templates[table - gate->policy->tables];
}

/* `rules` is policy.tables, for the lines of errors. Call it through qg_with_parser. */
qg_status qg_make_templates(qg_gate *gate, const qg_yaml *rules, qg_error *err);

void qg_render_template(qg_buf *out, const char *template, const char *alias);
