/* The gate: SQL in, SQL scoped to a caller or a refusal out. It needs no model and no server. */
#pragma once

#include "querygate/types.h"

/* A policy bound to a snapshot of the catalog. It never changes, so any number of threads may share it. */
typedef struct qg_gate qg_gate;

/* A query that passed the gate. */
typedef struct qg_scoped qg_scoped;

/* Reads a configuration file and connects to its database once, for the catalog. */
QG_API qg_status qg_gate_open(qg_gate **out, const char *config_path, qg_error *err);
QG_API void qg_gate_free(qg_gate *gate);

/*
 * Judges `length` bytes of UTF-8 and scopes them to `caller`, with no I/O.
 * Returns QG_REFUSED for a query that may not run, and QG_INVALID for a malformed caller.
 */
QG_API qg_status qg_gate_check(qg_scoped **out, const qg_gate *gate, const qg_caller *caller, const char *sql,
                               size_t length, qg_error *err);

/* Runnable as it stands, and returns at most max_rows + 1 rows. Borrowed from `scoped`. */
QG_API const char *qg_scoped_sql(const qg_scoped *scoped);
/* True if the query reads a table whose rule needs a tenant, user or group that the caller lacks. */
QG_API bool qg_scoped_no_access(const qg_scoped *scoped);
QG_API void qg_scoped_free(qg_scoped *scoped);
