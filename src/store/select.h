/* The records that match a filter, as stored: for the operator, and for the views built on top. */
#pragma once

#include "store/audit.h"
#include "store/entry.h"
#include "store/link.h"

typedef struct qg_audit_query {
    qg_audit_filter filter;
    const char *id;  /* this record alone */
    int limit;       /* the newest so many, newest first; 0 for all, oldest first */
    bool is_summary; /* the other fields are NULL */
} qg_audit_query;

/* Visits each record's entry, holding few in memory at a time. */
qg_status qg_audit_select(qg_store *store, const qg_audit_query *query, const qg_row_visitor *visitor,
                          qg_error *err);

/* Visits one record's entry. QG_REFUSED, "not_found", unless it exists and matches the filter. */
qg_status qg_audit_select_one(qg_store *store, qg_audit_filter filter, const char *id,
                              const qg_row_visitor *visitor, qg_error *err);
qg_status qg_audit_not_found(qg_error *err);

/* Deletes in short transactions, so that a running server keeps answering. Counts even if it fails. */
qg_status qg_audit_delete(size_t *deleted, qg_store *store, const qg_audit_filter *filter, qg_error *err);
