/* The checks of the policy's tables, whose remedies are SQL. */
#include "db/execute.h"
#include "setup/findings.h"

/* $1 lists the policy's tables in order, each with the columns that it needs and the one that scopes it. */
static const char facts_query[] =
    "SELECT quote_ident(current_user), (SELECT rolsuper FROM pg_roles WHERE rolname = current_user),"
    "       c.relnamespace::regnamespace,"
    "       has_schema_privilege(c.relnamespace, 'USAGE') AND NOT EXISTS ("
    "         SELECT FROM json_array_elements_text(t.item -> 'needs') name"
    "         WHERE NOT has_column_privilege(c.oid, name, 'SELECT')),"
    "       has_any_column_privilege(c.oid, 'INSERT, UPDATE') OR has_table_privilege(c.oid, 'DELETE, "
    "TRUNCATE'),"
    "       row_security_active(c.oid),"
    "       c.relkind IN ('v', 'f') OR EXISTS ("
    "         SELECT FROM pg_index JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])"
    "         WHERE indrelid = c.oid AND indisvalid AND attname = (t.item ->> 'scope')::name),"
    "       c.relkind = 'p' "
    "FROM json_array_elements($1::text::json) WITH ORDINALITY t (item, position) "
    "LEFT JOIN pg_class c ON c.relname = (t.item ->> 'name')::name"
    "  AND c.relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = (t.item ->> 'schema')::name) "
    "ORDER BY t.position";

enum { ROLE, IS_SUPERUSER, SCHEMA, CAN_READ, CAN_WRITE, HAS_ROW_SECURITY, IS_INDEXED, IS_PARTITIONED };

/* The column that every read of the table is narrowed by, or NULL. */
static const qg_column *scope_of(const qg_table *table)
{
    return table->tenant_column ? table->tenant_column
           : table->via_column  ? table->via_column
                                : table->owner_column;
}

static void add_needed(qg_buf *json, const qg_column *column)
{
    if (!column)
        return;
    qg_buf_putc(json, ',');
    qg_buf_json(json, column->name);
}

static void describe_tables(qg_buf *json, const qg_policy *policy)
{
    for (size_t i = 0; i < policy->table_count; i++) {
        const qg_table *table = &policy->tables[i];
        qg_buf_puts(json, i ? ",{\"schema\":" : "[{\"schema\":");
        qg_buf_json(json, table->schema);
        qg_buf_puts(json, ",\"name\":");
        qg_buf_json(json, table->name);
        qg_buf_puts(json, ",\"scope\":");
        qg_buf_json(json, scope_of(table) ? scope_of(table)->name : NULL);
        qg_buf_puts(json, ",\"needs\":[null");
        for (size_t j = 0; j < table->column_count; j++)
            add_needed(json, &table->columns[j]);
        add_needed(json, table->tenant_column);
        add_needed(json, table->group_column);
        add_needed(json, table->owner_column);
        for (size_t j = 0; j < table->via_key.column_count; j++)
            add_needed(json, table->via_key.columns[j]);
        qg_buf_puts(json, "]}");
    }
    qg_buf_putc(json, ']');
}

/* Appends the grants that let `role` read every table, or only those that the current role cannot. */
static size_t add_grants(qg_buf *sql, const qg_policy *policy, const qg_result *facts, const char *role,
                         bool only_missing)
{
    g_autoptr(GHashTable) schemas = g_hash_table_new(g_str_hash, g_str_equal);
    size_t count = 0;
    for (size_t i = 0; i < policy->table_count; i++) {
        const char *schema = qg_result_value(facts, i, SCHEMA);
        if (!schema || (only_missing && qg_result_is_true(facts, i, CAN_READ)))
            continue;
        if (g_hash_table_add(schemas, (char *)schema))
            qg_buf_printf(sql, "\nGRANT USAGE ON SCHEMA %s TO %s;", schema, role);
        qg_buf_printf(sql, "\nGRANT SELECT ON %s TO %s;", policy->tables[i].sql, role);
        count++;
    }
    return count;
}

static size_t count_true(const qg_result *facts, size_t column)
{
    size_t count = 0;
    for (size_t row = 0; row < facts->row_count; row++)
        count += qg_result_is_true(facts, row, column);
    return count;
}

static void check_privileges(qg_findings *findings, const qg_policy *policy, const qg_result *facts)
{
    const char *role = qg_result_value(facts, 0, ROLE);
    g_auto(qg_buf) remedy = QG_BUF(G_MAXINT);
    qg_buf_puts(&remedy, "Run as the tables' owner:");
    size_t unreadable = add_grants(&remedy, policy, facts, role, true);
    if (unreadable) {
        qg_note(findings, "privileges", QG_HEALTH_FAILED, qg_buf_text(&remedy),
                "%s cannot read %zu of the policy's tables", role, unreadable);
        return;
    }
    size_t writable = count_true(facts, CAN_WRITE);
    if (!writable) {
        qg_note(findings, "privileges", QG_HEALTH_OK, NULL,
                "%s can read the policy's tables, and not change them", role);
        return;
    }
    qg_buf_reset(&remedy);
    qg_buf_puts(&remedy, "Make a read-only role, give it a password, and put it in database.url:\n"
                         "CREATE ROLE querygate_reader LOGIN;\n"
                         "ALTER ROLE querygate_reader SET default_transaction_read_only = on;");
    add_grants(&remedy, policy, facts, "querygate_reader", false);
    if (qg_result_is_true(facts, 0, IS_SUPERUSER))
        qg_note(findings, "privileges", QG_HEALTH_WARNING, qg_buf_text(&remedy), "%s is a superuser", role);
    else
        qg_note(findings, "privileges", QG_HEALTH_WARNING, qg_buf_text(&remedy),
                "%s can write to %zu of the policy's tables", role, writable);
}

static void check_row_security(qg_findings *findings, const qg_pool *pool, const qg_policy *policy,
                               const qg_result *facts)
{
    size_t count = count_true(facts, HAS_ROW_SECURITY);
    if (!count)
        return;
    size_t first = 0;
    while (!qg_result_is_true(facts, first, HAS_ROW_SECURITY))
        first++;
    if (qg_settings_allow_row_security(pool))
        qg_note(findings, "row security", QG_HEALTH_OK, NULL,
                "it applies to %zu of the policy's tables, with database.settings", count);
    else
        qg_note(
            findings, "row security", QG_HEALTH_FAILED,
            "Give its policies what they read, as in `settings: {app.tenant_id: $tenant}` under database,\n"
            "or connect as a role with BYPASSRLS.",
            "it applies to %zu of the policy's tables, such as %s, so queries on them are refused", count,
            policy->tables[first].sql);
}

static void check_indexes(qg_findings *findings, const qg_policy *policy, const qg_result *facts)
{
    g_auto(qg_buf) remedy = QG_BUF(G_MAXINT);
    qg_buf_puts(&remedy, "Run as the tables' owner:");
    size_t count = 0;
    for (size_t i = 0; i < policy->table_count; i++) {
        const qg_table *table = &policy->tables[i];
        if (!scope_of(table) || qg_result_is_true(facts, i, IS_INDEXED))
            continue;
        qg_buf_printf(&remedy, "\nCREATE INDEX %sON %s (%s);",
                      qg_result_is_true(facts, i, IS_PARTITIONED) ? "" : "CONCURRENTLY ", table->sql,
                      scope_of(table)->sql);
        count++;
    }
    if (count)
        qg_note(findings, "indexes", QG_HEALTH_WARNING, qg_buf_text(&remedy),
                "on %zu of the policy's tables, no index starts with the tenant or via column", count);
    else
        qg_note(findings, "indexes", QG_HEALTH_OK, NULL, "every tenant and via column starts an index");
}

qg_status qg_check_tables(qg_findings *findings, qg_pool *pool, const qg_policy *policy, qg_error *err)
{
    if (!policy->table_count)
        return QG_OK;
    g_auto(qg_buf) tables = QG_BUF(G_MAXINT);
    describe_tables(&tables, policy);
    g_autoptr(qg_result) facts = NULL;
    QG_TRY(qg_pool_read_catalog(&facts, pool, &(qg_statement){facts_query, QG_KEYS(qg_buf_text(&tables)), 1},
                                err));
    check_privileges(findings, policy, facts);
    check_row_security(findings, pool, policy, facts);
    check_indexes(findings, policy, facts);
    return QG_OK;
}
