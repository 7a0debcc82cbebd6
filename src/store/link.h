/*
 * Pooled connections to SQLite or PostgreSQL, behind the little that both do alike. Statements number their
 * parameters $1, $2…, and every parameter and value is text or NULL.
 */
#pragma once

#include "db/pool.h"

#define QG_STATEMENT(text, ...)                                 \
    ((qg_statement){(text), (const char *const[]){__VA_ARGS__}, \
                    (int)(sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *))})

/* `values` last until it returns. */
typedef struct qg_row_visitor {
    void (*visit)(void *data, const char *const *values);
    void *data;
} qg_row_visitor;

typedef enum { QG_LINK_READ, QG_LINK_WRITE } qg_link_mode;

/* The longest wait for a lock or a free connection. */
enum { QG_LINK_TIMEOUT_MS = 5000 };

/* A kind of database. A connection that has failed is closed, never used again. */
typedef struct qg_driver {
    qg_status (*connect)(void **out, const char *target, qg_error *err);
    void (*close)(void *connection);
    /* False if it was lost while idle. May be NULL. */
    bool (*is_sound)(void *connection);
    /* One transaction: a single read, or writes that are durable when this returns. */
    qg_status (*run)(void *connection, qg_link_mode mode, const qg_statement *statements, size_t count,
                     const qg_row_visitor *visitor, qg_error *err);
    /* Leaves as little of deleted rows on disk as it can. May be NULL. */
    qg_status (*scrub)(void *connection, qg_error *err);

    bool buffers_rows;       /* so a long read must go by pages */
    const char *lock_schema; /* keeps other writers of the schema out until the transaction ends */
    const char *count_format_tables;
    const char *id_type; /* text that sorts by bytes */
} qg_driver;

extern const qg_driver qg_sqlite_driver;
extern const qg_driver qg_postgres_driver;

/* A libpq string without its secrets, for g_free. */
char *qg_postgres_describe(const char *url);

typedef struct qg_links qg_links;

/* Runs on each new connection before its first use. */
typedef qg_status (*qg_link_setup)(const qg_driver *driver, void *connection, qg_error *err);

/* Connects on demand, up to `limit` times at once. `setup` may be NULL. */
qg_links *qg_links_new(const qg_driver *driver, const char *target, int limit, qg_link_setup setup);
void qg_links_free(qg_links *links);
/* Closes every connection, once work in progress is done. They open again on demand. */
void qg_links_disconnect(qg_links *links);

/* The driver's calls, on a pooled connection. `visitor` may be NULL. */
qg_status qg_links_run(qg_links *links, qg_link_mode mode, const qg_statement *statements, size_t count,
                       const qg_row_visitor *visitor, qg_error *err);
qg_status qg_links_scrub(qg_links *links, qg_error *err);

/* A failure whose message is the bare cause; the owner of the links says what it was doing. */
#define QG_LINK_FAIL(err, ...) qg_fail((err), QG_UNAVAILABLE, "unavailable", __VA_ARGS__)
