/* Statements in one transaction and one round trip, under our settings, on a pooled connection. */
#pragma once

#include "db/exchange.h"

typedef struct qg_transaction {
    const qg_statement *statements;
    size_t count;
    bool writes;             /* else it is read-only, and rolled back so that it leaves nothing behind */
    bool reads_catalog;      /* which may take longer than a caller's query may */
    const qg_caller *caller; /* whose time zone and database.settings apply, or NULL */
    const qg_observer *observer;
} qg_transaction;

/*
 * QG_OK if the server answered: `*out`, for PQclear, is the last statement's rows or the first error.
 * QG_INVALID if it rejected a setting. Other statuses are qg_exchange_run's.
 */
qg_status qg_transact(PGresult **out, qg_pool *pool, const qg_transaction *transaction, qg_error *err);

/* The same for statements of our own, whose every failure is the database's. `out` may be NULL. */
qg_status qg_transact_own(qg_result **out, qg_pool *pool, const qg_transaction *transaction, qg_error *err);

/* Takes over `rows`. */
qg_result *qg_result_new(PGresult *rows);
