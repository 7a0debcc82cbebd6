/* Finding the query in a reply. This only finds text: the gate judges it. */
#pragma once

#include "querygate/types.h"

/* What a model replies when the data cannot answer the question. */
#define QG_DECLINE "CANNOT_ANSWER"

/*
 * Gives the whole statement without its final semicolon, for g_free. `reply` holds no reasoning.
 * QG_REFUSED with the code "declined", "no_sql" or "several_queries".
 */
qg_status qg_extract_sql(char **out, const char *reply, qg_error *err);
