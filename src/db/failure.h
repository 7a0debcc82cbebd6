/* Whose fault a server's error is, and how to say it. */
#pragma once

#include <libpq-fe.h>

#include "base/error.h"

/* For a caller's query. With QG_REFUSED, `for_model` gets words that quote no row. */
qg_status qg_fail_query(const PGresult *error, int timeout_ms, qg_error *for_model, qg_error *err);
qg_status qg_fail_own_statement(const PGresult *error, qg_error *err);
qg_status qg_fail_setting(const PGresult *error, const qg_caller *caller, qg_error *err);
