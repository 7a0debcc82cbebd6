/* Recovering the intent and the queries that a person would see in a model's reply, whatever its form. */
#pragma once

#include <glib.h>
#include <stdbool.h>

enum { QG_FEWEST_QUERIES = 2, QG_MOST_QUERIES = 4 };

/*
 * Gives up to `max_queries` queries, possibly none, for g_strfreev. `reply` is UTF-8 without its reasoning.
 * `*intent` is a constant: "comparison", "how-to", "factual", "opinion" or "unknown".
 */
GStrv qg_parse_queries(const char **intent, const char *reply, bool is_cut_off, int max_queries);
