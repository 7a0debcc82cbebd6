/* From a request's bytes to its route's own step: method, origin, credential, fields and rate, in that order.
 */
#pragma once

#include "server/exchange.h"

/* The first step of every exchange. It never waits, and so needs no lane. */
qg_status qg_admit(qg_exchange *exchange, qg_error *err);
