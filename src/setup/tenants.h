/* Which column of each table holds the tenant. */
#pragma once

#include "setup/survey.h"

/*
 * Sets each table's `tenant`, with a `doubt` if it is unsure, and the survey's `tenant_column`. `wanted` is
 * the user's word for that, or NULL. QG_INVALID if no table has such a column, or if only the user can say
 * which of two is meant.
 */
qg_status qg_find_tenants(qg_survey *survey, const char *wanted, qg_error *err);
