/* The routes that serve a caller. Each is a qg_step, which runs once the request has been admitted. */
#pragma once

#include "server/exchange.h"

qg_status qg_serve_check(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_run(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_ask(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_rewrite(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_search(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_schema(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_audit_list(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_audit_show(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_mcp(qg_exchange *exchange, qg_error *err);
