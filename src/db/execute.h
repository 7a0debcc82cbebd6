/* The only way that a caller's or a model's SQL reaches the database. */
#pragma once

#include "db/pool.h"
#include "gate/gate.h"

typedef struct qg_execution {
    const qg_gate *gate;
    const qg_caller *caller;
    const char *scoped_sql;
    const qg_observer *observer; /* or NULL */
    /* If set, receives each QG_REFUSED in words that hold no row data, and so may be shown to a model. */
    qg_error *for_model;
} qg_execution;

/*
 * Verifies the text again, then runs it read-only and keeps at most max_rows rows.
 * QG_REFUSED if the query is at fault: the verifier's code, "query_failed", "timeout", "result_too_large",
 * "row_security" or "permission_denied". QG_INVALID for an unknown time zone or setting. QG_UNAVAILABLE if
 * the database is at fault. QG_CANCELLED once the observer says so.
 */
qg_status qg_execute(qg_result **out, qg_pool *pool, const qg_execution *execution, qg_error *err);

/* Whether database.settings lets the tables' own row-level security apply. */
bool qg_settings_allow_row_security(const qg_pool *pool);
/* Whether database.settings passes on a tenant, user or groups that this caller does not have. */
bool qg_settings_lack_caller(const qg_pool *pool, const qg_caller *caller);
