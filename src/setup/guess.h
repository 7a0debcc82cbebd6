/* Which rule each table is likely to need. A table that cannot be tied to a tenant gets a doubt instead. */
#pragma once

#include "setup/survey.h"

/* `tenant_column` is the user's word for it, or NULL. Fails as qg_find_tenants does. */
qg_status qg_guess_rules(qg_survey *survey, const char *tenant_column, qg_error *err);

/* Whether this column's foreign key could serve as the table's `via`. */
bool qg_could_be_via(const qg_survey_table *table, const qg_survey_column *column);
