/* What a policy is built from and looked up by. Private to this part. */
#pragma once

#include <jansson.h>

#include "base/arena.h"
#include "policy/policy.h"

/* A table or a type, among those that share its name. */
typedef struct qg_entry {
    const char *schema;
    size_t path_position;  /* QG_OFF_PATH if the search path lacks the schema */
    const qg_table *table; /* for a type, one that shows it in a column */
    const qg_type *type;
    struct qg_entry *next;
} qg_entry;

#define QG_OFF_PATH SIZE_MAX

/* Clients only look these tables up, so GLib's unseeded hash is no risk. */
typedef struct qg_policy_index {
    qg_arena arena;
    GHashTable *schemas; /* name to an index like `tables` */
    GHashTable *tables;  /* name to qg_entry, for those on the search path */
    GHashTable *types;
    GHashTable *functions; /* name to qg_routine */
    GHashTable *operators;
    GHashTable *row_calls;  /* a set of names */
    GRegex *tenant_pattern; /* NULL for the default */
    const char *tenant_pattern_text;
} qg_policy_index;

/* Lives while a policy is being built. */
typedef struct qg_builder {
    qg_policy *policy;
    qg_arena *arena;
    const json_t *snapshot;
    GHashTable *type_facts; /* oid to the snapshot's object */
    GHashTable *types;      /* oid to qg_type */
    GHashTable *nameable;   /* qg_type to its schema, for those that a query might name */
    GHashTable *tables;     /* oid to qg_table */
    qg_error *err;
} qg_builder;

static inline const char *qg_fact(const json_t *facts, const char *key)
{
    return json_string_value(json_object_get(facts, key));
}

static inline bool qg_fact_holds(const json_t *facts, const char *key)
{
    return json_is_true(json_object_get(facts, key));
}

static inline void *qg_oid_key(const json_t *oid)
{
    return GUINT_TO_POINTER(json_integer_value(oid));
}

/* catalog.c */
void qg_read_types(qg_builder *builder);
void qg_read_casts(qg_builder *builder);
void qg_read_routines(qg_builder *builder);
void qg_read_row_calls(qg_builder *builder);
qg_column *qg_read_columns(qg_builder *builder, const json_t *columns);
qg_entry *qg_add_entry(qg_builder *builder, GHashTable *index, const char *schema, const char *name);
/* Lets callers who see `table` name the type and its parts. */
void qg_expose_type(qg_builder *builder, const qg_type *type, const qg_table *table);

/* rules.c */
qg_status qg_read_rule(qg_builder *builder, qg_table *table, const qg_yaml *rule, const json_t *facts);
/* Finds the column that `node` names, hidden or not. `text` is the node's key or its value. */
qg_status qg_find_column(qg_column **out, const qg_table *table, const qg_yaml *node, const char *text,
                         qg_error *err);
/* The column with this number, hidden or not; NULL if there is none. */
qg_column *qg_column_numbered(const qg_table *table, const json_t *number);

/* Whether callers see this column of the table as it is stored. */
bool qg_column_is_plain(const qg_table *table, const qg_column *column);

/* inheritance.c */
/* Fails if a table of the policy that this one inherits from would show what its rule keeps back. */
qg_status qg_check_ancestors(const qg_builder *builder, const qg_table *table, const qg_yaml *rule,
                             const json_t *facts);

/* links.c */
void qg_read_foreign_keys(qg_builder *builder, qg_table *table, const json_t *facts);
qg_status qg_read_via(qg_builder *builder, qg_table *table, const qg_yaml *via, const json_t *facts);
qg_status qg_check_via_ends(const qg_table *table, const qg_yaml *rule, qg_error *err);
