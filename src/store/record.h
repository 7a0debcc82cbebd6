/* What the audit keeps of one request. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "querygate/types.h"

/* A UUID of version 7 and its terminator. Ids sort by the time at which they were made. */
enum { QG_ID_SIZE = 37 };
void qg_id_new(char id[QG_ID_SIZE]);

/* One reply of the model. */
typedef struct qg_record_attempt {
    const char *text;
    const char *code; /* of its violation; NULL if it was accepted */
    const char *message;
} qg_record_attempt;

/* Borrows all its text. Only id, kind and status are required; bytes that are not UTF-8 are replaced. */
typedef struct qg_record {
    const char *id;     /* from qg_id_new; it also gives the record's time */
    const char *kind;   /* "run", "ask" or "search" */
    const char *status; /* "answered", "blocked", "failed", "cancelled" or "streaming" */
    const char *code;   /* unless answered */
    const char *message;
    const char *request_id; /* the HTTP request's, to match it with the log */
    qg_caller caller;

    const char *question;
    const char *follows;
    const char *model;
    const qg_record_attempt *attempts;
    size_t attempt_count;

    const char *sql;           /* as written */
    const char *scoped_sql;    /* as executed */
    const char *policy_digest; /* qg_policy.digest */

    const char *columns_json; /* [{"name": …, "type": …}] */
    const char *rows_json;    /* [[…]], as the answer gave them */
    size_t row_count;
    bool truncated;
    bool no_access;

    /* JSON objects for what a kind adds, such as a search's queries. */
    const char *details_json;
    /* The same for what came from the user's data, such as sources and a cited answer: treated as rows are.
     */
    const char *result_json;

    int64_t model_us;
    int64_t database_us;
    int64_t total_us;
} qg_record;
