/* The driver for PostgreSQL. Each of its connections is a pool of one, which reconnects by itself. */
#include <libpq-fe.h>

#include "store/link.h"

static qg_status open_pool(void **out, const char *url, qg_error *err)
{
    qg_pool *pool = NULL;
    QG_TRY(qg_pool_open_url(&pool, url, err));
    *out = pool;
    return QG_OK;
}

static void close_pool(void *pool)
{
    qg_pool_free(pool);
}

static qg_status write_durably(qg_result **out, qg_pool *pool, const qg_statement *statements, size_t count,
                               qg_error *err)
{
    /* Every other value of the setting waits for the disk, and may wait for standbys too. */
    g_autofree qg_statement *all = g_new(qg_statement, count + 1);
    all[0] = (qg_statement){.sql = "SELECT set_config('synchronous_commit', 'on', true) "
                                   "WHERE current_setting('synchronous_commit') = 'off'"};
    memcpy(all + 1, statements, count * sizeof *statements);
    return qg_pool_write(out, pool, all, count + 1, err);
}

static qg_status run(void *pool, qg_link_mode mode, const qg_statement *statements, size_t count,
                     const qg_row_visitor *visitor, qg_error *err)
{
    g_autoptr(qg_result) result = NULL;
    QG_TRY(mode == QG_LINK_WRITE ? write_durably(&result, pool, statements, count, err)
                                 : qg_pool_query(&result, pool, statements, err));
    g_autofree const char **values = g_new(const char *, result->column_count);
    for (size_t row = 0; visitor && row < result->row_count; row++) {
        for (size_t column = 0; column < result->column_count; column++)
            values[column] = qg_result_value(result, row, column);
        visitor->visit(visitor->data, values);
    }
    return QG_OK;
}

const qg_driver qg_postgres_driver = {
    .connect = open_pool,
    .close = close_pool,
    .run = run,
    .buffers_rows = true,
    .lock_schema = "SELECT pg_advisory_xact_lock(hashtext('querygate_format'))",
    .count_format_tables = "SELECT count(to_regclass('querygate_format'))",
    .id_type = "TEXT COLLATE \"C\"",
};

char *qg_postgres_describe(const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    GString *text = g_string_new("PostgreSQL");
    for (const PQconninfoOption *option = options; option && option->keyword; option++)
        if (option->val && g_strv_contains(QG_KEYS("service", "dbname", "host", "port"), option->keyword))
            g_string_append_printf(text, " %s=%s", option->keyword, option->val);
    PQconninfoFree(options);
    return g_string_free(text, false);
}
