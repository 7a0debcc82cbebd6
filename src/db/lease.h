/* The pool's inside, for this folder alone. */
#pragma once

#include "db/connection.h"
#include "db/pool.h"
#include "db/settings.h"

struct qg_pool {
    qg_db_settings settings;

    GMutex lock;
    GQueue waiters;     /* the earliest first */
    GPtrArray *idle;    /* the last is the warmest */
    GPtrArray *holders; /* for each lease, its tenant or NULL */

    GMutex types_lock;
    GHashTable *types; /* from an oid to a qg_result_column with no name */
};

/*
 * Waits for a connection for as long as a statement may run. `tenant` is kept until release. It is NULL for
 * work of our own, which no share limits.
 */
qg_status qg_pool_acquire(qg_connection **out, qg_pool *pool, const char *tenant, const qg_observer *observer,
                          qg_error *err);
/* Keeps the connection only if it is certainly idle and clean. */
void qg_pool_release(qg_pool *pool, qg_connection *connection, const char *tenant);
