#include "unit.h"

#include <glib.h>

#include "eval/compare.h"

static const bool numbers[] = {true, true, true};
static const bool texts[] = {false, false, false};

#define CELLS(kinds, columns, ...)                                    \
    &(qg_cells)                                                       \
    {                                                                 \
        (const char *[]){__VA_ARGS__}, kinds, columns,                \
            G_N_ELEMENTS(((const char *[]){__VA_ARGS__})) / (columns) \
    }

static void ignores_only_presentation(void **state G_GNUC_UNUSED)
{
    const qg_cells *gold = CELLS(texts, 2, "a", "x", "b", "y");
    assert_true(qg_same_result(gold, CELLS(texts, 3, "y", "-", "b", "x", "-", "a"), false));
    assert_true(qg_same_result(gold, CELLS(texts, 2, "x", "a", "y", "b"), true));
    assert_false(qg_same_result(gold, CELLS(texts, 2, "b", "y", "a", "x"), true));
    assert_false(qg_same_result(gold, CELLS(texts, 2, "a", "y", "b", "x"), false));
    assert_false(qg_same_result(gold, CELLS(texts, 1, "a", "b"), false));
    assert_false(qg_same_result(CELLS(texts, 1, "a", "a", "b"), CELLS(texts, 1, "a", "b", "b"), false));
    assert_false(qg_same_result(CELLS(texts, 2, "a", "a"), CELLS(texts, 2, "a", "b"), false));
    assert_false(qg_same_result(CELLS(texts, 1, NULL), CELLS(texts, 1, ""), false));
}

static void compares_values_by_meaning(void **state G_GNUC_UNUSED)
{
    assert_true(qg_same_result(CELLS(numbers, 1, "2", "0", "0.33333333", "4.0999999"),
                               CELLS(numbers, 1, "2.000", "-0.0", "0.333333333333333333", "4.1"), true));
    assert_true(qg_same_result(CELLS(numbers, 1, "1.99999999"), CELLS(numbers, 1, "2"), true));
    assert_false(
        qg_same_result(CELLS(numbers, 1, "9007199254740993"), CELLS(numbers, 1, "9007199254740992"), true));
    assert_false(qg_same_result(CELLS(numbers, 1, "0.00001"), CELLS(numbers, 1, "0"), true));
    assert_false(qg_same_result(CELLS(texts, 1, "1.0"), CELLS(texts, 1, "1"), true));
    assert_true(
        qg_same_result(CELLS(texts, 1, "2024-01-01"), CELLS(texts, 1, "2024-01-01 00:00:00+00"), true));
    assert_false(qg_same_result(CELLS(texts, 1, "2024-01-01"), CELLS(texts, 1, "2024-01-01 00:00:01"), true));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(ignores_only_presentation),
                                       cmocka_unit_test(compares_values_by_meaning)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
