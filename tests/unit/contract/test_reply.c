#include "unit.h"

#include <glib.h>
#include <string.h>

#include "contract/reply.h"

static void strips_reasoning(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {" plain \n", "plain"},
        {"<think>\nSELECT 2\n</think>\n\nSELECT 1", "SELECT 1"},
        {"maybe SELECT 2 </think> SELECT 1", "SELECT 1"},
        {"I'll try SELECT 2 </think> SELECT 'a'", "SELECT 'a'"},
        {"the users' names </think> SELECT 'a'", "SELECT 'a'"},
        {"maybe SELECT 'a </think> SELECT 'b'", "SELECT 'b'"},
        {"<seed:think>no</seed:think>yes", "yes"},
        {"◁think▷SELECT 2◁/think▷SELECT '◁'", "SELECT '◁'"},
        {"<Thinking>no</Thinking>yes<think>no</think>", "yes"},
        {"[THINK]no[/THINK]ARRAY[think]", "ARRAY[think]"},
        {"<think>it ends at \"</think>\", so no</think>yes", "yes"},
        {"<think>SELECT 2", ""},
        {"<|channel|>analysis<|message|>no<|end|><|channel|>final<|message|>yes", "yes"},
        {"SELECT '</think>', '<think>'", "SELECT '</think>', '<think>'"},
        {"[\"strip \\\"<think>\\\" tags\", \"a </think> b\"]",
         "[\"strip \\\"<think>\\\" tags\", \"a </think> b\"]"},
        {"a <thinker> b < c", "a <thinker> b < c"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *answer = qg_strip_reasoning(cases[i][0]);
        assert_string_equal(answer, cases[i][1]);
    }
}

static void finds_the_answer_as_it_streams(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"Yes", "Yes"},
        {"\n<think>a < b [1]</think>\n\n[1] says", "[1] says"},
        {"<b>x</b>", "<b>x</b>"},
        {"<think>never ends", NULL},
        {"<|channel|>analysis<|message|>no<|channel|>final<|message|>yes", "yes"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        qg_answer_start start = {0};
        for (size_t length = 1; length <= strlen(cases[i][0]); length++) {
            g_autofree char *so_far = g_strndup(cases[i][0], length);
            qg_find_answer_start(&start, so_far, length);
        }
        assert_int_equal(start.is_found, cases[i][1] != NULL);
        if (start.is_found)
            assert_string_equal(cases[i][0] + start.offset, cases[i][1]);
    }
}

static void finds_fences(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"So:\n```json\n[1]\n```\nBye", "[1]\n", "\nBye"},
        {"````\r\na\r\n````", "a\r\n", ""},
        {"```[\"a\"]```", "[\"a\"]", ""},
        {"```text\nopen", "open", ""},
    };
    qg_fence fence;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_true(qg_find_fence(&fence, cases[i][0]));
        g_autofree char *body = g_strndup(fence.body, fence.length);
        assert_string_equal(body, cases[i][1]);
        assert_string_equal(fence.rest, cases[i][2]);
    }
    assert_false(qg_find_fence(&fence, "[\"what does ``` do\"] and `this`"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(strips_reasoning),
                                       cmocka_unit_test(finds_the_answer_as_it_streams),
                                       cmocka_unit_test(finds_fences)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
