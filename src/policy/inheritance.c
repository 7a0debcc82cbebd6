/* A partition's or an heir's rows also show through its ancestors, under their rules alone. */
#include "policy/index.h"

static bool keeps_column(const qg_column *own, const qg_column *above)
{
    return !own || (above && g_str_equal(own->name, above->name));
}

static bool keeps_groups(const qg_table *table, const qg_table *ancestor)
{
    bool is_kept = ancestor->group_count > 0;
    for (size_t i = 0; i < ancestor->group_count; i++)
        is_kept = is_kept &&
                  qg_table_is_open(table, &(qg_caller){.groups = &ancestor->groups[i], .group_count = 1});
    return is_kept || table->group_count == 0;
}

/* The key of a part of the table's rule that the ancestor's lacks, or NULL. */
static const char *lost_part(const qg_table *table, const qg_table *ancestor)
{
    if (!keeps_column(table->tenant_column, ancestor->tenant_column))
        return "tenant_column";
    if (!keeps_column(table->owner_column, ancestor->owner_column))
        return "owner_column";
    if (!keeps_column(table->group_column, ancestor->group_column))
        return "group_column";
    if (table->parent &&
        (table->parent != ancestor->parent || !keeps_column(table->via_column, ancestor->via_column)))
        return "via";
    if (table->filter && g_strcmp0(table->filter, ancestor->filter) != 0)
        return "filter";
    return keeps_groups(table, ancestor) ? NULL : "groups";
}

static bool shows_column(const qg_table *table, const qg_column *above)
{
    for (const qg_column *own = table->columns; own < table->columns + table->column_count; own++)
        if (g_str_equal(own->name, above->name))
            return !own->mask || g_strcmp0(own->mask, above->mask) == 0;
    return false;
}

static qg_status check_ancestor(const qg_table *table, const qg_table *ancestor, const qg_yaml *rule,
                                qg_error *err)
{
    const char *part = lost_part(table, ancestor);
    const char *column = NULL;
    for (size_t i = 0; i < ancestor->column_count && !column; i++)
        if (!shows_column(table, &ancestor->columns[i]))
            column = ancestor->columns[i].sql;
    if (!part && !column)
        return QG_OK;
    qg_yaml_fail(rule, err, "%s also shows the rows of %s, without %s%s", ancestor->sql, table->sql,
                 part ? "its " : "its rule for the column ", part ? part : column);
    return qg_hint(err,
                   "Give %s the same, or replace it in the policy with a view of the rows that it may show.",
                   ancestor->sql);
}

qg_status qg_check_ancestors(const qg_builder *builder, const qg_table *table, const qg_yaml *rule,
                             const json_t *facts)
{
    const json_t *oids = json_object_get(facts, "ancestors");
    for (size_t i = 0; i < json_array_size(oids); i++) {
        const qg_table *ancestor = g_hash_table_lookup(builder->tables, qg_oid_key(json_array_get(oids, i)));
        if (ancestor)
            QG_TRY(check_ancestor(table, ancestor, rule, builder->err));
    }
    return QG_OK;
}
