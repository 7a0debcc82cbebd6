/* The store's tables, and the version of their format. */
#pragma once

#include "store/link.h"

/* Makes the tables if there are none, and refuses a format newer than this release knows. */
qg_status qg_schema_ensure(const qg_driver *driver, void *connection, qg_error *err);
