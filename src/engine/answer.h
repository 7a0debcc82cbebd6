/* An answer as the pipelines build it. It owns every pointer in it; strings are GLib's. */
#pragma once

#include "db/result.h"
#include "querygate/querygate.h"

struct qg_answer {
    char id[40];      /* of its audit record, or empty */
    qg_error refusal; /* its status is QG_REFUSED if the request was blocked, else QG_OK */

    /* Of run and ask. */
    char *sql; /* as last written */
    char *scoped_sql;
    int attempts;
    bool has_confidence;
    int confidence; /* of a local model in its query, in percent */
    bool no_access;
    qg_result *result;
    char *columns_json; /* written once, for both the audit and the reader */
    char *rows_json;

    /* Of rewrite and search: if set, qg_answer_json returns this text in place of the fields above. */
    char *json;
    qg_error model_failure; /* one that the request survived: for the operator, not the caller */
};

/* Zeroed. */
qg_answer *qg_answer_new(void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_answer, qg_answer_free)

/* qg_answer_json, appended to a buffer. */
void qg_answer_write(qg_buf *out, const qg_answer *answer, bool with_scoped_sql);

/* Appends "code":…,"message":… and, where there are any, "hint" and "position". No braces. */
void qg_error_write_members(qg_buf *out, const qg_error *error);
/* Appends check's object: {"ok":true,…} for `scoped`, or if that is NULL {"ok":false,…} for `refusal`. */
void qg_check_write(qg_buf *out, const qg_scoped *scoped, const qg_error *refusal, bool with_scoped_sql);
