/*
 * A small HTTP client for any thread. Connections are kept for reuse, and redirects are not followed.
 * libcurl is loaded by the first request, since loading it takes longer than a whole `check`.
 */
#pragma once

#include "base/buf.h"
#include "base/error.h"

typedef struct qg_fetch {
    const char *url;            /* http or https */
    const char *json;           /* the body to POST; NULL to GET */
    const char *const *headers; /* "Name: value", NULL-terminated; may be NULL */
    int timeout_ms;             /* for the whole exchange; required */
    const qg_observer *observer;
    /* If set, takes a 2xx body in pieces instead of `body`. Returning false hangs up, which is QG_OK. */
    bool (*on_body)(void *data, const char *bytes, size_t length);
    void *data;
    int *retry_after_s; /* if set, receives the Retry-After header in seconds, or 0 */
} qg_fetch;

/*
 * QG_OK for any HTTP status. `body` comes with its ceiling, as in QG_BUF(1 << 20). Fails with QG_CANCELLED,
 * or QG_UNAVAILABLE as http_unreachable, http_timeout or http_too_large. Messages name the host and port,
 * but never the URL's password or query.
 */
qg_status qg_http_fetch(int *http_status, qg_buf *body, const qg_fetch *fetch, qg_error *err);

/* Whether `url` is an absolute http or https URL with a host. It does not load libcurl. */
bool qg_http_is_url(const char *url);
