#include "store/select.h"

#include "store/id.h"
#include "store/private.h"

enum { MAX_VALUES = 12, MAX_SQL_BYTES = 4096, PAGE = 250 };

#define DELETE_BATCH 2000

/* A statement in the making. */
typedef struct {
    qg_buf sql;
    const char *values[MAX_VALUES];
    int value_count;
    char since[QG_ID_SIZE];
    char until[QG_ID_SIZE];
    char after[QG_ID_SIZE];
    char limit[16];
} builder;

static int add_value(builder *query, const char *value)
{
    query->values[query->value_count] = value;
    return ++query->value_count;
}

static void add_condition(builder *query, const char *test, const char *value)
{
    if (value)
        qg_buf_printf(&query->sql, " AND %s $%d", test, add_value(query, value));
}

/* Ids sort by time, so the primary key serves for dates too. */
static void add_source(builder *query, const qg_audit_filter *filter)
{
    qg_id_floor(query->since, filter->since_ms);
    qg_id_floor(query->until, filter->until_ms);
    qg_buf_puts(&query->sql, " FROM querygate_audit WHERE true");
    add_condition(query, "tenant_id =", filter->tenant);
    add_condition(query, "user_id =", filter->user);
    add_condition(query, "group_names =", filter->groups);
    add_condition(query, "kind =", filter->kind);
    add_condition(query, "status =", filter->status);
    add_condition(query, "id >=", filter->since_ms ? query->since : NULL);
    add_condition(query, "id <", filter->until_ms ? query->until : NULL);
    add_condition(query, "id <", filter->before);
    add_condition(query, "status <>", filter->is_final ? "streaming" : NULL);
    /* SQLite uses a partial index only if the query repeats its condition. */
    if (filter->status && strcmp(filter->status, "answered") != 0)
        qg_buf_puts(&query->sql, " AND status <> 'answered'");
}

static qg_status run(qg_store *store, qg_link_mode mode, builder *query, const qg_row_visitor *visitor,
                     qg_error *err)
{
    qg_statement statement = {qg_buf_text(&query->sql), query->values, query->value_count};
    qg_status status = QG_OK;
    for (int i = 0; i < query->value_count && status == QG_OK; i++)
        if (!g_utf8_validate(query->values[i], -1, NULL))
            status = qg_fail(err, QG_INVALID, "invalid_filter", "a filter of the audit is not valid UTF-8");
    if (status == QG_OK)
        status = qg_store_run(store, mode, statement, visitor, err);
    qg_buf_free(&query->sql);
    return status;
}

/* What has been read of a query's records so far. */
typedef struct {
    const qg_row_visitor *visitor;
    int count;
    char last_id[QG_ID_SIZE];
} cursor;

static void advance(void *data, const char *const *entry)
{
    cursor *at = data;
    at->count++;
    g_strlcpy(at->last_id, entry[QG_FIELD_ID], sizeof at->last_id);
    at->visitor->visit(at->visitor->data, entry);
}

/* With a `limit` of 0 it reads all that is left. */
static qg_status read_page(qg_store *store, const qg_audit_query *query, int limit, cursor *at, qg_error *err)
{
    const qg_audit_filter *filter = &query->filter;
    const char *order = query->limit ? "ORDER BY id DESC" : "ORDER BY id";
    builder select = {.sql = QG_BUF(MAX_SQL_BYTES)};
    for (int i = 0; i < QG_FIELD_COUNT; i++) {
        qg_buf_puts(&select.sql, i ? ", " : "SELECT ");
        qg_buf_puts(&select.sql,
                    query->is_summary && !qg_fields[i].is_summary ? "NULL" : qg_fields[i].column);
    }
    /* Where the order needs a sort, sort ids rather than whole records. */
    bool picks_ids = !query->id && (filter->tenant || filter->user);
    if (picks_ids)
        qg_buf_puts(&select.sql, " FROM querygate_audit WHERE id IN (SELECT id");
    add_source(&select, filter);
    add_condition(&select, "id =", query->id);
    g_strlcpy(select.after, at->last_id, sizeof select.after);
    add_condition(&select, "id >", *select.after ? select.after : NULL);
    if (limit) {
        g_snprintf(select.limit, sizeof select.limit, "%d", limit);
        qg_buf_printf(&select.sql, " %s LIMIT CAST($%d AS BIGINT)", order, add_value(&select, select.limit));
    }
    if (picks_ids || !limit)
        qg_buf_printf(&select.sql, "%s %s", picks_ids ? ")" : "", order);
    at->count = 0;
    return run(store, QG_LINK_READ, &select, &(qg_row_visitor){advance, at}, err);
}

qg_status qg_audit_select(qg_store *store, const qg_audit_query *query, const qg_row_visitor *visitor,
                          qg_error *err)
{
    if (query->filter.before && !qg_id_is_valid(query->filter.before))
        return qg_fail(err, QG_INVALID, "invalid_filter", "`before` must be the id of a record");
    cursor at = {.visitor = visitor};
    if (query->limit || !store->driver->buffers_rows)
        return read_page(store, query, query->limit, &at, err);
    do
        QG_TRY(read_page(store, query, PAGE, &at, err));
    while (at.count == PAGE);
    return QG_OK;
}

qg_status qg_audit_not_found(qg_error *err)
{
    return qg_fail(err, QG_REFUSED, "not_found", "there is no such record in the audit");
}

qg_status qg_audit_select_one(qg_store *store, qg_audit_filter filter, const char *id,
                              const qg_row_visitor *visitor, qg_error *err)
{
    if (!qg_id_is_valid(id))
        return qg_audit_not_found(err);
    g_autofree char *lower = g_ascii_strdown(id, -1);
    qg_audit_query query = {.filter = filter, .id = lower};
    cursor at = {.visitor = visitor};
    QG_TRY(read_page(store, &query, 0, &at, err));
    return at.count > 0 ? QG_OK : qg_audit_not_found(err);
}

qg_status qg_audit_delete(size_t *deleted, qg_store *store, const qg_audit_filter *filter, qg_error *err)
{
    *deleted = 0;
    for (size_t count = DELETE_BATCH; count == DELETE_BATCH; *deleted += count) {
        builder removal = {.sql = QG_BUF(MAX_SQL_BYTES)};
        qg_buf_puts(&removal.sql, "DELETE FROM querygate_audit WHERE id IN (SELECT id");
        add_source(&removal, filter);
        qg_buf_puts(&removal.sql, " LIMIT " G_STRINGIFY(DELETE_BATCH) ") RETURNING 1");
        count = 0;
        QG_TRY(run(store, QG_LINK_WRITE, &removal, &(qg_row_visitor){qg_count_row, &count}, err));
        g_usleep(2 * G_TIME_SPAN_MILLISECOND); /* long enough for a waiting writer to take the lock */
    }
    return qg_store_explain(store, qg_links_scrub(store->links, err), err);
}
