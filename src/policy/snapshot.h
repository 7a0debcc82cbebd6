/* The one query that reads the catalog. Whoever holds a connection runs it; this part does no I/O. */
#pragma once

#include "base/config.h"

/* Takes one text parameter and returns one row of one text column, for qg_gate_new. */
extern const char qg_snapshot_query[];

/* Checks as much of the `policy` section as it takes to ask the catalog about it. */
qg_status qg_policy_check_form(const qg_config *config, qg_error *err);

/* Checks that form and gives the query's parameter, for g_free. */
qg_status qg_snapshot_parameter(char **out, const qg_config *config, qg_error *err);
