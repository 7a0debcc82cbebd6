/* Failures as RFC 9457 problem documents. */
#pragma once

#include "server/exchange.h"

/* Ends the response with the exchange's failure: as a document, or as the last event of a stream. */
void qg_respond_failure(qg_exchange *exchange);

/* Fails with a status of HTTP's own. The code and the words go to the client as they are. */
qg_status qg_reject(qg_exchange *exchange, qg_error *err, int status, const char *code, const char *words);
