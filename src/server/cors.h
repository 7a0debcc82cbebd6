/* Which pages on other origins may call the service: none, unless they are listed. */
#pragma once

#include "server/exchange.h"

/* True if the request's Origin is listed, and then the response will say so. */
bool qg_cors_admit(qg_exchange *exchange);
/* Answers the preflight of an admitted origin. */
qg_status qg_cors_preflight(qg_exchange *exchange);
