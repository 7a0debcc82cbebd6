/* Documents in a PostgreSQL table, found through the same gate and executor as any other query. */
#include "base/nearest.h"
#include "search/ranking.h"

/* Each is a node of the configuration or NULL, so that a name that the policy lacks is blamed on its line. */
typedef struct {
    const qg_yaml *table, *id, *title, *text, *url, *vector;
    const char *language;
} settings;

static qg_status configure(void **out, const qg_yaml *map, qg_error *err)
{
    const char *const *keys = QG_KEYS("table", "id_column", "text_column", "title_column", "url_column",
                                      "vector_column", "language");
    QG_TRY(qg_yaml_only(map, keys, err));
    enum { REQUIRED_KEYS = 3 };
    for (int i = 0; keys[i]; i++) {
        const char *value = NULL;
        QG_TRY(qg_yaml_string(&value, map, keys[i], err));
        if (!value && i < REQUIRED_KEYS)
            return qg_yaml_fail(map, err, "search.documents needs `%s`", keys[i]);
    }
    settings read = {
        .table = qg_yaml_get(map, "table"),
        .id = qg_yaml_get(map, "id_column"),
        .title = qg_yaml_get(map, "title_column"),
        .text = qg_yaml_get(map, "text_column"),
        .url = qg_yaml_get(map, "url_column"),
        .vector = qg_yaml_get(map, "vector_column"),
        .language = "english",
    };
    QG_TRY(qg_yaml_string(&read.language, map, "language", err));
    *out = g_memdup2(&read, sizeof read);
    return QG_OK;
}

static qg_status refuse_name(const qg_yaml *name, const char *kind, const qg_nearest *nearest, qg_error *err)
{
    qg_yaml_fail(name, err, "the policy shows no %s named %s", kind, name->text);
    return nearest->best ? qg_hint(err, "The nearest is %s.", nearest->best) : QG_INVALID;
}

static qg_status find_table(const qg_table **out, const qg_policy *policy, const qg_yaml *name, qg_error *err)
{
    for (size_t i = 0; i < policy->table_count; i++) {
        *out = &policy->tables[i];
        if (strcmp((*out)->sql, name->text) == 0 || strcmp((*out)->short_sql, name->text) == 0)
            return QG_OK;
    }
    qg_nearest nearest = {.wanted = name->text};
    for (size_t i = 0; i < policy->table_count; i++)
        qg_nearest_offer(&nearest, policy->tables[i].sql);
    return refuse_name(name, "table", &nearest, err);
}

static qg_status find_column(const char **out, const qg_table *table, const qg_yaml *name, qg_error *err)
{
    if (!name)
        return QG_OK;
    qg_nearest nearest = {.wanted = name->text};
    for (size_t i = 0; i < table->column_count; i++) {
        const qg_column *column = &table->columns[i];
        qg_nearest_offer(&nearest, column->name);
        if (strcmp(column->name, name->text) != 0 && strcmp(column->sql, name->text) != 0)
            continue;
        bool is_vector = column->type && column->type->family == QG_FAMILY_TSVECTOR;
        if (strcmp(name->key, "vector_column") == 0 && !is_vector)
            return qg_yaml_fail(name, err, "%s is of type %s, not tsvector", name->text, column->type_name);
        *out = column->sql;
        return QG_OK;
    }
    return refuse_name(name, "column", &nearest, err);
}

/* Done for each search, because the policy may have been reloaded. */
static qg_status bind_corpus(qg_corpus *out, const settings *names, const qg_table *table, qg_error *err)
{
    *out = (qg_corpus){.table = table->sql, .language = names->language};
    QG_TRY(find_column(&out->id, table, names->id, err));
    QG_TRY(find_column(&out->title, table, names->title, err));
    QG_TRY(find_column(&out->text, table, names->text, err));
    QG_TRY(find_column(&out->url, table, names->url, err));
    return find_column(&out->vector, table, names->vector, err);
}

static qg_status check(const void *data, const qg_policy *policy, qg_error *err)
{
    const settings *names = data;
    const qg_table *table = NULL;
    QG_TRY(find_table(&table, policy, names->table, err));
    return bind_corpus(&(qg_corpus){0}, names, table, err);
}

static qg_status run(qg_job *job, qg_buf *sql, qg_error *err)
{
    if (sql->overflowed)
        return qg_fail(err, QG_REFUSED, "search_too_long", "the search's words are too long to look up");
    QG_TRY(qg_job_check(job, qg_buf_text(sql), err));
    return qg_job_execute(job, NULL, err);
}

/* Only the server knows how its dictionaries split and stem words. Gives NULL if none is left. */
static qg_status find_terms(json_t **out, const qg_corpus *corpus, qg_job *job, const qg_queries *queries,
                            qg_error *err)
{
    g_auto(qg_buf) sql = QG_BUF(QG_MAX_SQL_BYTES);
    qg_write_terms_sql(&sql, corpus, queries);
    QG_TRY(run(job, &sql, err));
    const char *terms = qg_result_value(job->answer->result, 0, 0);
    *out = terms ? json_loads(terms, 0, NULL) : NULL;
    return QG_OK;
}

static bool is_repeat(const GPtrArray *hits, const qg_hit *hit)
{
    for (guint i = 0; i < hits->len; i++) {
        const qg_hit *earlier = hits->pdata[i];
        if (strcmp(earlier->text, hit->text) == 0 && strcmp(earlier->title, hit->title) == 0)
            return true;
    }
    return false;
}

static void collect(GPtrArray *hits, const qg_result *rows)
{
    for (size_t row = 0; row < rows->row_count; row++) {
        qg_hit *hit =
            qg_hit_new(qg_result_value(rows, row, QG_RANKED_ID), qg_result_value(rows, row, QG_RANKED_TITLE),
                       qg_result_value(rows, row, QG_RANKED_URL), qg_result_value(rows, row, QG_RANKED_TEXT));
        hit->score = g_ascii_strtod(qg_result_value(rows, row, QG_RANKED_SCORE), NULL);
        if (is_repeat(hits, hit))
            qg_hit_free(hit);
        else
            g_ptr_array_add(hits, hit);
    }
}

static qg_status retrieve(qg_retrieval *out, const void *data, qg_job *job, const qg_queries *queries,
                          int limit, qg_error *err)
{
    const settings *names = data;
    const qg_policy *policy = qg_gate_policy(job->gate);
    const qg_table *table = NULL;
    qg_corpus corpus;
    QG_TRY(find_table(&table, policy, names->table, err));
    QG_TRY(bind_corpus(&corpus, names, table, err));
    if (!qg_table_is_open(table, &job->request->caller)) {
        job->answer->no_access = true;
        return QG_OK;
    }

    json_auto_t *terms = NULL;
    QG_TRY(find_terms(&terms, &corpus, job, queries, err));
    if (!terms)
        return QG_OK;
    g_auto(qg_buf) sql = QG_BUF(QG_MAX_SQL_BYTES);
    qg_write_ranking_sql(&sql, &corpus, terms, MIN(limit, policy->max_rows));
    QG_TRY(run(job, &sql, err));
    collect(out->hits, job->answer->result);
    return QG_OK;
}

const qg_source qg_source_documents = {
    .name = "documents", .needs_gate = true, .configure = configure, .check = check, .retrieve = retrieve};
