/*
 * Feeds libpq while counting the bytes that it receives.
 *
 * libpq holds a whole row or error message before it shows any of it, and once it has seen a large message's
 * length, a single PQconsumeInput may read all of it. Only the first read of a reply is sure to be small, and
 * most replies need no other. For the rest we put a socket pair in place of libpq's socket and pass the bytes
 * through it ourselves. They pass unread, so TLS makes no difference.
 */
#pragma once

#include <libpq-fe.h>
#include <stdbool.h>
#include <stddef.h>

/* Start with `{.pg = pg}` once the whole request is sent. */
typedef struct qg_meter {
    PGconn *pg;
    size_t received; /* after the first read */
    bool has_read;
    bool is_relaying;
    int server; /* while relaying: the real socket */
    int inlet;  /* while relaying: our end of the pair */
} qg_meter;

/* Waits at most `timeout_ms` for input and gives it to libpq. False if the connection broke. */
bool qg_meter_feed(qg_meter *meter, int timeout_ms);
/* Gives libpq its own socket back. False if the connection is no longer fit for use. */
bool qg_meter_finish(qg_meter *meter);
