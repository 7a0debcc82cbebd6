#include "db/transaction.h"

#include "base/quote.h"
#include "db/failure.h"
#include "db/lease.h"

enum {
    /* The server's own timeout should fire first, and say so. */
    GRACE_MS = 3000,
    CATALOG_TIMEOUT_MS = 120 * 1000,
    OWN_REPLY_BYTES = 1 << 30,
    /* A command that runs one query never gets this far, and so is spared the round trip. */
    TRANSACTIONS_BEFORE_KEEPING_DEFAULTS = 4
};

/* One SELECT that applies settings, in order. */
typedef struct setup {
    qg_buf sql;
    bool for_session;
} setup;

/* The value's SQL follows, and then end_setting. */
static void begin_setting(setup *select, const char *name)
{
    qg_buf_puts(&select->sql,
                select->sql.length ? ", pg_catalog.set_config(" : "SELECT pg_catalog.set_config(");
    qg_buf_sql_string(&select->sql, name);
    qg_buf_putc(&select->sql, ',');
}

static void end_setting(setup *select)
{
    qg_buf_puts(&select->sql, select->for_session ? ",false)" : ",true)");
}

static void add_setting(setup *select, const char *name, const char *value)
{
    begin_setting(select, name);
    qg_buf_sql_string(&select->sql, value);
    end_setting(select);
}

/* A guarded join key runs after its table's predicate only because it costs more. A tuned price is kept. */
static void add_operator_cost(setup *select)
{
    begin_setting(select, "cpu_operator_cost");
    qg_buf_puts(&select->sql, "GREATEST(pg_catalog.current_setting('cpu_operator_cost')::pg_catalog.float8,"
                              "'1e-5')::pg_catalog.text");
    end_setting(select);
}

static void add_timeout(setup *select, int timeout_ms)
{
    char text[16];
    g_snprintf(text, sizeof text, "%d", timeout_ms);
    add_setting(select, "statement_timeout", text);
}

static void add_defaults(setup *select, const qg_db_settings *settings)
{
    add_timeout(select, settings->timeout_ms);
    add_setting(select, "TimeZone", settings->time_zone);
    add_setting(select, "DateStyle", "ISO");
    add_setting(select, "extra_float_digits", "1");
    /* Compiling rarely pays for a bounded result, and no timeout can interrupt it. */
    add_setting(select, "jit", "off");
    /* A table's own row-level security then raises an error, where it would quietly drop rows. */
    add_setting(select, "row_security", "off");
    add_operator_cost(select);
}

/* An array literal, so that a comma in a name stays in that name. */
static void add_groups(setup *select, const char *name, const qg_caller *caller)
{
    g_auto(qg_buf) array = QG_BUF(G_MAXINT);
    qg_buf_putc(&array, '{');
    for (size_t i = 0; i < caller->group_count; i++) {
        qg_buf_puts(&array, i ? "," : "");
        qg_buf_array_item(&array, caller->groups[i]);
    }
    qg_buf_putc(&array, '}');
    add_setting(select, name, qg_buf_text(&array));
}

static void add_caller(setup *select, const qg_db_settings *settings, const qg_caller *caller)
{
    if (caller->time_zone && *caller->time_zone)
        add_setting(select, "TimeZone", caller->time_zone);
    if (settings->allows_row_security)
        add_setting(select, "row_security", "on");
    for (size_t i = 0; i < settings->per_caller_count; i++) {
        const qg_db_setting *setting = &settings->per_caller[i];
        if (g_str_equal(setting->value, "$groups"))
            add_groups(select, setting->name, caller);
        else if (g_str_equal(setting->value, "$tenant"))
            add_setting(select, setting->name, caller->tenant ? caller->tenant : "");
        else if (g_str_equal(setting->value, "$user"))
            add_setting(select, setting->name, caller->user ? caller->user : "");
        else
            add_setting(select, setting->name, setting->value);
    }
}

static int64_t deadline_after(int timeout_ms)
{
    return g_get_monotonic_time() + (timeout_ms + GRACE_MS) * G_TIME_SPAN_MILLISECOND;
}

/* Runs a statement between transactions, and says whether it gave a row. A failure spends the connection. */
static bool keep_house(qg_connection *connection, const char *sql)
{
    qg_exchange exchange = {.statements = &(qg_statement){.sql = sql},
                            .count = 1,
                            .deadline_us = deadline_after(0),
                            .max_bytes = 1 << 20};
    qg_exchange_reply reply;
    qg_error ignored;
    if (qg_exchange_run(&reply, connection, &exchange, &ignored) != QG_OK || reply.is_error)
        connection->is_spent = true;
    g_autoptr(PGresult) result = reply.result;
    return PQntuples(result) == 1;
}

/*
 * Setting the defaults costs about as much as a key lookup, so a session that is ours alone keeps them.
 * Behind a pooler it is not ours, and the process id that we were given is not the server's.
 */
static void keep_defaults(qg_connection *connection, const qg_db_settings *settings)
{
    setup select = {.sql = QG_BUF(G_MAXINT), .for_session = true};
    add_defaults(&select, settings);
    qg_buf_printf(&select.sql, " WHERE pg_catalog.pg_backend_pid() = %d", PQbackendPID(connection->pg));
    connection->has_defaults = keep_house(connection, qg_buf_text(&select.sql));
    qg_buf_free(&select.sql);
}

static qg_status transact_on(PGresult **out, qg_connection *connection, const qg_db_settings *settings,
                             const qg_transaction *transaction, qg_error *err)
{
    setup select = {.sql = QG_BUF(G_MAXINT)};
    if (!connection->has_defaults)
        add_defaults(&select, settings);
    if (transaction->caller)
        add_caller(&select, settings, transaction->caller);
    if (transaction->reads_catalog)
        add_timeout(&select, CATALOG_TIMEOUT_MS);

    g_autofree qg_statement *statements = g_new0(qg_statement, transaction->count + 3);
    size_t first = 0;
    statements[first++].sql = transaction->writes ? "BEGIN" : "BEGIN READ ONLY";
    if (select.sql.length)
        statements[first++].sql = qg_buf_text(&select.sql);
    memcpy(statements + first, transaction->statements, transaction->count * sizeof *statements);
    size_t end = first + transaction->count;
    statements[end].sql = transaction->writes ? "COMMIT" : "ROLLBACK";

    qg_exchange exchange = {
        .statements = statements,
        .count = end + 1,
        .wanted = end - 1,
        .deadline_us = deadline_after(transaction->reads_catalog ? CATALOG_TIMEOUT_MS : settings->timeout_ms),
        .max_bytes = (size_t)(transaction->caller ? settings->max_result_bytes : OWN_REPLY_BYTES),
        .observer = transaction->observer};
    qg_exchange_reply reply;
    qg_status status = qg_exchange_run(&reply, connection, &exchange, err);
    qg_buf_free(&select.sql);
    g_autoptr(PGresult) result = reply.result;
    QG_TRY(status);

    if (reply.is_error && PQtransactionStatus(connection->pg) == PQTRANS_INERROR)
        keep_house(connection, "ROLLBACK");
    if (reply.is_error && reply.index < first)
        return qg_fail_setting(result, transaction->caller, err);
    if (++connection->transactions == TRANSACTIONS_BEFORE_KEEPING_DEFAULTS && !connection->is_spent)
        keep_defaults(connection, settings);
    *out = g_steal_pointer(&result);
    return QG_OK;
}

/* Callers without a tenant share one allowance, or any of them could take the whole pool. */
static const char *tenant_of(const qg_caller *caller)
{
    if (!caller)
        return NULL;
    return caller->tenant ? caller->tenant : "";
}

qg_status qg_transact(PGresult **out, qg_pool *pool, const qg_transaction *transaction, qg_error *err)
{
    qg_connection *connection = NULL;
    const char *tenant = tenant_of(transaction->caller);
    QG_TRY(qg_pool_acquire(&connection, pool, tenant, transaction->observer, err));
    qg_status status = transact_on(out, connection, &pool->settings, transaction, err);
    qg_pool_release(pool, connection, tenant);
    return status;
}

qg_status qg_transact_own(qg_result **out, qg_pool *pool, const qg_transaction *transaction, qg_error *err)
{
    g_autoptr(PGresult) result = NULL;
    qg_status status = qg_transact(&result, pool, transaction, err);
    if (status == QG_REFUSED)
        return qg_fail(err, QG_UNAVAILABLE, "database_error", "the database's reply is too large");
    QG_TRY(status);
    if (PQresultStatus(result) == PGRES_FATAL_ERROR)
        return qg_fail_own_statement(result, err);
    if (out)
        *out = qg_result_new(g_steal_pointer(&result));
    return QG_OK;
}

qg_status qg_pool_query(qg_result **out, qg_pool *pool, const qg_statement *statement, qg_error *err)
{
    return qg_transact_own(out, pool, &(qg_transaction){.statements = statement, .count = 1}, err);
}

qg_status qg_pool_write(qg_result **out, qg_pool *pool, const qg_statement *statements, size_t count,
                        qg_error *err)
{
    qg_transaction transaction = {.statements = statements, .count = count, .writes = true};
    return qg_transact_own(out, pool, &transaction, err);
}

qg_status qg_pool_read_catalog(qg_result **out, qg_pool *pool, const qg_statement *statement, qg_error *err)
{
    qg_transaction transaction = {.statements = statement, .count = 1, .reads_catalog = true};
    return qg_transact_own(out, pool, &transaction, err);
}
