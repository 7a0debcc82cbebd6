/* Every table of a database, as `init` needs to know it. No row is read. */
#pragma once

#include "base/arena.h"
#include "db/pool.h"

/* As many as the policy allows. */
enum { QG_SURVEY_MAX_HOPS = 16 };

typedef struct qg_survey_column {
    struct qg_survey_table *table;
    const char *name;
    const char *sql;   /* the name as SQL spells it */
    const char *words; /* the name in lower_snake_case, for matching */
    char category;     /* of its type or, for an array, its elements: pg_type.typcategory */
    bool is_array;
    bool holds_ids; /* text, uuid, an integer or an enum */
    bool is_readable;
    bool is_not_null;
    bool is_key;                             /* the whole primary key */
    const struct qg_survey_column **sources; /* that it is generated from; ends in NULL */

    /* Of the shortest foreign key that it is in. */
    const struct qg_survey_column *target;
    const struct qg_survey_column **companions; /* the key's other columns; ends in NULL */
    bool has_rival_key;                         /* it is in another to the same table */
    bool cascades;
    bool compares_as_key; /* by types and collations under which it cannot match two parents */
} qg_survey_column;

typedef struct qg_survey_table {
    const char *sql;   /* schema and name, as SQL spells them */
    const char *words; /* the name alone */
    bool is_view;
    bool has_heirs;        /* by INHERITS, across which no key is unique */
    bool has_row_security; /* that applies to this role */
    qg_survey_column *columns;
    size_t column_count;

    /* Filled in by guess.h. */
    const qg_survey_column *tenant;
    const qg_survey_column *group;
    const qg_survey_column *via;
    const qg_survey_column *deleted;
    const char *doubt; /* why it stays commented out, or NULL */
} qg_survey_table;

typedef struct qg_survey {
    qg_arena arena;
    qg_survey_table *tables; /* by schema and name */
    size_t table_count;
    qg_survey_column *columns; /* table after table */
    size_t column_count;
    const char *tenant_column; /* its usual name, once guessed; NULL if there is none */
} qg_survey;

/* Start with `out` zeroed. */
qg_status qg_survey_read(qg_survey *out, qg_pool *pool, qg_error *err);
void qg_survey_clear(qg_survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_survey, qg_survey_clear)

/* "tenantId" and "Tenant ID" both become "tenant_id". */
const char *qg_words_of(qg_arena *arena, const char *name);
