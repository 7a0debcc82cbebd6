/* What exists and who may see it: the `policy` section, bound to a snapshot of the catalog. */
#pragma once

#include "base/config.h"
#include "policy/catalog.h"

/* A link between two tables of the policy. */
typedef struct qg_foreign_key {
    const struct qg_table *target; /* may be closed to a given caller */
    const qg_column **columns;
    const qg_column **target_columns;
    size_t column_count;
} qg_foreign_key;

typedef struct qg_table {
    const char *schema;
    const char *name;
    const char *sql;        /* schema and name, as SQL spells them */
    const char *short_sql;  /* without the schema, where the search path finds this table first */
    const char *comment;    /* or NULL */
    const char *definition; /* of a view that reads only stored columns of tables, else NULL */
    bool is_view;
    bool has_heirs; /* by INHERITS, across which no key is unique */
    bool has_row_security;

    qg_column *columns; /* those that exist for callers, in the table's order */
    size_t column_count;
    qg_column *hidden_columns;
    size_t hidden_count;
    qg_foreign_key *foreign_keys; /* those over visible and unmasked columns */
    size_t foreign_key_count;

    /* The rule. A row is visible if it meets every part that is set; these columns may be hidden. */
    const qg_column *tenant_column;
    const qg_column *group_column;
    const qg_column *owner_column;
    const char *filter;
    const struct qg_table *parent; /* through `via` */
    const qg_column *via_column;
    const qg_column *parent_column;
    qg_foreign_key via_key;    /* those two, then the rest of their foreign key where they need it */
    const char *const *groups; /* if any, the table exists for these alone */
    size_t group_count;
} qg_table;

typedef struct qg_policy {
    int max_rows;
    bool refuses_missing_limit;
    qg_table *tables; /* in the file's order */
    size_t table_count;
    const char *digest; /* hex; changes whenever the rules or the visible columns do */
    const char *database;
    bool builtins_come_first; /* on the search path */
    unsigned recast_families; /* a bit for each qg_family that the database's own implicit casts convert */
    bool has_volatile_cast;
    struct qg_policy_index *index;
} qg_policy;

/* Binds the `policy` section to the JSON that snapshot.h's query returned. Keeps neither. */
qg_status qg_policy_new(qg_policy **out, const qg_config *config, const char *snapshot, qg_error *err);
void qg_policy_free(qg_policy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_policy, qg_policy_free)

/* Whether the rule can hide rows. */
static inline bool qg_table_is_scoped(const qg_table *table)
{
    return table->tenant_column || table->group_column || table->owner_column || table->filter ||
           table->parent;
}

/* Whether the table exists for this caller. Here and below, a NULL caller stands for the policy's author. */
bool qg_table_is_open(const qg_table *table, const qg_caller *caller);

/* The table that a name means to this caller, or NULL. With no schema it follows the search path. */
const qg_table *qg_policy_find(const qg_policy *policy, const qg_caller *caller, const char *schema,
                               const char *name);

/* QG_INVALID unless the caller's text is UTF-8 and a tenant, if given, matches tenant_id_pattern. */
qg_status qg_policy_check_caller(const qg_policy *policy, const qg_caller *caller, qg_error *err);

/* A type of the user's own, provided that a column that this caller sees has it. Otherwise NULL. */
const qg_type *qg_policy_find_type(const qg_policy *policy, const qg_caller *caller, const char *schema,
                                   const char *name);

/* The first routine of this name, or NULL. */
const qg_routine *qg_policy_functions(const qg_policy *policy, const char *name);
const qg_routine *qg_policy_operators(const qg_policy *policy, const char *name);

/* Whether the server could run x.name as name(x) on a row x that has no such column. */
bool qg_policy_is_row_call(const qg_policy *policy, const char *name);
