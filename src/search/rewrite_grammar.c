/*
 * Beyond the format, the grammar decides how some queries begin, and a small model carries on in kind. Words
 * of the question keep it in that language, and the words around "or" give each option a query of its own.
 */
#include "search/rewrite_grammar.h"

#include <string.h>

#include "search/cues.h"
#include "search/parse.h"
#include "search/pattern.h"
#include "search/text.h"

enum { MOST_OPENINGS = 40, FEWEST_WORDS = 4, MOST_WORDS = 8, SHORT_WORD = 3 /* bytes */ };

/* `solo` is any word but "vs", "or" and "versus". */
static const char WORD_RULES[] =
    "letter ::= [^\\x00-\\x20\"*`{}]\n"
    "word ::= letter+\n"
    "solo ::= [^\\x00-\\x20\"*`{}vo] letter* | \"v\" [a-df-rt-z] letter* | \"ve\" [a-qs-z] letter* |"
    " \"ver\" [a-rt-z] letter* | \"versi\" letter* | \"o\" [a-qs-z] letter* | \"or\" letter+";

/* They hold no quote or backslash, so they can stand in GBNF as they are. */
static GStrv split_words(const char *question)
{
    static qg_pattern between = {.source = "(?:[^\\p{L}\\p{M}\\p{N}+#.'-]|[.'-](?![\\p{L}\\p{N}]))+"};
    g_autofree char *spaced = qg_pattern_replace(&between, question, " ");
    return g_strsplit(g_strstrip(spaced), " ", -1);
}

/* Adds an alternative: the first `count` of `words`, then enough of the rule `more` to make a query. */
static void add_opening(GString *rules, char *const *words, int count, const char *more)
{
    g_string_append_printf(rules, "%s\"%s%s%s\" (\" \" %s){%d,%d}",
                           g_str_has_suffix(rules->str, "= ") ? "" : " | ", words[0], count > 1 ? " " : "",
                           count > 1 ? words[1] : "", more, FEWEST_WORDS - count, MOST_WORDS - count);
}

/* Adds a rule for queries that open with `length` words of the question in a row, or if that is 0, freely. */
static void add_spaced_query(GString *rules, const char *name, char *const *words, int length)
{
    int count = (int)g_strv_length((char **)words);
    length = MIN(length, count);
    g_string_append_printf(rules, "\n%s ::= ", name);
    for (int i = 0; length && i <= MIN(count - length, MOST_OPENINGS); i++)
        add_opening(rules, words + i, length, "word");
    if (!length)
        g_string_append_printf(rules, "word (\" \" word){%d,%d}", FEWEST_WORDS - 1, MOST_WORDS - 1);
}

/* A query opens with two letters of the question, and has Latin ones only if the question does. */
static void add_unspaced_query(GString *rules, char *const *words)
{
    static qg_pattern latin = {.source = "[a-z]"};
    bool has_latin = false;
    int openings = 0;
    g_string_append(rules, "\nquery ::= (");
    for (; *words; words++) {
        has_latin |= qg_pattern_matches(&latin, *words);
        for (const char *at = *words; *at && openings < MOST_OPENINGS; at = g_utf8_next_char(at)) {
            g_autofree char *pair = g_utf8_substring(at, 0, *g_utf8_next_char(at) ? 2 : 1);
            g_string_append_printf(rules, "%s\"%s\"", openings++ ? " | " : "", pair);
        }
    }
    g_string_append_printf(rules, ") [ 0-9%s\\u0e00-\\u0e7f\\u3040-\\u9fff]{2,22}",
                           has_latin ? "A-Za-z.+#\\x2d" : "");
}

/* Adds the rules `first` and `second`, if the question has two sides. */
static bool add_options(GString *rules, char *const *words)
{
    int joiner = 0;
    for (int i = 1; words[0] && words[i] && words[i + 1]; i++) {
        /* In "fast and cheap: bus or train", the "or" is the one that counts. */
        if (qg_joins_options(words[i]) && (!joiner || qg_same_ignoring_case(words[joiner], "and")))
            joiner = i;
    }
    if (!joiner)
        return false;
    g_string_append(rules, "\nfirst ::= ");
    add_opening(rules, words + joiner - 1, 1, "solo");
    if (joiner > 1)
        add_opening(rules, words + joiner - 2, 2, "solo");
    g_string_append(rules, "\nsecond ::= ");
    add_opening(rules, words + joiner + 1,
                strlen(words[joiner + 1]) < SHORT_WORD && words[joiner + 2] ? 2 : 1, "solo");
    return true;
}

/* Adds the rules `first` and `second`, and `query` for the rest. */
static void add_queries(GString *rules, const char *question, bool is_comparison)
{
    g_auto(GStrv) words = split_words(question);
    if (words[0] && qg_is_unspaced(question)) {
        add_unspaced_query(rules, words);
        g_string_append(rules, "\nfirst ::= query\nsecond ::= query");
        return;
    }
    bool is_foreign = qg_is_foreign(question);
    add_spaced_query(rules, "query", words, is_foreign ? 1 : 0);
    if (is_comparison && add_options(rules, words))
        return;
    if (qg_is_keyword_query(question))
        g_string_append_printf(rules, "\nfirst ::= \"%s\"", question);
    else
        add_spaced_query(rules, "first", words, is_foreign ? 2 : 0);
    g_string_append(rules, "\nsecond ::= query");
}

char *qg_rewrite_grammar(const char *question, int query_count)
{
    static const char ANY_INTENT[] = "comparison\" | \"how-to\" | \"factual\" | \"opinion";
    const char *intent = qg_cued_intent(question);
    GString *rules = g_string_new(WORD_RULES);
    add_queries(rules, question, g_strcmp0(intent, "comparison") == 0);
    g_string_append_printf(rules, "\nroot ::= (\"%s\") \"\\n\" first \"\\n\" second",
                           intent ? intent : ANY_INTENT);
    for (int i = QG_FEWEST_QUERIES; i < query_count; i++)
        g_string_append(rules, " \"\\n\" query");
    g_string_append(rules, " \"\\n\"?\n");
    return g_string_free(rules, FALSE);
}
