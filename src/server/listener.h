/* The listening socket. */
#pragma once

#include "base/error.h"
#include "server/workers.h"

typedef struct qg_listener {
    int fd; /* -1 once closed */
    int max_connections;
    char url[128];
} qg_listener;

/* `address` is HOST:PORT, and port 0 takes any that is free. */
qg_status qg_listener_open(qg_listener *out, const char *address, int max_connections, qg_error *err);
void qg_listener_close(qg_listener *listener);

/* Hands the connections that are waiting to the workers. Returns how many it turned away for lack of room. */
int qg_listener_accept(const qg_listener *listener, qg_workers *workers);
