/*
 * Beyond the format, the grammar decides how some queries begin, and a small model carries on in kind. Words
 * of the question keep it in that language, and the words around "or" give each option a query of its own.
 */
#include "search/rewrite_grammar.h"

#include "base/pattern.h"
#include "search/cues.h"

enum { MOST_QUERIES = 3, MOST_OPENINGS = 40, MOST_BANNED = 5, FEWEST_WORDS = 4, MOST_WORDS = 8 };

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

static void add_either_case(GString *rules, gunichar letter)
{
    g_string_append_printf(rules, "\\U%08x\\U%08x", letter, g_unichar_toupper(letter));
}

/*
 * Adds an expression for letters that start with none of the `banned`, which are lower case. GBNF has no
 * negation, so this spells out each place at which a word may part from them.
 */
static void add_other_than(GString *rules, const char *const *banned)
{
    g_string_append(rules, "([^\\x00-\\x2f\\x3a-\\x40`{}");
    for (const char *const *word = banned; *word; word++)
        add_either_case(rules, g_utf8_get_char(*word));
    g_string_append(rules, "] letter*");
    for (const char *const *word = banned; *word; word++) {
        const char *rests[MOST_BANNED + 1] = {0};
        size_t count = 0;
        bool goes_on = true; /* this is the first word with its letter, and none ends at that letter */
        for (const char *const *other = banned; *other; other++) {
            if (g_utf8_get_char(*other) == g_utf8_get_char(*word)) {
                rests[count++] = g_utf8_next_char(*other);
                goes_on &= other >= word && *g_utf8_next_char(*other);
            }
        }
        if (!goes_on)
            continue;
        g_string_append(rules, " | [");
        add_either_case(rules, g_utf8_get_char(*word));
        g_string_append(rules, "] ");
        add_other_than(rules, rests);
        g_string_append_c(rules, '?');
    }
    g_string_append_c(rules, ')');
}

/* Adds a rule for the words that follow an option. They neither name `rival` nor lead up to it. */
static void add_words_apart(GString *rules, const char *name, const char *rival)
{
    g_autofree char *lower = g_utf8_strdown(rival, -1);
    const char *banned[MOST_BANNED + 1] = {"and", "or", lower, "vs", "versus"};
    g_string_append_printf(rules, "\n%s ::= \" \" ", name);
    add_other_than(rules, banned);
    g_string_append(rules, " (\" \" ");
    add_other_than(rules, banned + 2);
    g_string_append(rules, "){2,5}");
}

/* If the question has two sides, adds a query for each and one for both. */
static bool add_options(GString *rules, char **words)
{
    g_autofree char *spaced = g_strjoinv(" ", words);
    g_auto(GStrv) sides = qg_find_sides(spaced);
    if (!sides)
        return false;
    const char *before = sides[QG_SIDE_BEFORE];
    const char *left = sides[QG_SIDE_LEFT];
    const char *right = sides[QG_SIDE_RIGHT];
    g_autofree char *lead = *before ? g_strdup_printf("\"%s \"? ", before) : g_strdup("");
    add_words_apart(rules, "not-left", left);
    add_words_apart(rules, "not-right", right);
    g_string_append_printf(rules, "\nleft ::= %s\"%s\" not-right\nright ::= \"%s\" not-left", lead, left,
                           right);
    g_string_append_printf(rules, "\nboth ::= %s\"%s vs %s\" (\" \" word){1,4}", lead, left, right);
    return true;
}

/* Adds the rules for queries, and gives their names in the order of the reply. */
static const char *const *add_queries(GString *rules, const char *question, bool is_comparison, int count)
{
    static const char *const alike[] = {"query", "query", "query"};
    static const char *const led[] = {"first", "query", "query"};
    /* Until it has compared the options, a model will write of nothing else. */
    static const char *const options[] = {"both", "left", "right"};

    g_auto(GStrv) words = split_words(question);
    if (words[0] && qg_is_unspaced(question)) {
        add_unspaced_query(rules, words);
        return alike;
    }
    if (is_comparison && add_options(rules, words))
        return options + MOST_QUERIES - count;
    bool is_foreign = qg_is_foreign(question);
    add_spaced_query(rules, "query", words, is_foreign ? 1 : 0);
    if (qg_is_keyword_query(question))
        g_string_append_printf(rules, "\nfirst ::= \"%s\"", question);
    else
        add_spaced_query(rules, "first", words, is_foreign ? 2 : 0);
    return led;
}

char *qg_rewrite_grammar(const char *question, int max_queries)
{
    static const char ANY_INTENT[] = "comparison\" | \"how-to\" | \"factual\" | \"opinion";
    const char *intent = qg_cued_intent(question);
    int count = MIN(max_queries, MOST_QUERIES);
    GString *rules = g_string_new("letter ::= [^\\x00-\\x20\"*`{}]\nword ::= letter+");
    const char *const *names = add_queries(rules, question, g_strcmp0(intent, "comparison") == 0, count);
    g_string_append_printf(rules, "\nroot ::= (\"%s\")", intent ? intent : ANY_INTENT);
    for (int i = 0; i < count; i++)
        g_string_append_printf(rules, " \"\\n\" %s", names[i]);
    g_string_append(rules, " \"\\n\"?\n");
    return g_string_free(rules, FALSE);
}
