#include "unit.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>

#include "store/select.h"

typedef struct {
    char *folder;
    qg_store *store;
} fixture;

static const qg_caller ann = {"acme", "ann", (const char *const[]){"sales", "hr"}, 2, NULL};

static int open_store(void **state)
{
    fixture *test = g_new0(fixture, 1);
    test->folder = g_dir_make_tmp("querygate-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(test->folder, "querygate.yaml", NULL);
    g_autoptr(qg_config) config = NULL;
    qg_error err;
    assert_int_equal(qg_config_parse(&config, path, "audit: {}", 9, &err), QG_OK);
    assert_int_equal(qg_store_open(&test->store, config, &err), QG_OK);
    *state = test;
    return 0;
}

static void delete_files(const fixture *test)
{
    g_autoptr(GDir) folder = g_dir_open(test->folder, 0, NULL);
    for (const char *name; (name = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(test->folder, name, NULL);
        g_unlink(path);
    }
}

static int close_store(void **state)
{
    fixture *test = *state;
    qg_store_free(test->store);
    delete_files(test);
    g_rmdir(test->folder);
    g_free(test->folder);
    g_free(test);
    return 0;
}

static qg_record answered(char id[QG_ID_SIZE], qg_caller caller)
{
    qg_id_new(id);
    return (qg_record){.id = id,
                       .kind = "ask",
                       .status = "answered",
                       .caller = caller,
                       .question = "how many?",
                       .sql = "SELECT 1",
                       .scoped_sql = "SELECT scoped",
                       .policy_digest = "old",
                       .columns_json = "[]",
                       .rows_json = "[[\"secret\"]]",
                       .row_count = 1};
}

static qg_status append(qg_store *store, char id[QG_ID_SIZE], qg_caller caller)
{
    qg_error err;
    qg_record record = answered(id, caller);
    return qg_audit_append(store, &record, &err);
}

/* Whether the reader's view of a record holds `text`. */
static bool sees(qg_store *store, qg_audit_reader reader, const char *id, const char *text)
{
    g_auto(qg_buf) json = QG_BUF(4096);
    qg_error err;
    return qg_audit_show(&json, store, &reader, id, &err) == QG_OK && strstr(qg_buf_text(&json), text);
}

static void count_entry(void *count, G_GNUC_UNUSED const char *const *entry)
{
    ++*(int *)count;
}

static int count_records(qg_store *store)
{
    int count = 0;
    qg_error err;
    assert_int_equal(
        qg_audit_select(store, &(qg_audit_query){0}, &(qg_row_visitor){count_entry, &count}, &err), QG_OK);
    return count;
}

static void a_reader_finds_only_their_own_records(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    const qg_caller nobody = {.tenant = "acme"};
    char id[QG_ID_SIZE], nobodys[QG_ID_SIZE];
    assert_int_equal(append(store, id, ann), QG_OK);
    assert_int_equal(append(store, nobodys, nobody), QG_OK);

    assert_true(sees(store, (qg_audit_reader){&ann, "old", false}, id, "secret"));
    const qg_caller others[] = {{.tenant = "acme", .user = "bob"},
                                {.tenant = "other", .user = "ann"},
                                {.user = "ann"},
                                nobody,
                                {.tenant = "acme", .user = ""}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++) {
        qg_audit_reader reader = {&others[i], "old", true};
        assert_false(sees(store, reader, id, "id"));
        assert_false(sees(store, reader, nobodys, "id"));
        g_auto(qg_buf) list = QG_BUF(4096);
        g_auto(qg_audit_turn) turn = {0};
        qg_error err;
        qg_audit_filter wish = {.tenant = "acme", .user = "ann"};
        assert_int_equal(qg_audit_list(&list, store, &reader, &wish, 10, &err), QG_OK);
        assert_string_equal(qg_buf_text(&list), "{\"records\":[],\"next\":null}");
        assert_int_equal(qg_audit_find_turn(&turn, store, &others[i], id, &err), QG_REFUSED);
    }
}

static void rows_are_withheld_once_access_changes(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    char id[QG_ID_SIZE];
    assert_int_equal(append(store, id, ann), QG_OK);
    qg_caller reordered = {"acme", "ann", (const char *const[]){"hr", "sales", "hr"}, 3, NULL};
    qg_caller demoted = {"acme", "ann", (const char *const[]){"sales"}, 1, NULL};

    assert_true(sees(store, (qg_audit_reader){&reordered, "old", false}, id, "secret"));
    assert_false(sees(store, (qg_audit_reader){&demoted, "old", true}, id, "secret"));
    assert_true(sees(store, (qg_audit_reader){&demoted, "old", true}, id, "\"rows_withheld\":true"));
    assert_false(sees(store, (qg_audit_reader){&ann, "new", true}, id, "secret"));
    assert_false(sees(store, (qg_audit_reader){&ann, "old", false}, id, "scoped"));
    assert_true(sees(store, (qg_audit_reader){&ann, "old", true}, id, "SELECT scoped"));
}

static void a_caller_sees_only_the_code_of_a_failure(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    char id[QG_ID_SIZE];
    qg_error err;
    qg_record failed = answered(id, ann);
    failed.status = "failed";
    failed.code = "database_unavailable";
    failed.message = "db.internal is down";
    failed.attempts = &(qg_record_attempt){"SELECT 1", failed.code, failed.message};
    failed.attempt_count = 1;
    assert_int_equal(qg_audit_append(store, &failed, &err), QG_OK);
    assert_true(sees(store, (qg_audit_reader){&ann, "old", true}, id, "database_unavailable"));
    assert_false(sees(store, (qg_audit_reader){&ann, "old", true}, id, "db.internal"));
}

static void only_an_answer_can_be_followed(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    char id[QG_ID_SIZE];
    qg_error err;
    g_auto(qg_audit_turn) turn = {0};
    qg_record blocked = answered(id, ann);
    blocked.status = "blocked";
    assert_int_equal(qg_audit_append(store, &blocked, &err), QG_OK);
    assert_int_equal(qg_audit_find_turn(&turn, store, &ann, id, &err), QG_REFUSED);
    assert_int_equal(qg_audit_find_turn(&turn, store, &ann, "no id", &err), QG_REFUSED);

    assert_int_equal(append(store, id, ann), QG_OK);
    assert_int_equal(qg_audit_find_turn(&turn, store, &ann, id, &err), QG_OK);
    assert_string_equal(turn.question, "how many?");
    assert_string_equal(turn.sql, "SELECT 1");
}

enum { THREADS = 24, EACH = 25 };

/* Counts the records that were acknowledged. */
static void *append_many(void *store)
{
    size_t acknowledged = 0;
    for (int i = 0; i < EACH; i++) {
        char id[QG_ID_SIZE];
        acknowledged += append(store, id, ann) == QG_OK;
    }
    return GSIZE_TO_POINTER(acknowledged);
}

static size_t append_from_threads(qg_store *store)
{
    GThread *threads[THREADS];
    size_t acknowledged = 0;
    for (int i = 0; i < THREADS; i++)
        threads[i] = g_thread_new(NULL, append_many, store);
    for (int i = 0; i < THREADS; i++)
        acknowledged += GPOINTER_TO_SIZE(g_thread_join(threads[i]));
    return acknowledged;
}

static void threads_share_commits_and_lose_nothing(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    assert_int_equal(append_from_threads(store), THREADS * EACH);
    assert_int_equal(count_records(store), THREADS * EACH);
}

static void a_full_disk_fails_whole_batches_and_then_heals(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){96 * 1024, usual.rlim_max});
    size_t acknowledged = append_from_threads(store);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_in_range(acknowledged, 1, THREADS * EACH - 1);
    assert_int_equal(count_records(store), acknowledged);
    assert_int_equal(append_from_threads(store), THREADS * EACH);
}

static void a_deleted_file_is_noticed(void **state)
{
    fixture *test = *state;
    char id[QG_ID_SIZE];
    assert_int_equal(append(test->store, id, ann), QG_OK);
    delete_files(test);
    assert_int_equal(append(test->store, id, ann), QG_OK);
    assert_true(sees(test->store, (qg_audit_reader){&ann, "old", false}, id, "secret"));
    assert_int_equal(count_records(test->store), 1);
}

static void bad_bytes_are_replaced_and_huge_callers_refused(void **state)
{
    qg_store *store = ((fixture *)*state)->store;
    char id[QG_ID_SIZE];
    qg_error err;
    qg_record record = answered(id, ann);
    record.sql = "SELECT \xff";
    assert_int_equal(qg_audit_append(store, &record, &err), QG_OK);
    assert_true(sees(store, (qg_audit_reader){&ann, "old", false}, id, "SELECT \xef\xbf\xbd"));

    g_autofree char *huge = g_strnfill(3000, 'u');
    assert_int_equal(append(store, id, (qg_caller){.user = huge}), QG_INVALID);
}

#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, open_store, close_store)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORE_TEST(a_reader_finds_only_their_own_records),
        STORE_TEST(rows_are_withheld_once_access_changes),
        STORE_TEST(a_caller_sees_only_the_code_of_a_failure),
        STORE_TEST(only_an_answer_can_be_followed),
        STORE_TEST(threads_share_commits_and_lose_nothing),
        STORE_TEST(a_full_disk_fails_whole_batches_and_then_heals),
        STORE_TEST(a_deleted_file_is_noticed),
        STORE_TEST(bad_bytes_are_replaced_and_huge_callers_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
