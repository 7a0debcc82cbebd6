/* What the database held when the snapshot was taken, as far as the policy names it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { QG_FIRST_USER_OID = 16384 };

/* Types of one family compare with each other by built-in operators. */
typedef enum {
    QG_FAMILY_OTHER,
    QG_FAMILY_BOOLEAN,
    QG_FAMILY_INTEGER,
    QG_FAMILY_NUMERIC,
    QG_FAMILY_FLOAT,
    QG_FAMILY_TEXT,
    QG_FAMILY_UUID,
    QG_FAMILY_MOMENT, /* date, timestamp and timestamptz */
    QG_FAMILY_ALONE,  /* others that compare without fail, each only with itself */
    QG_FAMILY_ENUM,
    QG_FAMILY_JSONB,
    QG_FAMILY_TSVECTOR,
    QG_FAMILY_ARRAY,
    QG_FAMILY_ROW
} qg_family;

/* A domain has its own name, and its base type's other facts. */
typedef struct qg_type {
    uint32_t oid; /* 0 if only the family is known */
    qg_family family;
    const char *schema; /* NULL for those of qg_builtin_type */
    const char *name;
    const char *sql;
    bool is_ungroupable;           /* it has no equality, like json */
    const struct qg_type *base;    /* of a domain */
    const struct qg_type *element; /* of an array */
    const char *const *labels;     /* of an enum */
    size_t label_count;
    const struct qg_column *fields; /* of a row */
    size_t field_count;
} qg_type;

typedef struct qg_column {
    const char *name;
    const char *sql;           /* the name as SQL spells it */
    const char *type_name;     /* as SQL spells it, such as numeric(6,2) */
    const char *comment;       /* or NULL */
    const qg_type *type;       /* NULL if unknown */
    const char *mask;          /* an expression that stands in for the value, or NULL */
    const char *collation_sql; /* NULL if the type has no collation */
    uint32_t hash;             /* of the name */
    uint32_t collation;        /* 0 for the default */
    int number;                /* within its table, from 1 */
    bool is_computed;          /* reading it evaluates an expression, which might fail */
    bool is_key;               /* part of a primary key that is visible and unmasked as a whole */
    bool is_not_null;
    bool is_unique;
} qg_column;

/* The types that an argument accepts, as they are or by an implicit cast. */
typedef struct qg_parameter {
    uint32_t oid;
    const uint32_t *accepted; /* NULL for any */
    size_t accepted_count;
} qg_parameter;

enum { QG_KNOWN_PARAMETERS = 2 };

/* A function or operator that the policy lists, or that an unqualified name might reach. */
typedef struct qg_routine {
    const char *schema;
    bool is_on_path;
    bool is_listed;         /* its function stands in policy.functions */
    bool is_from_extension; /* and not volatile */
    bool is_aggregate;
    bool is_volatile;
    bool may_be_distance; /* once inlined, for a nearest-neighbour index */
    bool is_polymorphic;  /* in its result */
    bool is_composite;    /* its result is of a composite type, or a domain over one */
    bool returns_rows;    /* or anything else that may unnest into several columns */
    size_t min_arguments;
    size_t max_arguments;
    qg_parameter parameters[QG_KNOWN_PARAMETERS];
    const qg_column *outputs; /* of a function that returns rows or names its result */
    size_t output_count;
    const struct qg_routine *next; /* of the same name, in search path order */
} qg_routine;

/* The built-in types that a query may name, by their catalog name. NULL for any other. */
const qg_type *qg_builtin_type(const char *name);
extern const qg_type qg_type_bool, qg_type_int4, qg_type_int8, qg_type_numeric, qg_type_text;
int64_t qg_largest_integer(const qg_type *integer);

static inline uint32_t qg_name_hash(const char *name)
{
    uint32_t hash = 2166136261U;
    for (; *name; name++)
        hash = (hash ^ (unsigned char)*name) * 16777619U;
    return hash;
}
