#include "unit.h"

#include "search/citations.h"

enum { SOURCES = 3 };

static qg_citation_filter filtered(const char *text)
{
    qg_citation_filter filter = qg_citation_filter_new(SOURCES);
    for (; *text; text = g_utf8_next_char(text)) {
        g_autofree char *letter = g_utf8_substring(text, 0, 1);
        qg_citation_filter_add(&filter, letter);
    }
    qg_citation_filter_finish(&filter);
    return filter;
}

static void keeps_only_real_citations(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"Yes [1]. No [4].", "Yes [1]. No."},
        {"Zero [0] and huge [99999999999999999999].", "Zero and huge."},
        {"Lists [1, 7, 3] and [2 and 9]", "Lists [1][3] and [2]"},
        {"Ranges [2-9], [5–8].", "Ranges [2][3],."},
        {"Runs[1][8][2]", "Runs[1][2]"},
        {"Forms [Source 2] [^7] [source: 9] [doc 1, doc 5] [S8] [ 6 ]", "Forms [2] [1]"},
        {"宽【2】【７】［8］【9†source】", "宽[2]"},
        {"Pages [7, p. 12] [2, p. 3]", "Pages [2]"},
        {"Spliced [[9]9]", "Spliced [?9]"},
        {"Doubled [[7]]", "Doubled [?]"},
        {"Cut off [7", "Cut off"},
        {"One\n[9] Two", "One\n Two"},
        {"Not citations: [sic], [x], [a link](b), [3 eggs], [",
         "Not citations: [sic], [x], [a link](b), [3 eggs], ["},
        {"Code `argv[0]` and `see [8]` but not this[8]", "Code `argv[0]` and `see` but not this"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(qg_citation_filter) filter = filtered(cases[i][0]);
        assert_string_equal(filter.text->str, cases[i][1]);
    }
}

static void reports_what_it_kept_and_removed(void **state G_GNUC_UNUSED)
{
    g_auto(qg_citation_filter) clean = filtered("A [3]. B [1].");
    assert_int_equal(clean.cited, 1 << 1 | 1 << 3);
    assert_false(clean.has_removed);
    g_auto(qg_citation_filter) invented = filtered("A [4].");
    assert_int_equal(invented.cited, 0);
    assert_true(invented.has_removed);
}

static void no_jumble_shows_a_false_citation(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {"[", "[", "]", "]", "9", "1", " ", ",", "-", "a", "\n", "【"};
    g_autoptr(GRegex) invented = g_regex_new("\\[(9|\\d\\d+)\\]", 0, 0, NULL);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) answer = g_string_new(NULL);
        for (int left = 12; left; left--)
            g_string_append(answer, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_auto(qg_citation_filter) filter = filtered(answer->str);
        if (g_regex_match(invented, filter.text->str, 0, NULL))
            fail_msg("\"%s\" became \"%s\"", answer->str, filter.text->str);
    }
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keeps_only_real_citations),
        cmocka_unit_test(reports_what_it_kept_and_removed),
        cmocka_unit_test(no_jumble_shows_a_false_citation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
