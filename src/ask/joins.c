#include "ask/joins.h"

#include <string.h>

/* A column in more tables than this, such as tenant_id, says nothing about which of them belong together. */
enum { MOST_SHARING = 12 };

static void link_tables(GPtrArray *joins, guint a, guint b)
{
    if (a == b)
        return;
    g_array_append_val(joins->pdata[a], b);
    g_array_append_val(joins->pdata[b], a);
}

static void file_under(GHashTable *groups, char *key, guint table)
{
    g_autofree char *owned = key;
    GArray *group = g_hash_table_lookup(groups, key);
    if (!group) {
        group = g_array_new(FALSE, FALSE, sizeof(guint));
        g_hash_table_insert(groups, g_steal_pointer(&owned), group);
    }
    g_array_append_val(group, table);
}

/* The column that would refer to a table: customer_id for customers. */
static char *reference_name(const qg_table *table)
{
    int length = (int)strlen(table->name);
    if (g_str_has_suffix(table->name, "ies"))
        return g_strdup_printf("%s.%.*sy_id", table->schema, length - 3, table->name);
    return g_strdup_printf("%s.%.*s_id", table->schema, length - g_str_has_suffix(table->name, "s"),
                           table->name);
}

static bool looks_like_key(const qg_table *table, const qg_column *column)
{
    static const char *const endings[] = {"id", "Id", "ID", "_code", "_key", "_no", "_name"};
    if (column == table->tenant_column || strlen(column->name) <= 2)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(column->name, endings[i]))
            return true;
    return false;
}

static void link_by_name(GPtrArray *joins, const qg_policy *policy)
{
    g_autoptr(GHashTable) groups =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < policy->table_count; i++) {
        const qg_table *table = &policy->tables[i];
        file_under(groups, reference_name(table), i);
        for (const qg_column *column = table->columns; column < table->columns + table->column_count;
             column++)
            if (looks_like_key(table, column))
                file_under(groups, g_strconcat(table->schema, ".", column->name, NULL), i);
    }

    GHashTableIter each;
    g_hash_table_iter_init(&each, groups);
    for (void *value; g_hash_table_iter_next(&each, NULL, &value);) {
        const GArray *group = value;
        for (guint a = 0; group->len <= MOST_SHARING && a < group->len; a++)
            for (guint b = 0; b < a; b++)
                link_tables(joins, g_array_index(group, guint, a), g_array_index(group, guint, b));
    }
}

GPtrArray *qg_joins_new(const qg_policy *policy)
{
    GPtrArray *joins = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < policy->table_count; i++)
        g_ptr_array_add(joins, g_array_new(FALSE, FALSE, sizeof(guint)));

    for (guint i = 0; i < policy->table_count; i++) {
        const qg_table *table = &policy->tables[i];
        for (size_t k = 0; k < table->foreign_key_count; k++)
            link_tables(joins, i, (guint)(table->foreign_keys[k].target - policy->tables));
        if (table->parent)
            link_tables(joins, i, (guint)(table->parent - policy->tables));
    }
    link_by_name(joins, policy);
    return joins;
}
