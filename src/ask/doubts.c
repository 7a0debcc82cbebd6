#include "ask/doubts.h"

#include <stdlib.h>
#include <string.h>

#include "ask/words.h"
#include "base/pattern.h"

/* Not 1900 or 2000, which are mostly amounts. */
#define YEAR "(?:19|20)(?!00)[0-9]{2}"

/* Where a question has these words, any right query has something like this. Columns' names count. */
static struct cue {
    qg_pattern asked;
    qg_pattern expected;
    const char *doubt;
} cues[] = {
    {{.source = "\\beach\\b"},
     {.source = "^(?!SELECT\\s+(count|sum|avg|min|max)\\s*\\()|GROUP\\s+BY|\\bOVER\\b|\\(\\s*SELECT"},
     "gives one total, not one for each"},
    {{.source = "(?<!at )\\b(highest|lowest|most|least|fewest|largest|smallest)\\b"},
     {.source = "ORDER\\s+BY|max|min|highest|lowest|most|least|largest|smallest|rank|[<>]"},
     "does not look for the highest or lowest"},
    {{.source = "\\b(sorted|ascending|descending|alphabetical(ly)?)\\b"},
     {.source = "ORDER\\s+BY"},
     "does not sort"},
    {{.source = "\\b(past|last|previous) ([0-9]+ )?(day|week|month|year)s?\\b"},
     {.source = "current_|local|now|today|yesterday|age\\s*\\(|interval|max|lag|preceding|last|prev|'" YEAR},
     "does not count back from today"},
    {{.source = "\\baverage\\b"}, {.source = "avg|average|mean|/"}, "takes no average"},
    {{.source = "\\b(ratio|proportion|percentage)\\b"},
     {.source = "/|avg|ratio|rate|proportion|percent|pct|share"},
     "does not divide"},
};

/* A period may be written by the years on either side of it. */
static bool holds_year_near(const char *text, const char *year)
{
    for (long step = -1; step <= 1; step++) {
        char digits[24];
        g_snprintf(digits, sizeof digits, "%ld", strtol(year, NULL, 10) + step);
        if (strstr(text, digits))
            return true;
    }
    return false;
}

static bool holds_a_word_of(const char *text, const char *quotation)
{
    g_autofree char *words = qg_words(text);
    g_autoptr(GPtrArray) stems = qg_stems(quotation);
    for (size_t i = 0; i < stems->len; i++)
        if (strstr(words, g_strstrip((char *)stems->pdata[i])))
            return true;
    return stems->len == 0;
}

/* The first match of the pattern's one group in `source` that `other` does not hold. */
static const char *first_missing(qg_arena *text, qg_pattern *pattern, const char *source,
                                 bool (*holds)(const char *other, const char *match), const char *other)
{
    g_auto(GStrv) parts = qg_pattern_split(pattern, source);
    for (char **part = parts; part[0] && part[1]; part += 2)
        if (!holds(other, part[1]))
            return qg_arena_strdup(text, part[1]);
    return NULL;
}

static const char *find_dropped_value(qg_arena *text, const char *sql, const char *question)
{
    static qg_pattern year = {.source = "(?<![\\w.,])(" YEAR ")\\b"};
    static qg_pattern quotation = {.source = "(?<!\\w)(?|\"([^\"\\n]+)\"|'([^'\\n]+)'|“([^”\\n]+)”)(?!\\w)"};
    static qg_pattern top = {.source = "\\b(?:top|bottom) ((?!1\\b)[0-9]+)\\b(?! ?(?:%|per|[.,][0-9]))"};
    const char *value = first_missing(text, &year, question, holds_year_near, sql);
    value = value ? value : first_missing(text, &quotation, question, holds_a_word_of, sql);
    return value ? value : first_missing(text, &top, question, qg_mentions, sql);
}

static const char *find_invented_year(qg_arena *text, const char *sql, const char *question,
                                      const char *background)
{
    static qg_pattern year = {.source = "(?<![\\w.])(" YEAR ")\\b"};
    static qg_pattern thousands = {.source = "(?<=[0-9])[,. '](?=[0-9]{3})"};
    g_autofree char *asked = qg_pattern_replace(&thousands, question, "");
    g_autofree char *known = g_strjoin("\n", asked, background, NULL);
    return first_missing(text, &year, sql, holds_year_near, known);
}

const char *qg_find_doubt(qg_arena *text, const char *sql, const char *question, const char *background)
{
    const char *value = find_dropped_value(text, sql, question);
    if (value)
        return qg_arena_printf(text, "leaves out the question's \"%s\"", value);
    value = find_invented_year(text, sql, question, background);
    if (value)
        return qg_arena_printf(text, "has %s, which the question does not", value);
    for (struct cue *cue = cues; cue < cues + G_N_ELEMENTS(cues); cue++)
        if (qg_pattern_matches(&cue->asked, question) && !qg_pattern_matches(&cue->expected, sql))
            return cue->doubt;
    return NULL;
}
