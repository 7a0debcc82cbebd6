#include "unit.h"

#include <jansson.h>
#include <string.h>

#include "contract/reply.h"
#include "search/parse.h"

static const char *text_of(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static bool is_read_rightly(const json_t *example)
{
    const char *intent;
    g_autofree char *reply = qg_strip_reasoning(text_of(example, "reply"));
    g_auto(GStrv) queries =
        qg_parse_queries(&intent, reply, json_is_true(json_object_get(example, "cut_off")), QG_MOST_QUERIES);

    json_t *found = queries[0] ? json_array() : json_pack("[s]", text_of(example, "question"));
    for (char **query = queries; *query; query++)
        json_array_append_new(found, json_string(*query));
    const char *wanted_intent = text_of(example, "intent");
    bool is_right = json_equal(found, json_object_get(example, "queries")) &&
                    (!wanted_intent || strcmp(intent, wanted_intent) == 0);
    json_decref(found);

    g_autofree char *shown = g_strjoinv(" | ", queries);
    if (!is_right)
        print_error("%s: got %s: %s\n", text_of(example, "id"), intent, shown);
    return is_right;
}

static void reads_every_recorded_reply(void **state G_GNUC_UNUSED)
{
    g_autofree char *file = NULL;
    assert_true(g_file_get_contents("data/rewrite_replies.jsonl", &file, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(g_strchomp(file), "\n", -1);
    int wrong = 0;
    for (char **line = lines; *line; line++) {
        json_t *example = json_loads(*line, 0, NULL);
        assert_non_null(example);
        wrong += !is_read_rightly(example);
        json_decref(example);
    }
    assert_true(g_strv_length(lines) > 100);
    assert_int_equal(wrong, 0);
}

static void keeps_no_more_than_asked(void **state G_GNUC_UNUSED)
{
    const char *intent;
    g_auto(GStrv) queries = qg_parse_queries(&intent, "red fox\ngrey wolf\nbrown bear", false, 2);
    assert_int_equal(g_strv_length(queries), 2);
    assert_string_equal(queries[1], "grey wolf");
}

static void gives_clean_queries_for_any_jumble(void **state G_GNUC_UNUSED)
{
    static const char *const pieces[] = {
        "[",  "]",  "{", "}", "\"",    "'", "“",  "”",   "\\",   "\\u",     "d8", ":",   ",",  "\n", " ",
        "1.", "**", "`", "|", "query", "é", "樱", "```", "\x1b", "<|end|>", "//", "a b", "- ", "，", "/*"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 5000; round++) {
        g_autoptr(GString) reply = g_string_new(NULL);
        for (int left = g_rand_int_range(random, 1, 30); left; left--)
            g_string_append(reply, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        const char *intent;
        g_auto(GStrv) queries = qg_parse_queries(&intent, reply->str, round % 2, 3);
        for (char **query = queries; *query; query++) {
            assert_true(**query && g_utf8_validate(*query, -1, NULL));
            assert_null(strpbrk(*query, "\n\x1b"));
        }
    }
}

static void finds_nothing_in_a_megabyte_of_one_mark(void **state G_GNUC_UNUSED)
{
    for (const char *mark = "[{\"'*|<\n "; *mark; mark++) {
        g_autofree char *reply = g_strnfill(1 << 20, *mark);
        const char *intent;
        g_auto(GStrv) queries = qg_parse_queries(&intent, reply, false, 3);
        assert_null(queries[0]);
    }
}

int main(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_recorded_reply),
        cmocka_unit_test(keeps_no_more_than_asked),
        cmocka_unit_test(gives_clean_queries_for_any_jumble),
        cmocka_unit_test(finds_nothing_in_a_megabyte_of_one_mark),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
