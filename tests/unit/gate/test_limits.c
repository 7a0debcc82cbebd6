/* Queries at and past the gate's limits, on a small stack and from many threads. */
#include <pthread.h>
#include <sys/resource.h>

#include "gate/stored_gate.h"
#include "unit.h"

enum { SMALL_STACK = 256 * 1024 };

static qg_gate *gate;

/* A query of the form: head, `count` openings, middle, `count` closings. */
typedef struct {
    const char *head, *opening, *middle, *closing;
} shape;

static const shape deep_shapes[] = {
    {"SELECT FROM orders WHERE 0 < ", "", "id", "+1"},
    {"SELECT ", "1+(", "1", ")"},
    {"SELECT ", "NOT ", "true", ""},
    {"SELECT ", "abs(", "1", ")"},
    {"SELECT ", "", "1", "::int"},
    {"SELECT ", "ROW(", "1", ")"},
    {"SELECT ARRAY", "[", "1", "]"},
    {"SELECT ", "CASE WHEN true THEN ", "1", " END"},
    {"SELECT ", "(SELECT ", "id FROM orders", ")"},
    {"SELECT 1 FROM tickets WHERE ", "(id>1 OR(id<9 AND", " 1/id>0", "))"},
    {"", "SELECT 1 FROM orders WHERE EXISTS(", "SELECT", ")"},
    {"", "SELECT*FROM(", "TABLE orders", ")s WHERE 1/id>0"},
    {"", "WITH w AS(", "TABLE orders", ")TABLE w"},
    {"", "", "TABLE orders", " UNION TABLE orders"},
    {"", "TABLE orders EXCEPT(", "TABLE orders", ")"},
    {"SELECT 1 FROM ", "(", "orders", " JOIN agents USING(id))j"},
    {"SELECT 1 FROM agents GROUP BY ", "GROUPING SETS(", "id", ")"},
};

typedef struct {
    char *sql;
    qg_status status;
    qg_status verified;
    qg_error err;
} job;

static char *spell(const shape *form, int count)
{
    GString *sql = g_string_new(form->head);
    for (int i = 0; i < count; i++)
        g_string_append(sql, form->opening);
    g_string_append(sql, form->middle);
    for (int i = 0; i < count; i++)
        g_string_append(sql, form->closing);
    return g_string_free(sql, FALSE);
}

static void *check_and_verify(void *data)
{
    job *work = data;
    g_autoptr(qg_scoped) scoped = NULL;
    work->status = qg_gate_check(&scoped, gate, &sales_caller, work->sql, strlen(work->sql), &work->err);
    if (work->status == QG_OK)
        work->verified = qg_gate_verify(gate, &sales_caller, qg_scoped_sql(scoped), &work->err);
    return NULL;
}

static pthread_t start(void *(*function)(void *), job *work)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    assert_int_equal(pthread_attr_setstacksize(&attributes, SMALL_STACK), 0);
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, &attributes, function, work), 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

/* Takes `sql`. */
static job on_small_stack(char *sql)
{
    job work = {.sql = sql};
    pthread_join(start(check_and_verify, &work), NULL);
    if (work.status == QG_OK && work.verified != QG_OK)
        fail_msg("%.80s passes the check but not the executor: %s", sql, work.err.message);
    g_clear_pointer(&work.sql, g_free);
    return work;
}

static void assert_accepted(char *sql)
{
    job work = on_small_stack(sql);
    if (work.status != QG_OK)
        fail_msg("%s: %s", work.err.code, work.err.message);
}

static void assert_refused(char *sql, const char *code, const char *limit)
{
    job work = on_small_stack(sql);
    assert_int_equal(work.status, QG_REFUSED);
    assert_string_equal(work.err.code, code);
    if (!strstr(work.err.message, limit))
        fail_msg("\"%s\" does not name %s", work.err.message, limit);
}

static int most_that_fit(const shape *form)
{
    return (QG_MAX_SQL_BYTES - 100) / (int)(strlen(form->opening) + strlen(form->closing));
}

static void modest_depth_is_accepted(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(deep_shapes); i++)
        assert_accepted(spell(&deep_shapes[i], 60));
}

static void the_deepest_that_fits_is_refused_by_name(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(deep_shapes); i++)
        assert_refused(spell(&deep_shapes[i], most_that_fit(&deep_shapes[i])), "too_deep", "1,000");
}

/* The deepest accepted query is the one most likely to overrun the stack, or the executor's own limit. */
static void every_depth_around_the_limit_is_safe(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(deep_shapes); i++) {
        int accepted = 60;
        int refused = most_that_fit(&deep_shapes[i]);
        while (refused - accepted > 1) {
            int count = (accepted + refused) / 2;
            job work = on_small_stack(spell(&deep_shapes[i], count));
            assert_true(work.status == QG_OK || work.status == QG_REFUSED);
            *(work.status == QG_OK ? &accepted : &refused) = count;
        }
        assert_in_range(accepted, 60, 1000);
    }
}

static void length_is_limited_to_the_byte(void **state)
{
    (void)state;
    assert_accepted(g_strdup_printf("%-*s", QG_MAX_SQL_BYTES, "SELECT 1"));
    assert_refused(g_strdup_printf("%-*s", QG_MAX_SQL_BYTES + 1, "SELECT 1"), "too_long", "64 KiB");
}

static void wide_queries_are_accepted(void **state)
{
    (void)state;
    assert_accepted(spell(&(shape){"SELECT id FROM tickets WHERE id IN (", "123456, ", "1)", ""}, 4999));
    assert_accepted(spell(&(shape){"", "", "SELECT id FROM tickets", " UNION SELECT id FROM orders"}, 299));
    assert_accepted(spell(&(shape){"SELECT id FROM orders WHERE ", "1 / id > 0 AND ", "true", ""}, 2000));
}

static char *doubling_ctes(const char *first, const char *step)
{
    GString *sql = g_string_new(NULL);
    g_string_printf(sql, "WITH c0 AS (%s)", first);
    for (int i = 0; i < 60; i++)
        g_string_append_printf(sql, ", c%d AS (SELECT %s FROM c%d c)", i + 1, step, i);
    return g_string_free(g_string_append(sql, " TABLE c60"), FALSE);
}

static void columns_that_double_are_refused(void **state)
{
    (void)state;
    assert_refused(doubling_ctes("SELECT 1", "*, *"), "too_many_columns", "1,664");
    assert_refused(doubling_ctes("TABLE accounts", "c.*, c.*"), "too_many_columns", "1,664");
}

/* At the bottom of the nest, a few bytes read 800,000 columns. */
static char *many_reads_within(const char *opening, const char *closing, int depth)
{
    g_autofree char *wide = spell(&(shape){"SELECT FROM (SELECT ", "1,", "1) s WHERE EXISTS(", ""}, 1599);
    g_autofree char *reads = spell(&(shape){"SELECT ROW(", "s,", "s)", ""}, 499);
    g_autofree char *nest = spell(&(shape){wide, opening, reads, closing}, depth);
    return g_strconcat(nest, ")", NULL);
}

static long peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_maxrss / 1024;
}

static void what_each_level_repeats_counts_against_the_limits(void **state)
{
    (void)state;
    long before = peak_megabytes();
    assert_refused(many_reads_within("SELECT WHERE(", ")", 300), "too_complex", "limit");
    assert_refused(many_reads_within("", " UNION SELECT", 900), "too_complex", "limit");
    g_autofree char *keys = spell(&(shape){"(", "1,", "1)", ""}, 20000);
    assert_refused(spell(&(shape){"SELECT id FROM agents GROUP BY ", "GROUPING SETS(", keys, ")"}, 900),
                   "too_complex", "limit");
    assert_in_range(peak_megabytes() - before, 0, 400); /* with room for a sanitizer's quarantine */
}

static void *check_repeatedly(void *data)
{
    job *work = data;
    g_autofree char *first = NULL;
    for (int i = 0; i < 300 && work->status == QG_OK; i++) {
        g_autoptr(qg_scoped) scoped = NULL;
        qg_caller caller = {.tenant = work->sql};
        const char *sql = "SELECT phone, count(*) FROM accounts a JOIN orders USING (id) GROUP BY 1";
        work->status = qg_gate_check(&scoped, gate, &caller, sql, strlen(sql), &work->err);
        if (work->status == QG_OK && !first)
            first = g_strdup(qg_scoped_sql(scoped));
        if (work->status == QG_OK &&
            !(g_str_equal(first, qg_scoped_sql(scoped)) && strstr(first, caller.tenant)))
            work->status = QG_INVALID;
    }
    return NULL;
}

static void threads_at_once_keep_their_own_callers(void **state)
{
    (void)state;
    job jobs[16];
    pthread_t threads[G_N_ELEMENTS(jobs)];
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        jobs[i] = (job){.sql = g_strdup_printf("tenant-%zx", i)};
        threads[i] = start(check_repeatedly, &jobs[i]);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        pthread_join(threads[i], NULL);
        g_free(jobs[i].sql);
        assert_int_equal(jobs[i].status, QG_OK);
    }
}

/* Left alone, libpg_query takes a pthread key for each thread, and a process has 1,024. */
static void five_thousand_short_lived_threads(void **state)
{
    (void)state;
    for (int i = 0; i < 5000; i++) {
        job work = on_small_stack(g_strdup(i % 10 ? "SELECT id FROM tickets" : "SELECT FROM WHERE"));
        assert_int_equal(work.status, i % 10 ? QG_OK : QG_REFUSED);
    }
    pthread_key_t key;
    assert_int_equal(pthread_key_create(&key, NULL), 0);
    pthread_key_delete(key);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(modest_depth_is_accepted),
        cmocka_unit_test(the_deepest_that_fits_is_refused_by_name),
        cmocka_unit_test(every_depth_around_the_limit_is_safe),
        cmocka_unit_test(length_is_limited_to_the_byte),
        cmocka_unit_test(wide_queries_are_accepted),
        cmocka_unit_test(columns_that_double_are_refused),
        cmocka_unit_test(what_each_level_repeats_counts_against_the_limits),
        cmocka_unit_test(threads_at_once_keep_their_own_callers),
        cmocka_unit_test(five_thousand_short_lived_threads),
    };
    gate = open_stored_gate();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    qg_gate_free(gate);
    return failures;
}
