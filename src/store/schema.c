/*
 * The statements below are format 1 and never change. A later format adds the steps that lead from this one,
 * and its own file beside tests/fixtures/audit-format-1.db.
 */
#include "store/schema.h"

enum { FORMAT = 1 };

static qg_status create_tables(const qg_driver *driver, void *connection, qg_error *err)
{
    g_autofree char *audit = g_strdup_printf(
        "CREATE TABLE IF NOT EXISTS querygate_audit ("
        "id %s NOT NULL PRIMARY KEY, created_at TEXT NOT NULL, kind TEXT NOT NULL, status TEXT NOT NULL, "
        "code TEXT, message TEXT, request_id TEXT, tenant_id TEXT NOT NULL, user_id TEXT NOT NULL, "
        "group_names TEXT NOT NULL, time_zone TEXT, question TEXT, follows TEXT, model TEXT, attempts TEXT, "
        "written_sql TEXT, scoped_sql TEXT, policy_digest TEXT, details TEXT, model_us BIGINT, "
        "database_us BIGINT, total_us BIGINT, row_count BIGINT, truncated BIGINT, no_access BIGINT, "
        "rows_digest TEXT, result_columns TEXT, result_rows TEXT, result TEXT)",
        driver->id_type);
    const qg_statement steps[] = {
        {.sql = driver->lock_schema},
        {.sql = audit},
        {.sql =
             "CREATE INDEX IF NOT EXISTS querygate_audit_caller ON querygate_audit (tenant_id, user_id, id)"},
        {.sql = "CREATE INDEX IF NOT EXISTS querygate_audit_unanswered ON querygate_audit (status, id) "
                "WHERE status <> 'answered'"},
        {.sql = "CREATE TABLE IF NOT EXISTS querygate_keys ("
                "digest TEXT NOT NULL PRIMARY KEY, id TEXT NOT NULL UNIQUE, name TEXT, claims TEXT NOT NULL, "
                "created_at TEXT NOT NULL, revoked_at TEXT)"},
        {.sql = "CREATE TABLE IF NOT EXISTS querygate_format (version INTEGER NOT NULL PRIMARY KEY, probe "
                "TEXT)"},
        {.sql = "INSERT INTO querygate_format (version) VALUES (1) ON CONFLICT DO NOTHING"},
    };
    return driver->run(connection, QG_LINK_WRITE, steps, G_N_ELEMENTS(steps), NULL, err);
}

static void keep_number(void *data, const char *const *values)
{
    *(gint64 *)data = values[0] ? g_ascii_strtoll(values[0], NULL, 10) : 0;
}

static qg_status read_number(gint64 *out, const qg_driver *driver, void *connection, const char *sql,
                             qg_error *err)
{
    return driver->run(connection, QG_LINK_READ, &(qg_statement){.sql = sql}, 1,
                       &(qg_row_visitor){keep_number, out}, err);
}

qg_status qg_schema_ensure(const qg_driver *driver, void *connection, qg_error *err)
{
    gint64 tables = 0;
    gint64 format = 0;
    QG_TRY(read_number(&tables, driver, connection, driver->count_format_tables, err));
    if (tables == 0)
        QG_TRY(create_tables(driver, connection, err));
    QG_TRY(read_number(&format, driver, connection, "SELECT max(version) FROM querygate_format", err));
    if (format != FORMAT)
        return QG_LINK_FAIL(err,
                            "it has format %" G_GINT64_FORMAT ", and this release of querygate knows only %d",
                            format, FORMAT);
    return QG_OK;
}
