/* One table's rule, checked against its columns. */
#include "base/nearest.h"
#include "policy/index.h"
#include "policy/sql_name.h"

static qg_column *column_at(const qg_table *table, size_t i)
{
    return i < table->column_count ? &table->columns[i] : &table->hidden_columns[i - table->column_count];
}

static qg_column *column_named(const qg_table *table, const char *name)
{
    for (size_t i = 0; i < table->column_count + table->hidden_count; i++)
        if (g_str_equal(column_at(table, i)->name, name))
            return column_at(table, i);
    return NULL;
}

qg_column *qg_column_numbered(const qg_table *table, const json_t *number)
{
    for (size_t i = 0; i < table->column_count + table->hidden_count; i++)
        if (column_at(table, i)->number == json_integer_value(number))
            return column_at(table, i);
    return NULL;
}

qg_status qg_find_column(qg_column **out, const qg_table *table, const qg_yaml *node, const char *text,
                         qg_error *err)
{
    /* YAML strips the quotes from "Body", so the exact name counts before SQL's spelling. */
    qg_sql_name spelled;
    *out = column_named(table, text);
    if (!*out && qg_sql_name_parse(&spelled, text) && !*spelled.schema)
        *out = column_named(table, spelled.name);
    if (*out)
        return QG_OK;

    qg_nearest nearest = {.wanted = text, .best = NULL};
    for (size_t i = 0; i < table->column_count + table->hidden_count; i++)
        qg_nearest_offer(&nearest, column_at(table, i)->name);
    qg_yaml_fail(node, err, "%s has no column \"%s\"; did you mean \"%s\"?", table->sql, text,
                 nearest.best ? nearest.best : "");
    return QG_INVALID;
}

static qg_status mark_listed(bool *is_hidden, bool hides, const qg_table *table, const qg_yaml *names,
                             qg_error *err)
{
    for (size_t i = 0; names && i < names->count; i++) {
        qg_column *column = NULL;
        QG_TRY(qg_find_column(&column, table, &names->items[i], names->items[i].text, err));
        is_hidden[column - table->columns] = hides;
    }
    return QG_OK;
}

/* Reorders the columns, so it comes before anything points at them. */
static qg_status hide_columns(qg_builder *builder, qg_table *table, const qg_yaml *rule)
{
    const qg_yaml *shown = NULL;
    const qg_yaml *hidden = NULL;
    QG_TRY(qg_yaml_strings(&shown, rule, "columns", builder->err));
    QG_TRY(qg_yaml_strings(&hidden, rule, "hidden_columns", builder->err));
    if (!shown && !hidden)
        return QG_OK;

    size_t total = table->column_count;
    bool *is_hidden = memset(QG_NEW(builder->arena, bool, total), shown != NULL, total);
    QG_TRY(mark_listed(is_hidden, false, table, shown, builder->err));
    QG_TRY(mark_listed(is_hidden, true, table, hidden, builder->err));

    table->hidden_columns = QG_NEW(builder->arena, qg_column, total);
    table->column_count = 0;
    for (size_t i = 0; i < total; i++) {
        if (is_hidden[i])
            table->hidden_columns[table->hidden_count++] = table->columns[i];
        else
            table->columns[table->column_count++] = table->columns[i];
    }
    return QG_OK;
}

static qg_status read_masks(qg_builder *builder, qg_table *table, const qg_yaml *masks)
{
    if (masks && masks->kind != QG_YAML_MAP)
        return qg_yaml_fail(masks, builder->err, "masks must map each column to an SQL expression");
    for (size_t i = 0; masks && i < masks->count; i++) {
        const qg_yaml *mask = &masks->items[i];
        qg_column *column = NULL;
        QG_TRY(qg_find_column(&column, table, mask, mask->key, builder->err));
        if (column->mask)
            return qg_yaml_fail(mask, builder->err, "column \"%s\" has two masks", column->name);
        if (mask->kind == QG_YAML_LIST || mask->kind == QG_YAML_MAP)
            return qg_yaml_fail(mask, builder->err, "the mask of \"%s\" must be an SQL expression",
                                column->name);
        column->mask = qg_arena_strdup(builder->arena, mask->text ? mask->text : "NULL");
    }
    return QG_OK;
}

/* A generated column, such as a tsvector for search, may repeat what the rule keeps back. */
static qg_status check_generated(const qg_table *table, const qg_yaml *rule, const json_t *pairs,
                                 qg_error *err)
{
    for (size_t i = 0; i < json_array_size(pairs); i++) {
        const qg_column *column = qg_column_numbered(table, json_array_get(json_array_get(pairs, i), 0));
        const qg_column *source = qg_column_numbered(table, json_array_get(json_array_get(pairs, i), 1));
        if (!source || !qg_column_is_plain(table, column) || qg_column_is_plain(table, source))
            continue;
        if (!source->mask && qg_yaml_get(rule, "columns")) /* it is shown by name */
            continue;
        qg_yaml_fail(rule, err, "%s.%s is generated from \"%s\", which is %s", table->sql, column->sql,
                     source->name, source->mask ? "masked" : "hidden");
        return qg_hint(err, "Hide or mask it too. To show it as it is, mask it with its own name.");
    }
    return QG_OK;
}

static bool can_hold_an_id(const qg_type *type)
{
    return type && (type->family == QG_FAMILY_TEXT || type->family == QG_FAMILY_UUID ||
                    type->family == QG_FAMILY_INTEGER || (type->family == QG_FAMILY_ENUM && !type->base));
}

static qg_status read_id_column(const qg_column **out, qg_builder *builder, const qg_table *table,
                                const qg_yaml *rule, const char *key)
{
    qg_error *err = builder->err;
    const char *name = NULL;
    QG_TRY(qg_yaml_string(&name, rule, key, err));
    if (!name)
        return QG_OK;
    qg_column *column = NULL;
    QG_TRY(qg_find_column(&column, table, qg_yaml_get(rule, key), name, err));
    bool may_be_array = g_str_equal(key, "group_column") && column->type && column->type->element;
    if (!can_hold_an_id(may_be_array ? column->type->element : column->type))
        return qg_yaml_fail(qg_yaml_get(rule, key), err,
                            "%s \"%s\" has type %s; it must be text, uuid, an integer or an enum", key, name,
                            column->type_name);
    /* A mask may change the column's type for callers, but the rule reads it as stored. */
    *out = column->mask ? memcpy(QG_NEW(builder->arena, qg_column, 1), column, sizeof *column) : column;
    return QG_OK;
}

static qg_status read_groups(qg_builder *builder, qg_table *table, const qg_yaml *rule)
{
    const qg_yaml *groups = NULL;
    QG_TRY(qg_yaml_strings(&groups, rule, "groups", builder->err));
    if (!groups)
        return QG_OK;
    if (groups->count == 0)
        return qg_yaml_fail(groups, builder->err, "groups is empty; to close %s to everyone, remove its rule",
                            table->sql);
    const char **names = QG_NEW(builder->arena, const char *, groups->count);
    for (size_t i = 0; i < groups->count; i++)
        names[i] = qg_arena_strdup(builder->arena, groups->items[i].text);
    table->groups = names;
    table->group_count = groups->count;
    return QG_OK;
}

/* Sharing a table is always a decision, never what is left when a rule is forgotten. */
static qg_status check_owner(const qg_table *table, const qg_yaml *rule, qg_error *err)
{
    bool is_shared = false;
    QG_TRY(qg_yaml_bool(&is_shared, rule, "shared", err));
    bool is_owned =
        table->tenant_column || table->group_column || table->owner_column || qg_yaml_get(rule, "via");
    if (is_shared && is_owned)
        return qg_yaml_fail(rule, err, "%s cannot be both shared and scoped; remove one", table->sql);
    if (!is_shared && !is_owned) {
        qg_yaml_fail(rule, err, "%s has no rule for whose rows are whose", table->sql);
        return qg_hint(err, "Give it tenant_column, group_column, owner_column or via; or shared: true if "
                            "every caller may read every row.");
    }
    return QG_OK;
}

static void read_keys(qg_table *table, const json_t *constraint)
{
    const json_t *numbers = json_object_get(constraint, "columns");
    const char *kind = qg_fact(constraint, "kind");
    bool is_key = g_str_equal(kind, "p");
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        qg_column *column = qg_column_numbered(table, json_array_get(numbers, i));
        column->is_unique |= json_array_size(numbers) == 1 && !g_str_equal(kind, "f");
        is_key = is_key && qg_column_is_plain(table, column);
    }
    for (size_t i = 0; is_key && i < json_array_size(numbers); i++)
        qg_column_numbered(table, json_array_get(numbers, i))->is_key = true;
}

bool qg_column_is_plain(const qg_table *table, const qg_column *column)
{
    return !column->mask && column >= table->columns && column < table->columns + table->column_count;
}

qg_status qg_read_rule(qg_builder *builder, qg_table *table, const qg_yaml *rule, const json_t *facts)
{
    qg_error *err = builder->err;
    QG_TRY(qg_yaml_only(rule,
                        QG_KEYS("tenant_column", "group_column", "owner_column", "via", "shared", "filter",
                                "groups", "columns", "hidden_columns", "masks"),
                        err));
    QG_TRY(hide_columns(builder, table, rule));
    QG_TRY(read_masks(builder, table, qg_yaml_get(rule, "masks")));
    QG_TRY(check_generated(table, rule, json_object_get(facts, "generated"), err));
    QG_TRY(read_id_column(&table->tenant_column, builder, table, rule, "tenant_column"));
    QG_TRY(read_id_column(&table->group_column, builder, table, rule, "group_column"));
    QG_TRY(read_id_column(&table->owner_column, builder, table, rule, "owner_column"));
    QG_TRY(read_groups(builder, table, rule));
    QG_TRY(qg_yaml_string(&table->filter, rule, "filter", err));
    table->filter = qg_arena_strdup(builder->arena, table->filter);

    const json_t *constraints = json_object_get(facts, "constraints");
    for (size_t i = 0; i < json_array_size(constraints); i++)
        read_keys(table, json_array_get(constraints, i));
    for (size_t i = 0; i < table->column_count; i++) {
        qg_column *column = &table->columns[i];
        column->is_computed |= column->mask || table->is_view;
        if (!column->mask)
            qg_expose_type(builder, column->type, table);
    }
    return check_owner(table, rule, err);
}
