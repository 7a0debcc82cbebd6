/* The members that the answers and events of rewrite and search share. None has braces of its own. */
#pragma once

#include "search/rewriter.h"

enum { QG_LONGEST_SEARCH_JSON = 16 << 20 };

/* "intent", "queries" and "fallback". */
void qg_write_rewriting(qg_buf *out, const qg_rewriting *rewriting);
/* "sources", from an array of qg_hit. */
void qg_write_sources(qg_buf *out, const GPtrArray *hits);
/* "warnings": those of the NULL-terminated list whose status is not QG_OK. */
void qg_write_warnings(qg_buf *out, const qg_error *const *warnings);
