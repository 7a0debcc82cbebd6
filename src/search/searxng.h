/* One query to a SearXNG server's JSON API. */
#pragma once

#include <jansson.h>

#include "base/error.h"

typedef struct qg_searxng {
    const char *url;
    int timeout_ms; /* for a query, with all its retries */
} qg_searxng;

/* Gives the reply, an object with an array of "results". Backs off and tries again after a 429. */
qg_status qg_searxng_query(json_t **out, const qg_searxng *server, const char *query,
                           const qg_observer *observer, qg_error *err);
