/* Writing and reading the audit. */
#pragma once

#include "store/record.h"
#include "store/store.h"

/*
 * Returns once the record is durable. Threads that call at the same time share one commit, so throughput
 * grows with their number. On a failure the answer must not be released.
 */
qg_status qg_audit_append(qg_store *store, const qg_record *record, qg_error *err);

/*
 * Who is reading. They find only records of the same tenant and user (none, if they have no user), and
 * those come without rows if their groups or the policy have since changed. A NULL reader is the operator,
 * who sees everything.
 */
typedef struct qg_audit_reader {
    const qg_caller *caller;
    const char *policy_digest; /* today's */
    bool may_inspect;          /* else scoped_sql is left out */
} qg_audit_reader;

/* Zeroed, it matches every record. */
typedef struct qg_audit_filter {
    const char *tenant;
    const char *user;
    const char *groups; /* exactly these, as qg_entry_groups writes them */
    const char *kind;
    const char *status;
    int64_t since_ms;   /* since 1970; from this moment on */
    int64_t until_ms;   /* before this moment */
    const char *before; /* an id: only older records, for the next page */
    bool is_final;      /* leaves out the early record of a search that was streamed */
} qg_audit_filter;

/* Appends one record as a JSON object. QG_REFUSED, "not_found", if the reader has no such record. */
qg_status qg_audit_show(qg_buf *out, qg_store *store, const qg_audit_reader *reader, const char *id,
                        qg_error *err);

/*
 * Appends {"records": […], "next": id or null}, newest first. Each has id, time, kind, status, code,
 * tenant_id, user, question, sql and row_count. `filter` may be NULL. A reader's page ends early if it grows
 * large.
 */
qg_status qg_audit_list(qg_buf *out, qg_store *store, const qg_audit_reader *reader,
                        const qg_audit_filter *filter, int limit, qg_error *err);

/* What a follow-up question needs of an earlier record. Fields that the record lacks are NULL. */
typedef struct qg_audit_turn {
    char *question;
    char *sql; /* as written */
    char *follows;
} qg_audit_turn;

/*
 * Finds an answered ask or run of this very tenant and user, where a missing one matches a missing one, as
 * on the command line. QG_REFUSED, "not_found", for any other id.
 */
qg_status qg_audit_find_turn(qg_audit_turn *out, qg_store *store, const qg_caller *caller, const char *id,
                             qg_error *err);
void qg_audit_turn_clear(qg_audit_turn *turn);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_audit_turn, qg_audit_turn_clear)
