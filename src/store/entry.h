/* A record as it is stored: one text, or NULL, for each field. */
#pragma once

#include "base/arena.h"
#include "store/record.h"

typedef enum {
    QG_FIELD_ID,
    QG_FIELD_TIME,
    QG_FIELD_KIND,
    QG_FIELD_STATUS,
    QG_FIELD_CODE,
    QG_FIELD_MESSAGE,
    QG_FIELD_REQUEST_ID,
    QG_FIELD_TENANT, /* this and the user are empty if the caller had none */
    QG_FIELD_USER,
    QG_FIELD_GROUPS,
    QG_FIELD_TIME_ZONE,
    QG_FIELD_QUESTION,
    QG_FIELD_FOLLOWS,
    QG_FIELD_MODEL,
    QG_FIELD_ATTEMPTS,
    QG_FIELD_SQL,
    QG_FIELD_SCOPED_SQL,
    QG_FIELD_POLICY_DIGEST,
    QG_FIELD_DETAILS,
    QG_FIELD_MODEL_US,
    QG_FIELD_DATABASE_US,
    QG_FIELD_TOTAL_US,
    QG_FIELD_ROW_COUNT,
    QG_FIELD_TRUNCATED,
    QG_FIELD_NO_ACCESS,
    QG_FIELD_ROWS_DIGEST,
    QG_FIELD_COLUMNS,
    QG_FIELD_ROWS,
    QG_FIELD_RESULT,
    QG_FIELD_COUNT
} qg_field_id;

typedef enum { QG_STORED_TEXT, QG_STORED_JSON, QG_STORED_INTEGER, QG_STORED_FLAG } qg_stored_type;

typedef struct qg_field {
    const char *name; /* in JSON and CSV */
    const char *column;
    qg_stored_type type;
    bool is_summary; /* a list shows it */
    bool holds_data; /* it may hold or quote the user's rows */
} qg_field;

extern const qg_field qg_fields[QG_FIELD_COUNT];

/* `entry` borrows from `record` and `arena`. */
void qg_entry_encode(const char *entry[QG_FIELD_COUNT], qg_arena *arena, const qg_record *record,
                     bool keeps_rows);

/* A caller's groups as they are stored: a sorted JSON array, so that equal sets are equal text. */
const char *qg_entry_groups(qg_arena *arena, const qg_caller *caller);

/* Which fields to write as JSON. Zeroed, all of them. */
typedef struct qg_entry_view {
    bool is_summary;
    bool hides_scoped_sql;
    bool hides_data;
} qg_entry_view;

void qg_entry_json(qg_buf *out, const char *const *entry, qg_entry_view view);
