#include "unit.h"

#include <glib.h>
#include <string.h>

#include "ask/confidence.h"

/* The text's tokens are split by |, and the one that starts with ? was a guess at one in five. */
static int confidence_of(const char *marked)
{
    g_auto(GStrv) tokens = g_strsplit(marked, "|", -1);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GArray) choices = g_array_new(FALSE, FALSE, sizeof(qg_choice));
    for (char **token = tokens; *token; token++) {
        bool is_guess = **token == '?';
        qg_choice choice = {text->len, strlen(*token + is_guess), is_guess ? 0.2F : 0.75F};
        g_array_append_val(choices, choice);
        g_string_append(text, *token + is_guess);
    }
    return qg_confidence(
        &(qg_reply){.text = text->str, .choices = (qg_choice *)choices->data, .choice_count = choices->len});
}

static void the_least_likely_choice_counts(void **state G_GNUC_UNUSED)
{
    assert_int_equal(confidence_of("SELECT| a| FROM| t|;"), 75);
    assert_int_equal(confidence_of("SELECT|? a| FROM| t|;"), 20);
    assert_int_equal(confidence_of("SELECT| a| FROM| t|?;"), 20);
    assert_int_equal(confidence_of("SELECT| a| AS| b|? FROM| t"), 20);
    assert_int_equal(confidence_of("SELECT| a| AS| b|?,| c"), 20);
    assert_int_equal(confidence_of("SELECT| a| ORDER| BY| a|? ASC"), 20);
    assert_int_equal(confidence_of("SELECT| alias|? b"), 20);
    assert_int_equal(confidence_of("SELECT| CAST|(|SUM|(|a|)| AS|? integer|)"), 20);
    assert_int_equal(confidence_of("SELECT| '|marked| as|? spam|'"), 20);
}

static void spacing_and_aliases_do_not(void **state G_GNUC_UNUSED)
{
    assert_int_equal(confidence_of("SELECT| a|?\n|FROM| t"), 75);
    assert_int_equal(confidence_of("SELECT| a|? AS| b"), 75);
    assert_int_equal(confidence_of("SELECT| a| as|? total"), 75);
    assert_int_equal(confidence_of("SELECT| a| AS| total|_|?año"), 75);
    assert_int_equal(confidence_of("(|SELECT| CAST|(|'a'| AS| text|)| AS|? b|)"), 75);
    assert_int_equal(confidence_of(""), 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_least_likely_choice_counts),
        cmocka_unit_test(spacing_and_aliases_do_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
