#include "unit.h"

#include "store/id.h"
#include "store/rows.h"

static void expect_diff(const char *before, const char *after, const char *removed, const char *added)
{
    g_auto(qg_buf) gone = QG_BUF(1024);
    g_auto(qg_buf) come = QG_BUF(1024);
    qg_rows_diff(&gone, &come, before, after);
    assert_string_equal(qg_buf_text(&gone), removed);
    assert_string_equal(qg_buf_text(&come), added);
}

static void a_diff_ignores_order_but_not_repeats(G_GNUC_UNUSED void **state)
{
    expect_diff("[]", "[]", "[]", "[]");
    expect_diff("[[1],[2]]", "[[2],[1]]", "[]", "[]");
    expect_diff("[[1],[1],[2]]", "[[3],[1],[2]]", "[[1]]", "[[3]]");
    expect_diff("[[],[]]", "[[]]", "[[]]", "[]");
}

static void a_diff_sees_every_digit_and_no_syntax_in_strings(G_GNUC_UNUSED void **state)
{
    expect_diff("[[0.10000000000000000001]]", "[[0.1]]", "[[0.10000000000000000001]]", "[[0.1]]");
    expect_diff("[[\"],[\\\"\",{\"a\":[1,2]}],[\"\\\\\"]]", "[[\"\\\\\"]]", "[[\"],[\\\"\",{\"a\":[1,2]}]]",
                "[]");
}

static void a_digest_is_of_the_sorted_lines(G_GNUC_UNUSED void **state)
{
    g_autofree char *digest = qg_rows_digest("[[2,\"b\"],[1,null]]");
    g_autofree char *expected = g_compute_checksum_for_string(G_CHECKSUM_SHA256, "[1,null]\n[2,\"b\"]\n", -1);
    assert_string_equal(digest, expected);
}

static void an_id_holds_its_time(G_GNUC_UNUSED void **state)
{
    char id[QG_ID_SIZE], floor[QG_ID_SIZE], next_floor[QG_ID_SIZE], time[QG_TIME_SIZE];
    qg_id_new(id);
    assert_true(qg_id_is_valid(id));
    qg_id_floor(floor, qg_id_time(id));
    qg_id_floor(next_floor, qg_id_time(id) + 1);
    assert_true(strcmp(floor, id) < 0 && strcmp(id, next_floor) < 0);

    qg_time_format(time, qg_id_time("017f22e2-79b0-7cc3-98c4-dc0c0c07398f")); /* RFC 9562's example */
    assert_string_equal(time, "2022-02-22T19:22:22.000Z");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diff_ignores_order_but_not_repeats),
        cmocka_unit_test(a_diff_sees_every_digit_and_no_syntax_in_strings),
        cmocka_unit_test(a_digest_is_of_the_sorted_lines),
        cmocka_unit_test(an_id_holds_its_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
