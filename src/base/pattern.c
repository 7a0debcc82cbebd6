#include "base/pattern.h"

static GRegex *compiled(qg_pattern *pattern)
{
    if (g_once_init_enter(&pattern->regex))
        g_once_init_leave(&pattern->regex, g_regex_new(pattern->source, G_REGEX_CASELESS, 0, NULL));
    return pattern->regex;
}

bool qg_pattern_matches(qg_pattern *pattern, const char *text)
{
    return g_regex_match(compiled(pattern), text, 0, NULL);
}

GStrv qg_pattern_groups(qg_pattern *pattern, const char *text)
{
    g_autoptr(GMatchInfo) match = NULL;
    return g_regex_match(compiled(pattern), text, 0, &match) ? g_match_info_fetch_all(match) : NULL;
}

char *qg_pattern_replace(qg_pattern *pattern, const char *text, const char *replacement)
{
    char *replaced = g_regex_replace(compiled(pattern), text, -1, 0, replacement, 0, NULL);
    /* The matcher gives up on text that makes it backtrack too far. */
    return replaced ? replaced : g_strdup("");
}

GStrv qg_pattern_split(qg_pattern *pattern, const char *text)
{
    return g_regex_split(compiled(pattern), text, 0);
}
