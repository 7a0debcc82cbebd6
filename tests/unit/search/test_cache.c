#include "unit.h"

#include <stdatomic.h>

#include "search/cache.h"

enum { WAITERS = 4 };

/* The first making waits until `awaited` other threads are waiting for it, and ends with `first_outcome`. */
typedef struct {
    qg_cache *cache;
    qg_status first_outcome;
    int awaited;
    atomic_int makings;
    atomic_int waiting;
} scene;

typedef struct {
    scene *shared;
    bool has_waited;
} visitor;

static qg_status make(char **out, void *data, qg_error *err)
{
    scene *shared = data;
    bool is_first = shared->makings++ == 0;
    while (is_first && shared->waiting < shared->awaited)
        g_usleep(1000);
    if (is_first && shared->first_outcome != QG_OK)
        return qg_fail(err, shared->first_outcome, "failed", "it failed");
    *out = g_strdup("text");
    return QG_OK;
}

static bool note_waiting(void *data)
{
    visitor *one = data;
    one->shared->waiting += !one->has_waited;
    one->has_waited = true;
    return false;
}

static bool get(scene *shared, const char *key)
{
    qg_observer observer = {.is_cancelled = note_waiting, .data = &(visitor){.shared = shared}};
    g_autofree char *text = NULL;
    qg_error err;
    return qg_cache_get(&text, shared->cache, &(qg_cache_lookup){key, make, shared, &observer}, &err) ==
               QG_OK &&
           g_str_equal(text, "text");
}

static void *visit(void *shared)
{
    return GINT_TO_POINTER(get(shared, "key"));
}

static int count_served_together(scene *shared)
{
    GThread *threads[WAITERS + 1];
    int served = 0;
    shared->cache = qg_cache_new(8);
    shared->awaited = WAITERS;
    for (int i = 0; i <= WAITERS; i++)
        threads[i] = g_thread_new(NULL, visit, shared);
    for (int i = 0; i <= WAITERS; i++)
        served += GPOINTER_TO_INT(g_thread_join(threads[i]));
    return served;
}

static void shares_one_making(void **state G_GNUC_UNUSED)
{
    scene shared = {0};
    assert_int_equal(count_served_together(&shared), WAITERS + 1);
    assert_int_equal(shared.makings, 1);
    qg_cache_free(shared.cache);
}

static void shares_a_failure_but_does_not_keep_it(void **state G_GNUC_UNUSED)
{
    scene shared = {.first_outcome = QG_UNAVAILABLE};
    assert_int_equal(count_served_together(&shared), 0);
    assert_int_equal(shared.makings, 1);
    assert_true(get(&shared, "key"));
    qg_cache_free(shared.cache);
}

static void a_waiter_takes_over_when_the_maker_leaves(void **state G_GNUC_UNUSED)
{
    scene shared = {.first_outcome = QG_CANCELLED};
    assert_int_equal(count_served_together(&shared), WAITERS);
    assert_int_equal(shared.makings, 2);
    qg_cache_free(shared.cache);
}

static int count_makings(size_t capacity, const char *keys)
{
    scene shared = {.cache = qg_cache_new(capacity)};
    for (; *keys; keys++)
        assert_true(get(&shared, (char[]){*keys, '\0'}));
    qg_cache_free(shared.cache);
    return shared.makings;
}

static void evicts_the_least_recently_used(void **state G_GNUC_UNUSED)
{
    assert_int_equal(count_makings(2, "abaca"), 3);
    assert_int_equal(count_makings(2, "abacb"), 4);
    assert_int_equal(count_makings(0, "aaa"), 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shares_one_making),
        cmocka_unit_test(shares_a_failure_but_does_not_keep_it),
        cmocka_unit_test(a_waiter_takes_over_when_the_maker_leaves),
        cmocka_unit_test(evicts_the_least_recently_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
