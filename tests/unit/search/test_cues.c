#include "unit.h"

#include <string.h>

#include "search/cues.h"
#include "search/rewrite_grammar.h"

static void explicit_wording_settles_the_intent(void **state G_GNUC_UNUSED)
{
    assert_string_equal(qg_cued_intent("tea or coffee at night"), "comparison");
    assert_string_equal(qg_cued_intent("how do I copy or move a file"), "how-to");
    assert_string_equal(qg_cued_intent("¿Cómo hago pan?"), "how-to");
    assert_string_equal(qg_cued_intent("is a sauna worth it or not"), "opinion");
    assert_string_equal(qg_cued_intent("月亮为什么发光"), "factual");
    assert_null(qg_cued_intent("orchids"));
}

static void a_borrowed_word_does_not_change_the_language(void **state G_GNUC_UNUSED)
{
    assert_true(qg_is_foreign("Wie backe ich Brot"));
    assert_true(qg_is_foreign("рецепт борща"));
    assert_false(qg_is_foreign("what is crème fraîche"));
    assert_false(qg_is_unspaced("meaning of 樱花"));
}

static void years_are_removed_however_they_are_attached(void **state G_GNUC_UNUSED)
{
    g_autofree char *text = qg_without_years("a in 2027\nb-2028 c (2030) d 2025\nport 20280 x2027 war 1945");
    assert_string_equal(text, "a\nb c d\nport 20280 x2027 war 1945");
    assert_true(qg_is_timely("where is sales_2024 stored")); /* so its year stays */
    assert_false(qg_is_timely("port 20280"));
}

static void assert_has_rule(const char *question, const char *rule)
{
    g_autofree char *grammar = qg_rewrite_grammar(question, 3);
    if (!strstr(grammar, rule))
        fail_msg("no %s in\n%s", rule, grammar);
}

static void the_question_shapes_the_grammar(void **state G_GNUC_UNUSED)
{
    assert_has_rule("fast and cheap: C++ or Node.js?", "\"C++\" not-right");
    assert_has_rule("fast and cheap: C++ or Node.js?", "right ::= \"Node.js\"");
    assert_has_rule("a bike vs a car", "right ::= \"car\"");
    assert_has_rule("heat pump or boiler", "both ::= \"heat \"? \"pump vs boiler\"");
    assert_has_rule("ffmpeg concat without re-encoding", "first ::= \"ffmpeg concat without re-encoding\"\n");
    assert_has_rule("pros and cons of oak compared to pine", "\"oak vs pine\"");
    assert_has_rule("Unterschied zwischen Öl und Gas", "\"Öl\" not-right");
    assert_has_rule("Wie backe ich Brot", "| \"ich Brot\"");
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(explicit_wording_settles_the_intent),
        cmocka_unit_test(a_borrowed_word_does_not_change_the_language),
        cmocka_unit_test(years_are_removed_however_they_are_attached),
        cmocka_unit_test(the_question_shapes_the_grammar),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
