/* One connection, in libpq's non-blocking pipeline mode. */
#pragma once

#include <libpq-fe.h>
#include <sys/types.h>

#include "base/error.h"

/* How often anything that waits on the database looks at its deadline and its observer. */
enum { QG_DB_TICK_MS = 50 };

bool qg_socket_is_readable(int socket, int timeout_ms);

typedef struct qg_connection {
    PGconn *pg;
    pid_t owner; /* the process that opened it */
    unsigned transactions;
    bool has_defaults; /* they are set for its whole session, so transactions need not repeat them */
    bool is_spent;     /* it may owe replies, or holds a large buffer: close it */
} qg_connection;

qg_status qg_connection_open(qg_connection **out, const char *url, qg_error *err);
void qg_connection_close(qg_connection *connection);

/*
 * False if the server has spoken out of turn, which it does to say goodbye. Also false after a fork, since
 * two processes on one socket could each read the other's rows.
 */
bool qg_connection_is_reusable(const qg_connection *connection);
/* Asks the server to stop the running statement, and marks the connection spent. */
void qg_connection_abandon(qg_connection *connection);
/* Fails with libpq's account of why the connection broke, and marks it spent. */
qg_status qg_connection_lost(qg_connection *connection, qg_error *err);
