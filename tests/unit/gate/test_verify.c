/* The executor's second opinion, on scoped SQL that has been tampered with. */
#include "gate/stored_gate.h"
#include "unit.h"

static qg_gate *gate;

typedef struct {
    const char *query;
    const char *pattern; /* in the query's scoped SQL */
    const char *replacement;
} tampering;

#define TICKETS "SELECT t.id FROM tickets t"
#define LEFT_JOIN TICKETS " LEFT JOIN agents a ON a.id = t.agent_id"
#define ORDERS "SELECT o.id FROM orders o"
#define PEEK "SELECT s.peek FROM (SELECT 1 AS peek) s"
#define NEAR_PEEK "SELECT (SELECT s.peek FROM (SELECT 1 AS one) u) FROM (SELECT 1 AS peek) s"
#define SEARCH                                                                                  \
    "WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT n FROM r) SEARCH DEPTH FIRST BY n SET peek " \
    "SELECT r.peek FROM r"
#define FIELD "SELECT (s).one FROM (SELECT 1 AS one) s"

static const tampering tamperings[] = {
    {TICKETS, "'acme'", "'globex'"},
    {TICKETS, "'acme'", "'acme'::char(1)"},
    {TICKETS, "'acme'", "t.tenant_id"},
    {TICKETS, "= 'acme'", "<> 'acme'"},
    {TICKETS, "= 'acme'", "OPERATOR(public.=) 'acme'"},
    {TICKETS, "t.tenant_id", "t.status"},
    {TICKETS, "t.tenant_id", "NOT t.tenant_id"},
    {TICKETS, "t.tenant_id = 'acme' AND", ""},
    {TICKETS, " AND ", " OR "},
    {TICKETS, "'support'", "'support', 'hr'"},
    {TICKETS, " IN ", " NOT IN "},
    {TICKETS, " LIMIT", " OR true LIMIT"},
    {TICKETS, " WHERE", ", public.tickets u WHERE"},
    {TICKETS, "tickets t", "tickets t (tenant_id, a, b, c, d, e, f, g, h, i, j, k)"},
    {TICKETS, "public.tickets", "other_schema.tickets"},
    {TICKETS, "public.tickets", "tickets"},
    {TICKETS, "public.tickets t", "public.tickets t TABLESAMPLE SYSTEM (1)"},
    {TICKETS, "^SELECT", "SELECT (SELECT count(*) FROM public.tickets),"},
    {TICKETS, "^SELECT", "SELECT (SELECT count(*) FROM public.secrets),"},
    {TICKETS, "^SELECT", "SELECT pg_read_file('a'),"},
    {TICKETS, "^SELECT", "SELECT public.lower(1),"},
    {TICKETS, "^SELECT", "SELECT $1,"},
    {TICKETS, "^SELECT", "SELECT current_user,"},
    {TICKETS, "^", "SELECT id FROM public.tickets UNION "},
    {TICKETS, "^", "WITH w AS (TABLE public.tickets) "},
    {TICKETS, "^", "WITH w AS (DELETE FROM public.countries) "},
    {TICKETS, "^", "WITH tickets AS (TABLE tickets) "},
    {TICKETS, "^", "EXPLAIN "},
    {TICKETS, " FROM", " INTO copied FROM"},
    {TICKETS, "$", " FOR UPDATE"},
    {TICKETS, "$", "; SELECT 1"},
    {TICKETS, "$", " OFFSET (SELECT count(*) FROM public.tickets)"},
    {TICKETS, " LIMIT 61", ""},
    {TICKETS, "LIMIT 61", "LIMIT 62"},
    {TICKETS, "LIMIT 61", "LIMIT ALL"},
    {TICKETS, "LIMIT 61", "LIMIT GREATEST(1000, 61)"},
    {TICKETS, "LIMIT 61", "ORDER BY 1 FETCH FIRST 61 ROWS WITH TIES"},
    {LEFT_JOIN, "LEFT", "RIGHT"},
    {LEFT_JOIN, "LEFT", "FULL"},
    {LEFT_JOIN, "a.tenant_id", "t.tenant_id"},
    {"TABLE documents", "\"support\"", "\"support\",\"hr\""},
    {"TABLE documents", "\"support\"", "\"support\",hr"},
    {"TABLE documents", "&&", "<@"},
    {"TABLE drafts", "'ada'", "'bob'"},
    {"SELECT id FROM accounts", "IS NULL", "IS NOT NULL"},
    {"SELECT id FROM quotas", "< 7", "< 8"},
    {ORDERS, "EXISTS", "NOT EXISTS"},
    {ORDERS, "SELECT FROM", "SELECT count(*) FROM"},
    {ORDERS, "o.account_id", "o.id"},
    {ORDERS, "'acme'", "'globex'"},
    {ORDERS, "public.accounts", "public.quotas"},
    {ORDERS, "\\) LIMIT", ") IS NOT NULL LIMIT"},
    {ORDERS, "\\) LIMIT", " UNION SELECT) LIMIT"},
    {ORDERS, "\\) LIMIT", " HAVING true) LIMIT"},
    {"TABLE order_lines", "'acme'", "'globex'"},
    {TICKETS, "t\\.id", "t.peek"},
    {TICKETS, "t\\.id", "t.to_json"},
    {TICKETS, "t\\.id", "t.record"},
    {TICKETS, "t\\.id", "public.tickets.peek"},
    {TICKETS, "t\\.id", "(t.id).pg_sleep"},
    {TICKETS, "t\\.id", "(t.id::pg_catalog.int4).pg_sleep"},
    {PEEK, "s\\(peek\\)", "s(other)"},
    {PEEK, " AS peek\\) s\\(peek\\)", ") s"},
    {PEEK, "s.peek FROM", "(VALUES (1) ORDER BY \"*VALUES*\".peek) FROM (SELECT 1 AS peek) \"*VALUES*\","},
    {NEAR_PEEK, "\\) u\\b", ") s"},
    {NEAR_PEEK, "\\) u\\b", ") u JOIN (SELECT 1 AS one) v USING (one) AS s"},
    {NEAR_PEEK, "s.peek FROM", "FROM (SELECT) s, LATERAL (SELECT s.peek) v,"},
    {NEAR_PEEK, "s.peek FROM", "(SELECT FROM (SELECT 1 AS peek) u, (SELECT u.peek) v) FROM"},
    {NEAR_PEEK, "s.peek FROM",
     "(SELECT FROM (SELECT 1 AS peek) u, (SELECT) v JOIN (SELECT) w ON u.peek) FROM"},
    {NEAR_PEEK, "s.peek FROM", "(SELECT u.peek FROM ((SELECT 1 AS peek) u CROSS JOIN (SELECT) v) j) FROM"},
    {SEARCH, "r.peek FROM r r", "r.peek FROM (SELECT * FROM r r OFFSET 0) r"},
    {"SELECT n FROM abs(1) n", "n\\.n", "n.pg_sleep"},
    {FIELD, "\\)\\.one", ").peek"},
    {FIELD, "\\)\\.one", ").one.pg_sleep"},
    {FIELD, "pg_catalog.record\\)\\.one", "public.stage).peek"},
};

static char *scope(const qg_caller *caller, const char *query)
{
    qg_error err;
    g_autoptr(qg_scoped) scoped = NULL;
    if (qg_gate_check(&scoped, gate, caller, query, strlen(query), &err) != QG_OK ||
        qg_gate_verify(gate, caller, qg_scoped_sql(scoped), &err) != QG_OK)
        fail_msg("%s: %s", query, err.message);
    return g_strdup(qg_scoped_sql(scoped));
}

static bool is_refused(const qg_caller *caller, const char *sql)
{
    qg_error err;
    qg_status status = qg_gate_verify(gate, caller, sql, &err);
    if (status != QG_OK && g_str_equal(err.code, "syntax_error"))
        fail_msg("the test's own SQL is broken: %s", sql);
    return status == QG_REFUSED;
}

static void tampered_text_is_refused(void **state)
{
    (void)state;
    int admitted = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tamperings); i++) {
        g_autofree char *scoped = scope(&sales_caller, tamperings[i].query);
        g_autoptr(GRegex) pattern = g_regex_new(tamperings[i].pattern, 0, 0, NULL);
        g_autofree char *tampered =
            g_regex_replace_literal(pattern, scoped, -1, 0, tamperings[i].replacement, 0, NULL);
        assert_string_not_equal(tampered, scoped);
        if (!is_refused(&sales_caller, tampered)) {
            print_error("admitted: %s\n", tampered);
            admitted++;
        }
    }
    assert_int_equal(admitted, 0);
}

static void unscoped_text_is_refused(void **state)
{
    (void)state;
    const qg_policy *policy = qg_gate_policy(gate);
    for (size_t i = 0; i < policy->table_count; i++) {
        g_autofree char *sql = g_strdup_printf("SELECT 1 FROM %s LIMIT 1", policy->tables[i].sql);
        assert_int_equal(is_refused(&sales_caller, sql), !g_str_equal(policy->tables[i].name, "countries"));
    }
}

static void text_scoped_for_another_caller_is_refused(void **state)
{
    (void)state;
    g_autofree char *scoped = scope(&sales_caller, "SELECT 1 FROM tickets, drafts, quotas");
    qg_caller others[] = {sales_caller, sales_caller, sales_caller, sales_caller, {0}};
    others[0].tenant = "globex";
    others[1].user = "bob";
    others[2].group_count = 1;
    others[3].groups = (const char *const[]){"support", "marketing"};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_true(is_refused(&others[i], scoped));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tampered_text_is_refused),
        cmocka_unit_test(unscoped_text_is_refused),
        cmocka_unit_test(text_scoped_for_another_caller_is_refused),
    };
    gate = open_stored_gate();
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    qg_gate_free(gate);
    return failures;
}
