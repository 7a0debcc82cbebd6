/* One HTTP/1.1 request, put together from the bytes as they come. */
#pragma once

#include <http_parser.h>

#include "base/buf.h"

enum { QG_MAX_HEAD_BYTES = 32 * 1024 };

typedef struct qg_http_request {
    http_parser parser; /* has the method and the version */
    qg_buf head;        /* the target, then each header's name and value, all terminated */
    qg_buf body;
    bool is_in_name;
    bool has_head;
    bool wants_continue; /* the client waits for "100 Continue" before it sends the body */

    /* Set once there is something to answer. */
    bool is_complete;
    int fault; /* 400, 413 or 431 if it could not be read, and then nothing more can be; else 0 */
    bool keeps_alive;
    char *path;  /* or NULL */
    char *query; /* or NULL */
} qg_http_request;

void qg_http_request_init(qg_http_request *request);
void qg_http_request_clear(qg_http_request *request);

/* Returns how many bytes it took. Any that are left belong to the next request. */
size_t qg_http_request_feed(qg_http_request *request, const char *bytes, size_t length);

/* NULL if it is absent. A header that is sent twice reads as empty, so that neither value counts. */
const char *qg_http_header(const qg_http_request *request, const char *name);
