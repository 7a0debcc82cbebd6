/* The whole of querygate: questions and SQL in, scoped and audited answers out. */
#pragma once

#include "querygate/gate.h"

/*
 * A configuration in use. It opens the database, model and audit store when a call first needs them, and
 * tries again after a failure. Any number of threads may share it.
 */
typedef struct qg_engine qg_engine;

/* What a request led to: rows, search queries, or the reason that it was blocked. */
typedef struct qg_answer qg_answer;

/* Everything in it is borrowed for the length of the call. */
typedef struct qg_request {
    qg_caller caller;
    const char *text;            /* the question, or for qg_run and qg_check the SQL */
    const char *follows;         /* for qg_ask: the id of this caller's earlier answer, or NULL */
    const qg_observer *observer; /* or NULL */
    const char *id;              /* your own name for the request, kept in its audit record; or NULL */
} qg_request;

QG_API const char *qg_version(void);

/* A NULL path means $QUERYGATE_CONFIG, or else ./querygate.yaml. */
QG_API qg_status qg_engine_open(qg_engine **out, const char *config_path, qg_error *err);
/* Reads the policy and the catalog again. On failure the old ones stay in force. */
QG_API qg_status qg_engine_reload(qg_engine *engine, qg_error *err);
/* No call on the engine may be in progress. Its answers stay valid. */
QG_API void qg_engine_free(qg_engine *engine);

/* qg_gate_check with the engine's current policy. Nothing is executed or audited. */
QG_API qg_status qg_check(qg_scoped **out, qg_engine *engine, const qg_request *request, qg_error *err);

/*
 * The pipelines. A blocked request is an answer too: the call returns QG_OK, and qg_answer_refusal says why.
 * Any other status leaves `*out` NULL.
 */

/* Checks, executes and audits SQL. */
QG_API qg_status qg_run(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err);
/* Has the model write SQL for a question, and runs that. */
QG_API qg_status qg_ask(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err);
/* Turns a question into an intent and search queries. */
QG_API qg_status qg_rewrite(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err);
/* Rewrites, retrieves, and has the model answer with citations. */
QG_API qg_status qg_search(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err);

/* One line of JSON, for qg_free. The scoped SQL spells out the policy, so not every reader should see it. */
QG_API char *qg_answer_json(const qg_answer *answer, bool with_scoped_sql);
QG_API void qg_free(char *text);

/* What the functions below return is borrowed from the answer. */

/* NULL unless the request was blocked. */
QG_API const qg_error *qg_answer_refusal(const qg_answer *answer);
/* Names the audit record. Empty for a rewrite, which has none. */
QG_API const char *qg_answer_id(const qg_answer *answer);
QG_API bool qg_answer_truncated(const qg_answer *answer);
/* Both are 0 for an answer without a table. */
QG_API size_t qg_answer_column_count(const qg_answer *answer);
QG_API size_t qg_answer_row_count(const qg_answer *answer);
/* NULL if out of range. */
QG_API const char *qg_answer_column_name(const qg_answer *answer, size_t column);
/* As PostgreSQL prints it. NULL for SQL's null, or if out of range. */
QG_API const char *qg_answer_value(const qg_answer *answer, size_t row, size_t column);
QG_API void qg_answer_free(qg_answer *answer);
