/* A caller's ids, against the columns that hold them. */
#pragma once

#include "policy/catalog.h"

/*
 * Whether a column of this type could hold the id. "007" is not the integer 7 here, or two tenants would
 * share rows.
 */
bool qg_type_holds_id(const qg_type *type, const char *id);
