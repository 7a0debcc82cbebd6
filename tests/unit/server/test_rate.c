#include "unit.h"

#include <glib.h>

#include "server/rate.h"

#define AT(seconds) ((int64_t)(seconds)*G_USEC_PER_SEC)

static void the_allowance_comes_back_evenly(G_GNUC_UNUSED void **state)
{
    qg_rate *rate = qg_rate_new(3);
    for (int i = 0; i < 3; i++)
        assert_int_equal(qg_rate_take(rate, "a", AT(100)), 0);
    assert_int_equal(qg_rate_take(rate, "a", AT(100)), 20);
    assert_int_equal(qg_rate_take(rate, "b", AT(100)), 0);

    qg_rate_sweep(rate, AT(119));
    assert_int_equal(qg_rate_take(rate, "a", AT(119)), 1);
    assert_int_equal(qg_rate_take(rate, "a", AT(120)), 0);
    assert_int_equal(qg_rate_take(rate, "a", AT(120)), 20);

    /* A long rest earns no more than one minute's worth. */
    for (int i = 0; i < 3; i++)
        assert_int_equal(qg_rate_take(rate, "a", AT(9000)), 0);
    assert_int_equal(qg_rate_take(rate, "a", AT(9000)), 20);
    qg_rate_free(rate);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_allowance_comes_back_evenly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
