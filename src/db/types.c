#include "db/types.h"

#include <stdlib.h>

#include "db/lease.h"

typedef struct builtin {
    Oid oid;
    qg_value_kind kind;
    const char *name;
} builtin;

/* These oids are the same in every PostgreSQL. Any type that is not listed is text in JSON. */
static const builtin builtins[] = {
    {25, QG_VALUE_TEXT, "text"},
    {20, QG_VALUE_NUMBER, "bigint"},
    {23, QG_VALUE_NUMBER, "integer"},
    {21, QG_VALUE_NUMBER, "smallint"},
    {1700, QG_VALUE_NUMBER, "numeric"},
    {701, QG_VALUE_NUMBER, "double precision"},
    {700, QG_VALUE_NUMBER, "real"},
    {16, QG_VALUE_BOOLEAN, "boolean"},
    {1043, QG_VALUE_TEXT, "character varying"},
    {1082, QG_VALUE_TEXT, "date"},
    {1114, QG_VALUE_TEXT, "timestamp without time zone"},
    {1184, QG_VALUE_TEXT, "timestamp with time zone"},
    {1186, QG_VALUE_TEXT, "interval"},
    {2950, QG_VALUE_TEXT, "uuid"},
    {114, QG_VALUE_JSON, "json"},
    {3802, QG_VALUE_JSON, "jsonb"},
};

/* Gives a type's name, the type under its domains and one array, and that array's delimiter. */
static const char type_query[] =
    "WITH RECURSIVE layer (depth, type, delimiter) AS ("
    "  SELECT 0, $1::pg_catalog.oid, NULL::pg_catalog.\"char\""
    "  UNION ALL"
    "  SELECT depth + 1, CASE WHEN t.typtype = 'd' THEN t.typbasetype ELSE t.typelem END,"
    "         CASE WHEN t.typtype = 'd' THEN delimiter ELSE t.typdelim END"
    "  FROM layer JOIN pg_catalog.pg_type t ON t.oid = type"
    "  WHERE t.typtype = 'd' OR (delimiter IS NULL AND t.typoutput = "
    "'pg_catalog.array_out'::pg_catalog.regproc))"
    "SELECT pg_catalog.format_type($1, NULL), type, delimiter FROM layer ORDER BY depth DESC LIMIT 1";

static const builtin *find_builtin(Oid oid)
{
    for (size_t i = 0; i < G_N_ELEMENTS(builtins); i++)
        if (builtins[i].oid == oid)
            return &builtins[i];
    return NULL;
}

static void set_type(qg_result_column *column, const char *name, qg_value_kind kind, char array_delimiter)
{
    g_free(column->type);
    *column = (qg_result_column){column->name, g_strdup(name), kind, array_delimiter};
}

static bool describe_from_cache(qg_result_column *column, Oid oid, qg_pool *pool)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->types_lock);
    const qg_result_column *known = g_hash_table_lookup(pool->types, GUINT_TO_POINTER(oid));
    if (known)
        set_type(column, known->type, known->kind, known->array_delimiter);
    return known != NULL;
}

static qg_status describe_from_database(qg_result_column *column, Oid oid, qg_pool *pool, qg_error *err)
{
    g_autofree char *parameter = g_strdup_printf("%u", oid);
    g_autoptr(qg_result) found = NULL;
    QG_TRY(qg_pool_query(&found, pool, &(qg_statement){type_query, QG_KEYS(parameter), 1}, err));
    const builtin *innermost = find_builtin((Oid)strtoul(qg_result_value(found, 0, 1), NULL, 10));
    const char *delimiter = qg_result_value(found, 0, 2);
    set_type(column, qg_result_value(found, 0, 0), innermost ? innermost->kind : QG_VALUE_TEXT,
             *(delimiter ? delimiter : ""));

    qg_result_column *known = g_new0(qg_result_column, 1);
    set_type(known, column->type, column->kind, column->array_delimiter);
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->types_lock);
    g_hash_table_replace(pool->types, GUINT_TO_POINTER(oid), known);
    return QG_OK;
}

qg_status qg_types_describe(qg_result *result, qg_pool *pool, qg_error *err)
{
    for (size_t i = 0; i < result->column_count; i++) {
        qg_result_column *column = &result->columns[i];
        Oid oid = PQftype(result->rows, (int)i);
        const builtin *type = find_builtin(oid);
        if (type)
            set_type(column, type->name, type->kind, 0);
        else if (!describe_from_cache(column, oid, pool))
            QG_TRY(describe_from_database(column, oid, pool, err));
    }
    return QG_OK;
}

void qg_types_forget(qg_pool *pool)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&pool->types_lock);
    g_hash_table_remove_all(pool->types);
}
