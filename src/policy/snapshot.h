/* The queries that read the catalog. Whoever holds a connection runs them; this part does no I/O. */
#pragma once

#include "base/config.h"

/*
 * Each takes one text parameter and returns one row, whose first column is a JSON object. That of the tables
 * has a second column, which is false if there are no routines to read, and is then the whole snapshot.
 */
typedef enum { QG_SNAPSHOT_TABLES, QG_SNAPSHOT_ROUTINES } qg_snapshot_part;

/* For g_free. */
char *qg_snapshot_statement(qg_snapshot_part part);

/* One snapshot out of both objects, for qg_gate_new and then g_free. */
char *qg_snapshot_join(const char *tables, const char *routines);

/* Checks as much of the `policy` section as it takes to ask the catalog about it. */
qg_status qg_policy_check_form(const qg_config *config, qg_error *err);

/* Checks that form and gives the statements' parameter, for g_free. */
qg_status qg_snapshot_parameter(char **out, const qg_config *config, qg_error *err);
