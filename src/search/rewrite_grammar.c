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

/* A query opens with two letters of the question, and has no Latin words but the question's own. */
static void add_unspaced_query(GString *rules, char *const *words)
{
    g_autoptr(GString) openings = g_string_new(NULL);
    g_autoptr(GString) latin = g_string_new(NULL);
    int count = 0;
    for (; *words; words++) {
        for (const char *at = *words; *at && count < MOST_OPENINGS; count++) {
            int length = 0;
            while (g_ascii_isgraph(at[length]))
                length++;
            g_autofree char *opening = length ? g_strndup(at, (size_t)length)
                                              : g_utf8_substring(at, 0, *g_utf8_next_char(at) ? 2 : 1);
            g_string_append_printf(openings, "%s\"%s\"", count ? " | " : "", opening);
            if (length)
                g_string_append_printf(latin, " | \"%s\"", opening);
            at = length ? at + length : g_utf8_next_char(at);
        }
    }
    g_string_append_printf(rules, "\nquery ::= (%s) (\" \"? ([0-9\\u0e00-\\u0e7f\\u3040-\\u9fff]%s)){2,18}",
                           openings->str, latin->str);
}

/* If the question has two sides, adds a query for each and one for both. */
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
    char *const *right = words + joiner + 1;
    int right_length = strlen(right[0]) < SHORT_WORD && right[1] ? 2 : 1;
    g_string_append(rules, "\nfirst ::= ");
    add_opening(rules, words + joiner - 1, 1, "solo");
    if (joiner > 1)
        add_opening(rules, words + joiner - 2, 2, "solo");
    g_string_append(rules, "\nsecond ::= ");
    add_opening(rules, right, right_length, "solo");
    g_string_append(rules, "\nthird ::= ");
    if (joiner > 1)
        g_string_append_printf(rules, "\"%s \"? ", words[joiner - 2]);
    g_string_append_printf(rules, "\"%s vs %s\" (\" \" word){1,4}", words[joiner - 1], right[0]);
    return true;
}

/* Adds the rules `first`, `second` and `third`. */
static void add_queries(GString *rules, const char *question, bool is_comparison)
{
    g_auto(GStrv) words = split_words(question);
    if (words[0] && qg_is_unspaced(question)) {
        add_unspaced_query(rules, words);
        g_string_append(rules, "\nfirst ::= query\nsecond ::= query\nthird ::= query");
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
    g_string_append(rules, "\nsecond ::= query\nthird ::= query");
}

char *qg_rewrite_grammar(const char *question, int max_queries)
{
    static const char ANY_INTENT[] = "comparison\" | \"how-to\" | \"factual\" | \"opinion";
    const char *intent = qg_cued_intent(question);
    GString *rules = g_string_new(WORD_RULES);
    add_queries(rules, question, g_strcmp0(intent, "comparison") == 0);
    g_string_append_printf(rules, "\nroot ::= (\"%s\") \"\\n\" first \"\\n\" second",
                           intent ? intent : ANY_INTENT);
    if (max_queries > QG_FEWEST_QUERIES)
        g_string_append(rules, " \"\\n\" third");
    g_string_append(rules, " \"\\n\"?\n");
    return g_string_free(rules, FALSE);
}
