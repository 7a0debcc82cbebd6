/*
 * Connections to one PostgreSQL database, made on demand and shared between threads. Every call is one
 * transaction with a time limit and a budget of received bytes.
 */
#pragma once

#include "base/config.h"
#include "db/result.h"

typedef struct qg_pool qg_pool;

/* The pool that the `database` section describes. It keeps nothing of `config`, and does not connect yet. */
qg_status qg_pool_open(qg_pool **out, const qg_config *config, qg_error *err);
/* A pool for any libpq connection string, with the section's defaults. */
qg_status qg_pool_open_url(qg_pool **out, const char *url, qg_error *err);
void qg_pool_free(qg_pool *pool);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_pool, qg_pool_free)

/* database.time_zone */
const char *qg_pool_time_zone(const qg_pool *pool);
/* database.max_result_bytes */
size_t qg_pool_max_result_bytes(const qg_pool *pool);

/* One statement of our own or the operator's, never a caller's or a model's. */
typedef struct qg_statement {
    const char *sql;
    const char *const *parameters; /* text; NULL is SQL's null */
    int parameter_count;
} qg_statement;

/*
 * Runs a statement in a read-only transaction. `out` may be NULL. A failure is QG_UNAVAILABLE, with the
 * code "database_unavailable" if the server is out of reach and "database_error" if it rejected the
 * statement. An unknown database.time_zone is QG_INVALID.
 */
qg_status qg_pool_query(qg_result **out, qg_pool *pool, const qg_statement *statement, qg_error *err);

/* The same for statements that are committed together, in one round trip. Gives the last one's rows. */
qg_status qg_pool_write(qg_result **out, qg_pool *pool, const qg_statement *statements, size_t count,
                        qg_error *err);

/* qg_pool_query for a statement that reads the catalog, and so may outlast database.timeout_ms. */
qg_status qg_pool_read_catalog(qg_result **out, qg_pool *pool, const qg_statement *statement, qg_error *err);
