/* What the types of a result's columns are called, and how their values appear in JSON. */
#pragma once

#include "db/pool.h"

/* Fills in each column's type. The database is asked only the first time that an unusual type is seen. */
qg_status qg_types_describe(qg_result *result, qg_pool *pool, qg_error *err);
/* For when the catalog may have changed. */
void qg_types_forget(qg_pool *pool);
