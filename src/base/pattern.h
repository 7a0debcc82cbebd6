/* Regular expressions that are compiled on first use. They ignore case and understand Unicode. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Define one as a static: `static qg_pattern digits = {.source = "\\d+"};`. */
typedef struct qg_pattern {
    const char *source;
    GRegex *regex;
} qg_pattern;

/* All text must be valid UTF-8. */
bool qg_pattern_matches(qg_pattern *pattern, const char *text);
/* The whole of the first match and then its groups, for g_strfreev; or NULL. */
GStrv qg_pattern_groups(qg_pattern *pattern, const char *text);
/* For g_free. `replacement` may name groups, as in \\1. */
char *qg_pattern_replace(qg_pattern *pattern, const char *text, const char *replacement);
GStrv qg_pattern_split(qg_pattern *pattern, const char *text);
