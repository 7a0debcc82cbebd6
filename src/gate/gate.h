/* The gate's side that only querygate's own parts use. */
#pragma once

#include "policy/policy.h"
#include "querygate/gate.h"

enum { QG_MAX_SQL_BYTES = 64 * 1024 };

/* Binds the `policy` section to the JSON that policy/snapshot.h's query returned. Keeps neither. */
qg_status qg_gate_new(qg_gate **out, const qg_config *config, const char *snapshot, qg_error *err);
/* Takes another reference, which qg_gate_free drops. */
qg_gate *qg_gate_ref(qg_gate *gate);
const qg_policy *qg_gate_policy(const qg_gate *gate);

/*
 * The executor's second opinion on final text. QG_REFUSED unless it is one bounded read in which every
 * table carries this caller's predicate.
 */
qg_status qg_gate_verify(const qg_gate *gate, const qg_caller *caller, const char *sql, qg_error *err);

/* The policy's tables that a query reads, once for each mention. */
const qg_table *const *qg_scoped_tables(const qg_scoped *scoped, size_t *count);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_gate, qg_gate_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_scoped, qg_scoped_free)
