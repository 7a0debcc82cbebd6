/* The earlier questions that a follow-up continues, read from the caller's own audit records. */
#pragma once

#include "ask/knowledge.h"
#include "base/arena.h"
#include "store/audit.h"

enum { QG_MAX_TURNS = 3 };

typedef struct qg_history {
    qg_audit_turn turns[QG_MAX_TURNS]; /* newest first; questions and SQL, never rows */
    size_t count;
} qg_history;

/*
 * `follows` may be NULL. QG_REFUSED, "unknown_follows", unless it names an answer that this caller was given
 * and whose query they may still run.
 */
qg_status qg_history_read(qg_history *out, qg_store *store, const qg_view *view, const char *follows,
                          qg_error *err);
/* The turns' queries, each after a space. */
const char *qg_history_sql(qg_arena *text, const qg_history *history);
void qg_history_clear(qg_history *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_history, qg_history_clear)
