/* One request on its way through the server, and the ways to answer it. */
#pragma once

#include "mcp/message.h"
#include "server/service.h"

typedef struct qg_exchange qg_exchange;

/* A step responds, or names the next step, or fails; and a failure becomes a problem document. */
typedef qg_status (*qg_step)(qg_exchange *exchange, qg_error *err);

enum { QG_MAX_REQUEST_ID_BYTES = 64 };

struct qg_exchange {
    qg_service *service;
    qg_connection *connection;
    const qg_http_request *http;
    const struct qg_route *route; /* NULL if none matched */
    char id[QG_MAX_REQUEST_ID_BYTES + 1];
    int64_t started_us;

    qg_step step;
    qg_lane_kind lane; /* in which the step runs */
    const char *party; /* whose share of the lane it takes: once that is known, the tenant */
    qg_ticket ticket;
    bool has_waited; /* for a place in that lane; it got one if the ticket has a share */

    qg_form form;
    qg_identity *claimant; /* has a good credential, and becomes `identity` once it is authorized */
    qg_identity *identity;
    qg_remote remote;
    qg_observer observer;
    qg_mcp_message *mcp;

    qg_buf headers; /* lines to add to the response */
    int status;     /* for the log; a stream that ends in an error has that error's */
    qg_error failure;
    int rejection_status; /* if the failure has a status of its own */
    int retry_after_s;

    bool wants_stream;
    bool is_streaming;
    int64_t written_us; /* when the client last heard from us */
    int64_t probed_us;  /* when we last looked whether it is still there */
};

qg_exchange *qg_exchange_new(qg_service *service, qg_connection *connection);
/* Logs and counts it, and frees it. */
void qg_exchange_end(qg_exchange *exchange);

static inline qg_status qg_exchange_then(qg_exchange *exchange, qg_lane_kind lane, const char *party,
                                         qg_step step)
{
    exchange->party = party;
    exchange->lane = lane;
    exchange->step = step;
    return QG_OK;
}

void qg_exchange_header(qg_exchange *exchange, const char *name, const char *value);

/* Writes the status line and the headers. `framing` is the header that says where the body ends, or "". */
void qg_respond_head(qg_exchange *exchange, int status, const char *type, const char *framing);
/* `type` is NULL for a response without a body. */
qg_status qg_respond(qg_exchange *exchange, int status, const char *type, const char *body, size_t length);
