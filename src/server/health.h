/* Whether the process is alive, and whether it can answer. */
#pragma once

#include "server/exchange.h"

qg_status qg_serve_health(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_readiness(qg_exchange *exchange, qg_error *err);

/* Tries the database and the audit store. The model is left out, since much works without it. */
qg_status qg_probe_dependencies(qg_service *service, qg_error *err);
