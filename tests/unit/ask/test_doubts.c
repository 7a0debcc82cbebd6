#include "unit.h"

#include <glib.h>

#include "ask/doubts.h"

/* A question, a query that falls short of it, the doubt, and a query that does not. */
static const char *const CASES[][4] = {
    {"Sales in Q1 2023?", "SELECT sum(n) FROM t WHERE q = 1", "leaves out the question's \"2023\"",
     "SELECT sum(n) FROM t WHERE q = 1 AND y = 2023"},
    {"2023", "SELECT n FROM t", "leaves out the question's \"2023\"", "SELECT n_2023 FROM t"},
    {"Ventes après 2019 ?", "SELECT n FROM t", "leaves out the question's \"2019\"",
     "SELECT n FROM t WHERE day >= '2020-01-01'"},
    {"Who's got 'M5' in their VIN?", "SELECT name FROM t", "leaves out the question's \"M5\"",
     "SELECT name FROM t WHERE vin ILIKE '%m5%'"},
    {"Orders of “Café Noir”", "SELECT id FROM t", "leaves out the question's \"Café Noir\"",
     "SELECT id FROM t WHERE name = 'café noir'"},
    {"The top 2 states", "SELECT state FROM t LIMIT 20", "leaves out the question's \"2\"",
     "SELECT state FROM t LIMIT 2"},
    {"Admissions by month", "SELECT m FROM t WHERE y = 2021", "has 2021, which the question does not",
     "SELECT m FROM t WHERE y = 2030"},
    {"Bills over 2,050", "SELECT id FROM t WHERE n > 2005", "has 2005, which the question does not",
     "SELECT id FROM t WHERE n > 2050"},
    {"Papers in each journal", "SELECT COUNT(*) FROM t", "gives one total, not one for each",
     "SELECT COUNT(*) FROM t GROUP BY journal"},
    {"Which month had the most?", "SELECT m, n FROM t", "does not look for the highest or lowest",
     "SELECT m FROM t ORDER BY n DESC LIMIT 1"},
    {"Names, alphabetically", "SELECT name FROM t", "does not sort", "SELECT name FROM t order\nby 1"},
    {"Sales in the past 3 weeks", "SELECT n FROM t", "does not count back from today",
     "SELECT n FROM t WHERE day > CURRENT_DATE - 21"},
    {"The average fare", "SELECT sum(fare) FROM t", "takes no average", "SELECT average_fare FROM t"},
    {"The ratio of a to b", "SELECT a, b FROM t", "does not divide", "SELECT a / b FROM t"},
};

static const char *doubt_of(qg_arena *text, const char *question, const char *sql)
{
    return qg_find_doubt(text, sql, question, "Today is 2030-06-01.");
}

static void a_query_that_falls_short_is_doubted(void **state G_GNUC_UNUSED)
{
    qg_arena text = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        const char *doubt = doubt_of(&text, CASES[i][0], CASES[i][1]);
        assert_string_equal(doubt ? doubt : CASES[i][0], CASES[i][2]);
        assert_null(doubt_of(&text, CASES[i][0], CASES[i][3]));
    }
    qg_arena_free(&text);
}

static void words_that_only_look_like_cues_are_not(void **state G_GNUC_UNUSED)
{
    static const char *const questions[] = {
        "The customers' and the agents' names",
        "Those with at least one",
        "Who ordered?",
        "The top 10% by n",
        "Codes with a '+' in them",
        "Invoice A2023 and 120230",
        "Over 2000",
    };
    qg_arena text = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(questions); i++)
        assert_null(doubt_of(&text, questions[i], "SELECT name FROM t"));

    qg_arena_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_query_that_falls_short_is_doubted),
        cmocka_unit_test(words_that_only_look_like_cues_are_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
