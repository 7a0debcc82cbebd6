#include "unit.h"

#include "server/lane.h"

typedef struct {
    qg_ticket ticket;
    bool has_left;
    bool is_dropped;
} request;

static qg_entry enter(qg_lane *lane, request *r, const char *tenant)
{
    r->ticket.link.data = r;
    return qg_lane_enter(lane, &r->ticket, tenant);
}

static void tenants_take_turns(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 1, .tenant_places = 1, .tenant_open = 3});
    request a[4] = {0};
    request b[2] = {0};
    assert_int_equal(enter(lane, &a[0], "a"), QG_LANE_ENTERED);
    assert_int_equal(enter(lane, &a[1], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &a[2], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &a[3], "a"), QG_LANE_FULL);
    assert_int_equal(enter(lane, &b[0], "b"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &b[1], "b"), QG_LANE_WAITING);

    request *order[] = {&a[0], &b[0], &a[1], &b[1], &a[2], NULL};
    for (int i = 0; order[i]; i++)
        assert_ptr_equal(qg_lane_leave(lane, &order[i]->ticket), order[i + 1]);
    assert_int_equal(qg_lane_measure(lane).running + qg_lane_measure(lane).waiting, 0);
    qg_lane_free(lane);
}

static void a_tenant_at_its_share_leaves_a_place_free(G_GNUC_UNUSED void **state)
{
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 2, .tenant_places = 1, .tenant_open = 9});
    request a[2] = {0};
    request b = {0};
    assert_int_equal(enter(lane, &a[0], "a"), QG_LANE_ENTERED);
    assert_int_equal(enter(lane, &a[1], "a"), QG_LANE_WAITING);
    assert_int_equal(enter(lane, &b, "b"), QG_LANE_ENTERED);
    assert_null(qg_lane_leave(lane, &b.ticket));
    assert_ptr_equal(qg_lane_leave(lane, &a[0].ticket), &a[1]);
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
    qg_lane *lane = qg_lane_new((qg_lane_limits){.places = 1, .tenant_places = 1, .tenant_open = 9});
    request running = {0};
    request gone = {.has_left = true};
    request patient = {0};
    enter(lane, &running, "a");
    enter(lane, &gone, "b");
    enter(lane, &patient, "c");
    qg_lane_sweep(lane, is_still_there, mark_dropped);
    assert_true(gone.is_dropped && !gone.ticket.share && !patient.is_dropped);
    assert_ptr_equal(qg_lane_leave(lane, &running.ticket), &patient);
    qg_lane_free(lane);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tenants_take_turns),
        cmocka_unit_test(a_tenant_at_its_share_leaves_a_place_free),
        cmocka_unit_test(a_sweep_drops_those_who_left),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
