#include "setup/survey.h"

/* The text of survey.sql, and its outputs. */
extern const char qg_survey_query[];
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
    HAS_HEIRS,
    CASCADES,
    COMPARES_AS_KEY,
    HAS_RIVAL_KEY,
    COLUMN_ID,
    TARGET_ID,
    COMPANION_IDS,
    SOURCE_IDS
};

const char *qg_words_of(qg_arena *arena, const char *name)
{
    char *words = qg_arena_alloc(arena, 2 * strlen(name) + 1);
    char *end = words;
    for (const char *at = name; *at; at++) {
        bool starts_word = at > name && g_ascii_isupper(*at) &&
                           (g_ascii_islower(at[-1]) || g_ascii_isdigit(at[-1]) ||
                            (g_ascii_isupper(at[-1]) && g_ascii_islower(at[1])));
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
                              .cascades = qg_result_is_true(rows, row, CASCADES),
                              .compares_as_key = qg_result_is_true(rows, row, COMPARES_AS_KEY),
                              .has_rival_key = qg_result_is_true(rows, row, HAS_RIVAL_KEY)};
}

static qg_survey_table read_table(qg_arena *arena, const qg_result *rows, size_t row)
{
    return (qg_survey_table){.sql = qg_arena_strdup(arena, qg_result_value(rows, row, TABLE_SQL)),
                             .words = qg_words_of(arena, qg_result_value(rows, row, TABLE_NAME)),
                             .is_view = qg_result_is_true(rows, row, IS_VIEW),
                             .has_heirs = qg_result_is_true(rows, row, HAS_HEIRS),
                             .has_row_security = qg_result_is_true(rows, row, HAS_ROW_SECURITY)};
}

static const qg_survey_column *column_at(GHashTable *by_id, const qg_result *rows, size_t row, size_t field)
{
    const char *id = qg_result_value(rows, row, field);
    return id ? g_hash_table_lookup(by_id, id) : NULL;
}

static const qg_survey_column **columns_at(qg_arena *arena, GHashTable *by_id, const char *ids)
{
    g_auto(GStrv) each = g_strsplit(ids ? ids : "", " ", -1);
    const qg_survey_column **columns = QG_NEW(arena, const qg_survey_column *, g_strv_length(each) + 1);
    for (size_t i = 0; each[i]; i++)
        columns[i] = g_hash_table_lookup(by_id, each[i]);
    return columns;
}

static void link_columns(qg_arena *arena, qg_survey_column *columns, const qg_result *rows)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t row = 0; row < rows->row_count; row++)
        g_hash_table_insert(by_id, (char *)qg_result_value(rows, row, COLUMN_ID), &columns[row]);
    for (size_t row = 0; row < rows->row_count; row++) {
        columns[row].target = column_at(by_id, rows, row, TARGET_ID);
        columns[row].companions = columns_at(arena, by_id, qg_result_value(rows, row, COMPANION_IDS));
        columns[row].sources = columns_at(arena, by_id, qg_result_value(rows, row, SOURCE_IDS));
    }
}

qg_status qg_survey_read(qg_survey *out, qg_pool *pool, qg_error *err)
{
    g_autoptr(qg_result) rows = NULL;
    QG_TRY(qg_pool_read_catalog(&rows, pool, &(qg_statement){.sql = qg_survey_query}, err));
    out->column_count = rows->row_count;
    out->columns = QG_NEW(&out->arena, qg_survey_column, rows->row_count + 1);
    out->tables = QG_NEW(&out->arena, qg_survey_table, rows->row_count + 1);

    qg_survey_table *table = NULL;
    for (size_t row = 0; row < rows->row_count; row++) {
        if (!table ||
            !g_str_equal(qg_result_value(rows, row, TABLE_OID), qg_result_value(rows, row - 1, TABLE_OID))) {
            table = &out->tables[out->table_count++];
            *table = read_table(&out->arena, rows, row);
            table->columns = &out->columns[row];
        }
        out->columns[row] = read_column(&out->arena, rows, row);
        out->columns[row].table = table;
        table->column_count++;
    }
    link_columns(&out->arena, out->columns, rows);
    return QG_OK;
}

void qg_survey_clear(qg_survey *survey)
{
    qg_arena_free(&survey->arena);
}
