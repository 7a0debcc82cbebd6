/* The HTTP service. */
#pragma once

#include "querygate/querygate.h"

/*
 * Serves until SIGTERM or SIGINT, then finishes the requests in hand. SIGHUP reloads the policy. Call it
 * before the process has other threads. `listen` replaces server.listen unless it is NULL.
 */
qg_status qg_serve(qg_engine *engine, const char *listen, qg_error *err);
