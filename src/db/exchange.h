/* One round trip: statements go out together by the extended protocol, and their replies come back. */
#pragma once

#include "db/connection.h"
#include "db/pool.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PGresult, PQclear)

typedef struct qg_exchange {
    const qg_statement *statements;
    size_t count;
    size_t wanted;       /* the statement whose rows to keep */
    int64_t deadline_us; /* on the monotonic clock */
    size_t max_bytes;
    const qg_observer *observer;
} qg_exchange;

/* The wanted rows, or else the error of the first statement that failed. */
typedef struct qg_exchange_reply {
    PGresult *result; /* for PQclear */
    size_t index;     /* of its statement */
    bool is_error;
} qg_exchange_reply;

/*
 * QG_OK if the server answered, even with an error. Otherwise the statement has been cancelled and, if it was
 * sent, the connection is spent: QG_CANCELLED, QG_UNAVAILABLE, or QG_REFUSED for a reply beyond `max_bytes`.
 */
qg_status qg_exchange_run(qg_exchange_reply *out, qg_connection *connection, const qg_exchange *exchange,
                          qg_error *err);
