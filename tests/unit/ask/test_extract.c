#include "unit.h"

#include <glib.h>

#include "ask/extract.h"

#define TWO_CTES "WITH a AS (\n  SELECT 1 AS x\n),\n\nb AS (SELECT x FROM a)\nSELECT * FROM b"

static const char *const found[][2] = {
    {"SELECT 1", "SELECT 1"},
    {"select 1 ;\n", "select 1"},
    {"Select a From t", "Select a From t"},
    {"Note: with these tables, try this:\nselect 1", "select 1"},
    {"The query is: `SELECT a FROM (SELECT 1 a) t`", "SELECT a FROM (SELECT 1 a) t"},
    {"note: ;$ SELECT 2", "SELECT 2"},
    {"Try `; SELECT 2`", "SELECT 2"},
    {"SQLQuery: SELECT 1", "SELECT 1"},
    {"**SQL:** SELECT 1", "SELECT 1"},
    {"Question: which?\nSQLQuery: SELECT a\nFROM t\nSQLResult: [(1,)]\nAnswer: 1", "SELECT a\nFROM t"},
    {"With these tables, this does it:\n```sql\n" TWO_CTES ";\n```\nIt selects x.", TWO_CTES},
    {"With these tables, this does it:\n" TWO_CTES, TWO_CTES},
    {"Select the rows like this.\r\n```SQL\r\nSELECT a\r\nFROM t\r\n```", "SELECT a\r\nFROM t"},
    {"```sql SELECT 1```", "SELECT 1"},
    {"```SELECT\n1```", "SELECT\n1"},
    {"```postgresql\nSELECT 1", "SELECT 1"},
    {"```sql\nSELECT '```'\n```", "SELECT '```'"},
    {"```sql\nCREATE TABLE t (a int);\n```\nSo:\n```sql\nSELECT a FROM t\n```\n```\n a\n---\n```",
     "SELECT a FROM t"},
    {"```sql\nSELECT 1\n```\nAgain:\n```sql\nSELECT 1;\n```", "SELECT 1"},
    {"Here is a SELECT statement:\nSELECT a FROM t", "SELECT a FROM t"},
    {"The query is SELECT a FROM t UNION\nSELECT b FROM u", "SELECT a FROM t UNION\nSELECT b FROM u"},
    {"The query is SELECT a FROM t;\nIt lists them.", "SELECT a FROM t"},
    {"Use `count` on `t`: `SELECT count(*) FROM t`.", "SELECT count(*) FROM t"},
    {"{\"sql\": \"SELECT \\\"a\\\" FROM t;\"}", "SELECT \"a\" FROM t"},
    {"```json\n{\"query\": \"SELECT 1\"}\n```", "SELECT 1"},
    {"/* SELECT 2 */ SELECT 1", "SELECT 1"},
    {"-- SELECT 2\n/* SELECT 3 */\nSELECT 1", "SELECT 1"},
    {"(SELECT 1) UNION (SELECT 2)", "(SELECT 1) UNION (SELECT 2)"},
    {"(\n  SELECT 1\n) UNION SELECT 2", "(\n  SELECT 1\n) UNION SELECT 2"},
    {"SELECT 1; -- one\nThis returns one.", "SELECT 1"},
    {"SELECT 1;\n\nWith this you get one.", "SELECT 1"},
    {"SELECT a FROM t\n\nThis lists each a.", "SELECT a FROM t"},
    {"SELECT ';', E'\\';', \";\", $x$;$x$ /* ; */ -- ;\nFROM t; Done",
     "SELECT ';', E'\\';', \";\", $x$;$x$ /* ; */ -- ;\nFROM t"},
    {"SELECT 'CANNOT' || '_ANSWER', a = 'CANNOT_ANSWER'",
     "SELECT 'CANNOT' || '_ANSWER', a = 'CANNOT_ANSWER'"},
};

/* Running a part of any of these would give an answer to some other query. */
static const char *const kept_whole[] = {
    "SELECT 1; END; DELETE FROM t",
    "SELECT a FROM t WHERE a = 1; AND b = 2",
    "SELECT a FROM t WHERE a = 1\n\nAnd b = 2",
    "SELECT a FROM t WHERE a =\nPrice * 2 -- doubled.",
    "SELECT a FROM t WHERE a =\nPrice * 2.",
    "SELECT a,\nTotal::int FROM t",
    "SELECT 'a\n\nThis is text.\n' FROM t",
    "DELETE FROM t WHERE a IN (SELECT a FROM u)",
    "CREATE TABLE u AS\nSELECT * FROM t",
    "EXPLAIN SELECT 1",
};

static const char *const refused[][2] = {
    {"", "no_sql"},
    {"{\"sql\": \" ;\"}", "no_sql"},
    {"I cannot write a SELECT for this.", "no_sql"},
    {"```sql\n```", "no_sql"},
    {"{\"sql\": 1}", "no_sql"},
    {"```sql\nSELECT 1\n```\nor\n```sql\nSELECT 2\n```", "several_queries"},
    {"CANNOT_ANSWER", "declined"},
    {"Sorry: CANNOT_ANSWER.", "declined"},
    {"CANNOT_ANSWER\nThe closest is:\nSELECT 1", "declined"},
    {"SELECT 'CANNOT_ANSWER';", "declined"},
};

static void assert_extracts(const char *reply, const char *expected)
{
    g_autofree char *sql = NULL;
    qg_error err;
    if (qg_extract_sql(&sql, reply, &err) != QG_OK)
        fail_msg("%s: %s", err.code, reply);
    assert_string_equal(sql, expected);
}

static void finds_the_statement(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(found); i++)
        assert_extracts(found[i][0], found[i][1]);
}

static void never_takes_a_part(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kept_whole); i++)
        assert_extracts(kept_whole[i], kept_whole[i]);
}

static void says_why_there_is_no_query(void **state G_GNUC_UNUSED)
{
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        char *sql = NULL;
        qg_error err;
        assert_int_equal(qg_extract_sql(&sql, refused[i][0], &err), QG_REFUSED);
        assert_string_equal(err.code, refused[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_the_statement),
                                       cmocka_unit_test(never_takes_a_part),
                                       cmocka_unit_test(says_why_there_is_no_query)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
