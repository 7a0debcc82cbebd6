/* One client's socket. It belongs to one thread at a time. */
#pragma once

#include <stdatomic.h>

#include "server/request.h"

typedef enum {
    QG_READING,
    QG_HANDLING,
    QG_WRITING,  /* the response is whole, and the client has yet to take some of it */
    QG_LINGERING /* reading only to discard, since closing on unread input would destroy the response */
} qg_phase;

typedef struct qg_connection {
    int fd;
    qg_phase phase;
    qg_http_request request;
    qg_buf unread; /* what came after the request */
    qg_buf output;
    size_t sent;    /* of the output */
    bool is_broken; /* the client has left, or has stopped reading */
    void *exchange; /* the handler's own */

    /* For the listener, whose sweep reads these from another thread. */
    GList link;
    _Atomic int64_t deadline_us; /* 0 for none */
    atomic_bool is_idle;
} qg_connection;

qg_connection *qg_connection_new(int fd);
void qg_connection_free(qg_connection *connection);

/* None of these waits. */

/* Adds what has arrived to the request, and returns true once that is complete. */
bool qg_connection_read(qg_connection *connection);
/* Reads, and keeps nothing. */
void qg_connection_discard(qg_connection *connection);
/* Returns true once there is no more to send, or nobody to send it to. */
bool qg_connection_flush(qg_connection *connection);
/* Looks at the socket, and sets is_broken if the client has closed it. */
void qg_connection_probe(qg_connection *connection);

/* When a client that keeps a fair pace will have taken the output. */
int64_t qg_connection_write_deadline(const qg_connection *connection, int timeout_ms);

/* Back-pressure: waits until the client has taken the output, is too slow, or `give_up` is set. */
void qg_connection_send(qg_connection *connection, int timeout_ms, const atomic_bool *give_up);
