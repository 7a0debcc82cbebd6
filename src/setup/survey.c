#include "setup/survey.h"

/* One row for each column, table after table. Partitions, extensions' tables and our own are left out. */
static const char survey_query[] =
    "WITH link AS MATERIALIZED ("
    "  SELECT DISTINCT ON (conrelid, conkey[1]) conrelid, conkey[1] AS attnum, confrelid, confdeltype,"
    "         (SELECT attname FROM pg_attribute WHERE (attrelid, attnum) = (confrelid, confkey[1])) AS target"
    "  FROM pg_constraint WHERE contype = 'f' AND cardinality(conkey) = 1 AND conparentid = 0"
    "  ORDER BY conrelid, conkey[1], conname)"
    "SELECT c.oid, format('%I.%I', n.nspname, c.relname), c.relname, c.relkind IN ('v', 'm'),"
    "       row_security_active(c.oid), a.attname, quote_ident(a.attname), e.typcategory, t.typcategory = "
    "'A',"
    "       e.typcategory IN ('S', 'E') OR e.typoutput = ANY "
    "('{uuid_out,int2out,int4out,int8out}'::regproc[]),"
    "       has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT'),"
    "       a.attnotnull,"
    "       (SELECT conkey = ARRAY[a.attnum] FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),"
    "       link.confrelid, link.target, link.confdeltype = 'c' "
    "FROM pg_class c "
    "JOIN pg_namespace n ON n.oid = c.relnamespace "
    "JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped "
    "JOIN pg_type t ON t.oid = a.atttypid "
    "JOIN pg_type e ON e.oid = CASE WHEN t.typcategory = 'A' AND t.typelem <> 0 THEN t.typelem ELSE t.oid "
    "END "
    "LEFT JOIN link ON (link.conrelid, link.attnum) = (c.oid, a.attnum) "
    "WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition AND c.relname !~ '^querygate_'"
    "  AND n.nspname !~ '^(pg_|information_schema$)'"
    "  AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype = 'e') "
    "ORDER BY n.nspname, c.relname, a.attnum";

enum {
    TABLE_OID,
    TABLE_SQL,
    TABLE_NAME,
    IS_VIEW,
    HAS_ROW_SECURITY,
    COLUMN_NAME,
    COLUMN_SQL,
    CATEGORY,
    IS_ARRAY,
    HOLDS_IDS,
    IS_READABLE,
    IS_NOT_NULL,
    IS_KEY,
    TARGET_OID,
    TARGET_COLUMN,
    CASCADES
};

const char *qg_words_of(qg_arena *arena, const char *name)
{
    char *words = qg_arena_alloc(arena, 2 * strlen(name) + 1);
    char *end = words;
    for (const char *at = name; *at; at++) {
        bool starts_word = at > name && g_ascii_isupper(*at) &&
                           (g_ascii_islower(at[-1]) || (g_ascii_isupper(at[-1]) && g_ascii_islower(at[1])));
        if (starts_word)
            *end++ = '_';
        *end++ = g_ascii_ispunct(*at) || *at == ' ' ? '_' : g_ascii_tolower(*at);
    }
    return words;
}

static qg_survey_column read_column(qg_arena *arena, const qg_result *rows, size_t row)
{
    return (qg_survey_column){.name = qg_arena_strdup(arena, qg_result_value(rows, row, COLUMN_NAME)),
                              .sql = qg_arena_strdup(arena, qg_result_value(rows, row, COLUMN_SQL)),
                              .words = qg_words_of(arena, qg_result_value(rows, row, COLUMN_NAME)),
                              .category = *qg_result_value(rows, row, CATEGORY),
                              .is_array = qg_result_is_true(rows, row, IS_ARRAY),
                              .holds_ids = qg_result_is_true(rows, row, HOLDS_IDS),
                              .is_readable = qg_result_is_true(rows, row, IS_READABLE),
                              .is_not_null = qg_result_is_true(rows, row, IS_NOT_NULL),
                              .is_key = qg_result_is_true(rows, row, IS_KEY),
                              .target_column =
                                  qg_arena_strdup(arena, qg_result_value(rows, row, TARGET_COLUMN)),
                              .cascades = qg_result_is_true(rows, row, CASCADES)};
}

static qg_survey_table read_table(qg_arena *arena, const qg_result *rows, size_t row)
{
    return (qg_survey_table){.sql = qg_arena_strdup(arena, qg_result_value(rows, row, TABLE_SQL)),
                             .words = qg_words_of(arena, qg_result_value(rows, row, TABLE_NAME)),
                             .is_view = qg_result_is_true(rows, row, IS_VIEW),
                             .has_row_security = qg_result_is_true(rows, row, HAS_ROW_SECURITY)};
}

qg_status qg_survey_read(qg_survey *out, qg_pool *pool, qg_error *err)
{
    g_autoptr(qg_result) rows = NULL;
    QG_TRY(qg_pool_read_catalog(&rows, pool, &(qg_statement){.sql = survey_query}, err));
    qg_survey_column *columns = QG_NEW(&out->arena, qg_survey_column, rows->row_count + 1);
    out->tables = QG_NEW(&out->arena, qg_survey_table, rows->row_count + 1);

    g_autoptr(GHashTable) by_oid = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *oid = qg_result_value(rows, row, TABLE_OID);
        qg_survey_table *table = g_hash_table_lookup(by_oid, oid);
        if (!table) {
            table = &out->tables[out->table_count++];
            *table = read_table(&out->arena, rows, row);
            table->columns = &columns[row];
            g_hash_table_insert(by_oid, (char *)oid, table);
        }
        table->columns[table->column_count++] = read_column(&out->arena, rows, row);
    }
    for (size_t row = 0; row < rows->row_count; row++) {
        const char *target = qg_result_value(rows, row, TARGET_OID);
        columns[row].target = target ? g_hash_table_lookup(by_oid, target) : NULL;
    }
    return QG_OK;
}

void qg_survey_clear(qg_survey *survey)
{
    qg_arena_free(&survey->arena);
}
