/* Opening a pool connects to nothing, so these URLs are only read. */
#include "db/pool.h"
#include "unit.h"

static void accepts_every_form_that_libpq_does(void **state G_GNUC_UNUSED)
{
    const char *const urls[] = {"app", "host=/run/a@b dbname=app password='a b'", "host=@abstract",
                                "postgres://me:p%40ss@a.invalid:5432,b.invalid:5433/app?sslmode=require",
                                "postgresql://[::1]/app"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autoptr(qg_pool) pool = NULL;
        qg_error err;
        assert_int_equal(qg_pool_open_url(&pool, urls[i], &err), QG_OK);
    }
}

static void refuses_a_malformed_url_without_quoting_its_password(void **state G_GNUC_UNUSED)
{
    const char *const urls[] = {"mysql://me:hunter2@db.invalid/app",
                                "postgresql://me:hunter2%zz@db.invalid/app",
                                "postgresql://me:x@hunter2@db.invalid/app",
                                "postgresql://me:hunter2/x@db.invalid/app", "password=x hunter2"};
    for (size_t i = 0; i < G_N_ELEMENTS(urls); i++) {
        g_autoptr(qg_pool) pool = NULL;
        qg_error err;
        assert_int_equal(qg_pool_open_url(&pool, urls[i], &err), QG_INVALID);
        assert_null(strstr(err.message, "hunter2"));
        assert_null(strstr(err.hint, "hunter2"));
    }
}

static void blames_the_parameters_of_an_otherwise_sound_url(void **state G_GNUC_UNUSED)
{
    g_autoptr(qg_pool) pool = NULL;
    qg_error err;
    assert_int_equal(qg_pool_open_url(&pool, "postgresql://me:x@db.invalid/app?schema=public", &err),
                     QG_INVALID);
    assert_non_null(strstr(err.message, "parameter"));
    assert_int_equal(qg_pool_open_url(&pool, "mysql://me:x@db.invalid/app?schema=public", &err), QG_INVALID);
    assert_null(strstr(err.message, "parameter"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blames_the_parameters_of_an_otherwise_sound_url),
        cmocka_unit_test(accepts_every_form_that_libpq_does),
        cmocka_unit_test(refuses_a_malformed_url_without_quoting_its_password),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
