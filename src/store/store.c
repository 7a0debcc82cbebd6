#include "db/settings.h"
#include "store/private.h"
#include "store/record.h"
#include "store/schema.h"

qg_status qg_store_open(qg_store **out, const qg_config *config, qg_error *err)
{
    enum { ROWS_KEEP, ROWS_DIGEST };
    const qg_yaml *section = qg_config_section(config, "audit");
    const char *path = "audit.db";
    const char *url = NULL;
    int rows = ROWS_KEEP;
    QG_TRY(qg_yaml_only(section, QG_KEYS("path", "url", "url_env", "rows"), err));
    QG_TRY(qg_yaml_string(&path, section, "path", err));
    QG_TRY(qg_db_read_url(&url, section, err));
    QG_TRY(qg_yaml_choice(&rows, section, "rows", QG_KEYS("keep", "digest"), err));
    if (url && qg_yaml_get(section, "path"))
        return qg_yaml_fail(qg_yaml_get(section, "path"), err, "audit takes `path` or `url`, not both");

    /* Absolute, so that it is never one of SQLite's special names, and outlasts a change of folder. */
    g_autofree char *resolved = qg_config_resolve(config, path);
    char *location = url ? qg_postgres_describe(url) : g_canonicalize_filename(resolved, NULL);

    const qg_driver *driver = url ? &qg_postgres_driver : &qg_sqlite_driver;
    qg_store *store = g_new0(qg_store, 1);
    store->location = location;
    store->driver = driver;
    store->keeps_rows = rows == ROWS_KEEP;
    store->writer = qg_links_new(driver, url ? url : location, 1, qg_schema_ensure);
    store->links = qg_links_new(driver, url ? url : location, QG_STORE_READERS, qg_schema_ensure);
    g_mutex_init(&store->lock);
    *out = store;
    return QG_OK;
}

void qg_store_free(qg_store *store)
{
    if (!store)
        return;
    qg_links_free(store->links);
    qg_links_free(store->writer);
    g_mutex_clear(&store->lock);
    g_free(store->location);
    g_free(store);
}

void qg_store_disconnect(qg_store *store)
{
    qg_links_disconnect(store->links);
    qg_links_disconnect(store->writer);
}

const char *qg_store_location(const qg_store *store)
{
    return store->location;
}

qg_status qg_store_explain(const qg_store *store, qg_status status, qg_error *err)
{
    if (status == QG_OK)
        return QG_OK;
    qg_fail(err, QG_UNAVAILABLE, "audit_unavailable", "the audit store is unavailable: %s", err->message);
    return qg_hint(err, "Check %s, which the `audit` section names.", store->location);
}

qg_status qg_store_run(qg_store *store, qg_link_mode mode, qg_statement statement,
                       const qg_row_visitor *visitor, qg_error *err)
{
    return qg_store_explain(store, qg_links_run(store->links, mode, &statement, 1, visitor, err), err);
}

void qg_count_row(void *count, G_GNUC_UNUSED const char *const *values)
{
    ++*(size_t *)count;
}

qg_status qg_store_probe(qg_store *store, qg_error *err)
{
    /* A new value each time: SQLite skips a write that changes no byte. */
    char id[QG_ID_SIZE];
    qg_id_new(id);
    qg_statement touch = QG_STATEMENT("UPDATE querygate_format SET probe = $1", id);
    return qg_store_explain(store, qg_links_run(store->writer, QG_LINK_WRITE, &touch, 1, NULL, err), err);
}
