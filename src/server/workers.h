/*
 * The threads that serve connections. All wait on one epoll set, and the one that reads a request also
 * handles it and writes the response, so a request changes threads only if it has to wait its turn.
 */
#pragma once

#include "server/connection.h"

typedef struct qg_workers qg_workers;

/*
 * Puts the response to the connection's request in its output, and returns true. Or it returns false, and
 * then the connection is its own until qg_workers_resume, after which it is called again.
 */
typedef bool (*qg_handler)(void *data, qg_connection *connection);

qg_workers *qg_workers_start(int count, int client_timeout_ms, qg_handler handler, void *data);
/* There must be no connections left. */
void qg_workers_stop(qg_workers *workers);

/* Takes over a non-blocking socket. */
void qg_workers_adopt(qg_workers *workers, int fd);
void qg_workers_resume(qg_workers *workers, qg_connection *connection);
int qg_workers_connections(qg_workers *workers);

typedef enum { QG_CLOSE_LATE, QG_CLOSE_IDLE_TOO, QG_CLOSE_ALL_UNHANDLED } qg_closing;

/* Closes connections whose clients have run out of time. One that is with the handler is never closed. */
void qg_workers_sweep(qg_workers *workers, qg_closing closing);
