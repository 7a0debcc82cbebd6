/*
 * Watching the client while a request is at work: server-sent events, heartbeats and cancellation. A stream
 * begins with its first event, so what fails before then still gets a status of its own.
 */
#pragma once

#include "server/exchange.h"

/* Gives the exchange's pipelines their observer. It streams if `may_stream` and the client accepts that. */
void qg_stream_observe(qg_exchange *exchange, bool may_stream);

/* For a request that waits its turn: keeps its stream alive, and says whether the client is still there. */
bool qg_stream_tend(qg_exchange *exchange);

/* Ends the response with `json`: as the stream's last event, or as a plain 200. */
qg_status qg_respond_result(qg_exchange *exchange, const char *event, qg_buf *json);
