#include "unit.h"

#include "server/lane.h"

typedef struct {
    qg_ticket ticket;
    bool has_left;
    bool is_dropped;
    bool is_admitted;
} request;

static qg_entry enter(qg_lane *lane, request *r, const char *tenant)
{
    r->ticket.link.data = r;
    return qg_lane_enter(lane, &r->ticket, tenant);
}

static void mark_admitted(void *r)
{
    ((request *)r)->is_admitted = true;
}

/* Whether `next` gets a place when `r` leaves, and not before. */
static bool hands_over(qg_lane *lane, request *r, request *next)
{
    bool was_waiting = !next->is_admitted;
    qg_lane_leave(lane, &r->ticket, mark_admitted);
    return was_waiting && next->is_admitted;
}

static void tenants_take_turns(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 1, .tenant_percent = 75, .tenant_open = 3});
    request a[4] = {0};
    request b[2] = {0};
    assert_int_equal(enter(lane, &a[0], "a"), QG_LANE_ENTERED);
    assert_int_equal(enter(lane, &a[1], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &a[2], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &a[3], "a"), QG_LANE_FULL);
    assert_int_equal(enter(lane, &b[0], "b"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &b[1], "b"), QG_LANE_WAITING);

    request *order[] = {&a[0], &b[0], &a[1], &b[1], &a[2]};
    for (size_t i = 1; i < G_N_ELEMENTS(order); i++)
        assert_true(hands_over(lane, order[i - 1], order[i]));
    qg_lane_leave(lane, &a[2].ticket, mark_admitted);
    assert_int_equal(qg_lane_measure(lane).running + qg_lane_measure(lane).waiting, 0);
    qg_lane_free(lane);
}

static void a_tenant_at_its_share_leaves_a_place_free(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 2, .tenant_percent = 75, .tenant_open = 9});
    request a[2] = {0};
    request b = {0};
    assert_int_equal(enter(lane, &a[0], "a"), QG_LANE_ENTERED);
    assert_int_equal(enter(lane, &a[1], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &b, "b"), QG_LANE_ENTERED);
    assert_false(hands_over(lane, &b, &a[1]));
    assert_true(hands_over(lane, &a[0], &a[1]));
    qg_lane_free(lane);
}

static void shares_shrink_as_the_lane_fills(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 16, .tenant_percent = 75, .tenant_open = 16});
    request requests[3][16] = {0};
    const char *tenants[] = {"a", "b", "c"};
    const int running_after[] = {12, 15, 16};
    for (int tenant = 0; tenant < 3; tenant++) {
        for (int i = 0; i < 16; i++)
            enter(lane, &requests[tenant][i], tenants[tenant]);
        assert_int_equal(qg_lane_measure(lane).running, running_after[tenant]);
    }
    qg_lane_free(lane);
}

static void one_departure_may_admit_two(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 4, .tenant_percent = 50, .tenant_open = 9});
    request a[2] = {0};
    request b[2] = {0};
    enter(lane, &a[0], "a");
    enter(lane, &b[0], "b");
    assert_int_equal(enter(lane, &a[1], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &b[1], "b"), QG_LANE_WAITING);
    assert_true(hands_over(lane, &b[0], &b[1]) && a[1].is_admitted);
    qg_lane_free(lane);
}

static bool is_still_there(void *r)
{
    return !((request *)r)->has_left;
}

static void mark_dropped(void *r)
{
    ((request *)r)->is_dropped = true;
}

static void a_sweep_drops_those_who_left(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 1, .tenant_percent = 75, .tenant_open = 9});
    request running = {0};
    request gone = {.has_left = true};
    request patient = {0};
    enter(lane, &running, "a");
    enter(lane, &gone, "b");
    enter(lane, &patient, "c");
    qg_lane_sweep(lane, is_still_there, mark_dropped);
    assert_true(gone.is_dropped && !gone.ticket.share && !patient.is_dropped);
    assert_true(hands_over(lane, &running, &patient));
    qg_lane_free(lane);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tenants_take_turns),
        cmocka_unit_test(a_tenant_at_its_share_leaves_a_place_free),
        cmocka_unit_test(shares_shrink_as_the_lane_fills),
        cmocka_unit_test(one_departure_may_admit_two),
        cmocka_unit_test(a_sweep_drops_those_who_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
