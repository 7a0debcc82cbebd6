/* What the database held when the snapshot was taken, as far as the policy names it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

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
    uint32_t oid;
    qg_family family;
    const char *schema;
    const char *name;
    bool is_domain;
    bool is_groupable;
    const struct qg_type *element; /* of an array */
    const char *const *labels;     /* of an enum */
    size_t label_count;
    const struct qg_column *fields; /* of a row */
    size_t field_count;
} qg_type;

typedef struct qg_column {
    const char *name;
    const char *sql;       /* the name as SQL spells it */
    const char *type_name; /* as SQL spells it, such as numeric(6,2) */
    const char *comment;   /* or NULL */
    const qg_type *type;   /* NULL if unknown */
    const char *mask;      /* an expression that stands in for the value, or NULL */
    uint32_t hash;         /* of the name */
    uint32_t collation;    /* 0 for the default */
    bool is_computed;      /* reading it evaluates an expression, which might fail */
    bool is_key;           /* part of a primary key that is visible and unmasked as a whole */
    bool is_not_null;
} qg_column;
