/* The one query that reads the catalog. Whoever holds a connection runs it; this part does no I/O. */
#pragma once

#include "base/config.h"

/* Takes one text parameter and returns one row of one text column, for qg_gate_new. */
extern const char qg_snapshot_query[];

/* Checks the form of the `policy` section and gives the query's parameter, for g_free. */
qg_status qg_snapshot_parameter(char **out, const qg_config *config, qg_error *err);
