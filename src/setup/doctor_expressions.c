/* The gate knows only the names in a filter or mask. PostgreSQL knows whether its types fit. */
#include "db/execute.h"
#include "db/failure.h"
#include "db/transaction.h"
#include "gate/template.h"
#include "setup/findings.h"

enum { SAMPLE_ROWS = 100 };

static const char check[] = "filters and masks";
static const char filter_remedy[] =
    "Make it a condition that is true or false for every row, and compare\n"
    "only matching types, as in `deleted_at IS NULL` or `state::text <> 'gone'`.";
static const char mask_remedy[] =
    "Make it give a value of the column's type for every row, or end it in a cast\n"
    "of its own, as in `('***' || right(card::text, 4))::text`.";

typedef struct {
    qg_findings *findings;
    qg_pool *pool;
    size_t tried;
    size_t noted;
} trial;

/* A table's filter, or the mask of one of its columns. Its SQL calls the table `t`. */
typedef struct {
    const qg_table *table;
    const qg_column *masked; /* NULL for the filter */
    const char *sql;
    const char *rows; /* the condition under which it is evaluated */
} expression;

static const qg_caller nobody;

static const char *render(qg_arena *arena, const char *template)
{
    g_auto(qg_buf) sql = QG_BUF(G_MAXINT);
    qg_render_template(&sql, template, "t");
    return qg_arena_printf(arena, "(%s)", qg_buf_text(&sql));
}

/* As a caller, so that database.settings apply. */
static qg_status run(PGresult **out, const trial *t, const char *sql, qg_error *err)
{
    qg_transaction transaction = {.statements = &(qg_statement){.sql = sql}, .count = 1, .caller = &nobody};
    return qg_transact(out, t->pool, &transaction, err);
}

static bool has_state(const PGresult *result, const char *prefix)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state && g_str_has_prefix(state, prefix);
}

static void note(trial *t, const expression *e, qg_health health, const char *remedy, const char *words)
{
    t->noted++;
    if (e->masked)
        qg_note(t->findings, check, health, remedy, "the mask of %s.%s %s", e->table->sql, e->masked->sql,
                words);
    else
        qg_note(t->findings, check, health, remedy, "the filter of %s %s", e->table->sql, words);
}

/* Returns QG_REFUSED once it is noted. An error that a row caused could quote the very value that is masked.
 */
static qg_status note_error(trial *t, const expression *e, const PGresult *error, bool read_rows,
                            qg_error *err)
{
    qg_error without_data;
    if (qg_fail_query(error, 0, &without_data, err) != QG_REFUSED)
        return err->status;
    g_autofree char *words = read_rows ? g_strconcat("fails on stored rows: ", without_data.message, NULL)
                                       : g_strconcat("cannot run: ", err->message, NULL);
    note(t, e, QG_HEALTH_FAILED, e->masked ? mask_remedy : filter_remedy, words);
    return QG_REFUSED;
}

/*
 * For a mask, gives a row of the stored type and the shown one if they differ, other than as kinds of text.
 * It reads an empty set of the table's row type, which needs no grant and meets no row-level security.
 * COALESCE turns a domain into its base type.
 */
static char *types_query(const expression *e)
{
    g_autofree char *none = g_strdup_printf(
        "FROM pg_catalog.json_populate_recordset(NULL::%s, '[]') t WHERE false", e->table->sql);
    if (!e->masked)
        return g_strdup_printf("SELECT %s AND %s", none, e->sql);
    return g_strdup_printf(
        "SELECT stored.oid::regtype, shown.oid::regtype FROM pg_catalog.pg_type stored, pg_catalog.pg_type "
        "shown"
        " WHERE stored.oid = pg_catalog.pg_typeof((SELECT COALESCE(t.%s, NULL) %s))"
        " AND shown.oid = pg_catalog.pg_typeof((SELECT COALESCE(%s, NULL) %s))"
        " AND stored.oid <> shown.oid AND (stored.typcategory <> 'S' OR shown.typcategory <> 'S')",
        e->masked->sql, none, e->sql, none);
}

static qg_status check_types(trial *t, const expression *e, qg_error *err)
{
    g_autofree char *sql = types_query(e);
    g_autoptr(PGresult) types = NULL;
    QG_TRY(run(&types, t, sql, err));
    if (has_state(types, "42501")) /* the check of privileges reports that */
        return QG_OK;
    if (PQresultStatus(types) != PGRES_TUPLES_OK)
        return note_error(t, e, types, false, err);
    if (PQntuples(types) > 0) {
        const char *stored = PQgetvalue(types, 0, 0);
        g_autofree char *words =
            g_strdup_printf("changes its type from %s to %s", stored, PQgetvalue(types, 0, 1));
        g_autofree char *remedy = g_strdup_printf(
            "Queries that use it as %s may fail. Unless that is meant, drop the mask's final cast.", stored);
        note(t, e, QG_HEALTH_WARNING, remedy, words);
    }
    return QG_OK;
}

/* Any text may be cast to a number, so only values show that '***' is none. */
static qg_status check_values(trial *t, const expression *e, qg_error *err)
{
    /* The expression may read such a setting, and no caller is at hand. */
    if (qg_settings_lack_caller(t->pool, &nobody))
        return QG_OK;
    /* With the filter in WHERE, the scan could go on to rows where the filter itself fails. */
    g_autofree char *sql = g_strdup_printf(
        "SELECT pg_catalog.count(v) FROM (SELECT CASE WHEN %s THEN %s END AS v FROM %s t LIMIT %d) sample",
        e->rows, e->sql, e->table->sql, SAMPLE_ROWS);
    g_autoptr(PGresult) result = NULL;
    QG_TRY(run(&result, t, sql, err));
    /* Bad data, a domain's check or a function's RAISE. A slow or unreadable table is no fault of the
     * expression. */
    bool is_at_fault = has_state(result, "22") || has_state(result, "23") || has_state(result, "P0");
    return is_at_fault ? note_error(t, e, result, true, err) : QG_OK;
}

static qg_status check_expression(trial *t, const expression *e, qg_error *err)
{
    t->tried++;
    QG_TRY(check_types(t, e, err));
    return check_values(t, e, err);
}

static qg_status check_table(trial *t, qg_arena *arena, const qg_table *table, const qg_templates *templates,
                             qg_error *err)
{
    const char *rows = "true";
    qg_status status = QG_OK;
    if (templates->filter) {
        const char *filter = render(arena, templates->filter);
        status = check_expression(t, &(expression){table, NULL, filter, rows}, err);
        rows = status == QG_OK ? filter : "false";
    }
    for (size_t i = 0; templates->masks && i < table->column_count && status <= QG_REFUSED; i++)
        if (templates->masks[i])
            status = check_expression(
                t, &(expression){table, &table->columns[i], render(arena, templates->masks[i]), rows}, err);
    return status == QG_REFUSED ? QG_OK : status;
}

void qg_check_expressions(qg_findings *findings, qg_pool *pool, const qg_gate *gate)
{
    const qg_policy *policy = qg_gate_policy(gate);
    trial t = {.findings = findings, .pool = pool};
    qg_arena arena = {0};
    qg_error error;
    qg_status status = QG_OK;
    for (size_t i = 0; i < policy->table_count && status == QG_OK; i++)
        status =
            check_table(&t, &arena, &policy->tables[i], qg_gate_templates(gate, &policy->tables[i]), &error);
    qg_arena_free(&arena);
    if (status != QG_OK)
        qg_note_failure(findings, check, &error, "Check that the server is running, and database.settings.");
    else if (t.tried && !t.noted)
        qg_note(findings, check, QG_HEALTH_OK, NULL, "%zu tried, and their types fit", t.tried);
}
