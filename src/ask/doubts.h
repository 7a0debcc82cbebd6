/*
 * Plain signs that a query does not ask what its question does. A small model often drops a condition, or
 * copies one from an example, and is quite sure of the result.
 */
#pragma once

#include "base/arena.h"

/*
 * Words such as "does not sort", kept in `text`; or NULL. `background` is whatever else a value may rightly
 * come from: the schema, today's date and earlier turns.
 */
const char *qg_find_doubt(qg_arena *text, const char *sql, const char *question, const char *background);
