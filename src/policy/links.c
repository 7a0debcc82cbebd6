/* Links between the policy's tables: foreign keys and `via`. */
#include "base/nearest.h"
#include "policy/index.h"
#include "policy/sql_name.h"

enum { MAX_HOPS = 16 };

static const qg_table *target_of(const qg_builder *builder, const json_t *constraint)
{
    return g_hash_table_lookup(builder->tables, qg_oid_key(json_object_get(constraint, "target")));
}

static const qg_column **plain_columns(qg_builder *builder, const qg_table *table, const json_t *numbers)
{
    const qg_column **columns = QG_NEW(builder->arena, const qg_column *, json_array_size(numbers));
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        columns[i] = qg_column_numbered(table, json_array_get(numbers, i));
        if (!qg_column_is_plain(table, columns[i]))
            return NULL;
    }
    return columns;
}

void qg_read_foreign_keys(qg_builder *builder, qg_table *table, const json_t *facts)
{
    const json_t *constraints = json_object_get(facts, "constraints");
    table->foreign_keys = QG_NEW(builder->arena, qg_foreign_key, json_array_size(constraints));
    for (size_t i = 0; i < json_array_size(constraints); i++) {
        const json_t *constraint = json_array_get(constraints, i);
        qg_foreign_key key = {.target = target_of(builder, constraint)};
        if (!key.target)
            continue;
        key.column_count = json_array_size(json_object_get(constraint, "columns"));
        key.columns = plain_columns(builder, table, json_object_get(constraint, "columns"));
        key.target_columns =
            plain_columns(builder, key.target, json_object_get(constraint, "target_columns"));
        if (key.columns && key.target_columns)
            table->foreign_keys[table->foreign_key_count++] = key;
    }
}

static qg_status find_parent(const qg_builder *builder, qg_table *table, const qg_yaml *via, const char *text)
{
    const qg_policy *policy = builder->policy;
    qg_sql_name name;
    if (qg_sql_name_parse(&name, text))
        table->parent = qg_policy_find(policy, NULL, *name.schema ? name.schema : NULL, name.name);
    if (table->parent)
        return QG_OK;
    qg_nearest nearest = {.wanted = text};
    for (size_t i = 0; i < policy->table_count; i++)
        qg_nearest_offer(&nearest, policy->tables[i].sql);
    qg_yaml_fail(via, builder->err, "via names %s, which is not in the policy; did you mean %s?", text,
                 nearest.best);
    return QG_INVALID;
}

/* The column of the parent that this foreign key pairs with the via column, or NULL. */
static const qg_column *paired_column(const qg_builder *builder, const qg_table *table,
                                      const json_t *constraint)
{
    const json_t *numbers = json_object_get(constraint, "columns");
    const json_t *targets = json_object_get(constraint, "target_columns");
    for (size_t i = 0; target_of(builder, constraint) == table->parent && i < json_array_size(numbers); i++)
        if (qg_column_numbered(table, json_array_get(numbers, i)) == table->via_column)
            return qg_column_numbered(table->parent, json_array_get(targets, i));
    return NULL;
}

/* The column of the parent that a foreign key over the via column points at, or else its primary key. */
static const qg_column *implied_parent_column(const qg_builder *builder, const qg_table *table,
                                              const json_t *facts)
{
    const json_t *constraints = json_object_get(facts, "constraints");
    bool is_paired = false;
    for (size_t i = 0; i < json_array_size(constraints); i++) {
        const json_t *constraint = json_array_get(constraints, i);
        const qg_column *paired = paired_column(builder, table, constraint);
        if (paired && (paired->is_unique || json_array_size(json_object_get(constraint, "columns")) == 1))
            return paired;
        is_paired |= paired != NULL;
    }
    if (is_paired) /* with a part of a longer key, which alone could match several parents */
        return NULL;
    for (size_t i = 0; i < table->parent->column_count; i++)
        if (table->parent->columns[i].is_key && table->parent->columns[i].is_unique)
            return &table->parent->columns[i];
    return NULL;
}

static bool is_exact_number(const qg_type *type)
{
    return type->family == QG_FAMILY_INTEGER || type->family == QG_FAMILY_NUMERIC;
}

/* A key is unique only by its own equality. By another, such as one that ignores case, two keys may match. */
static bool compares_as_key(const qg_column *column, const qg_column *key)
{
    const qg_type *type = column->type;
    if (!type || !key->type ||
        (column->collation >= QG_FIRST_USER_OID && column->collation != key->collation))
        return false;
    if (type->oid == key->type->oid || (is_exact_number(type) && is_exact_number(key->type)))
        return true;
    bool ignores_spaces = type->oid == qg_builtin_type("bpchar")->oid && key->type->oid != qg_type_text.oid;
    return type->family == QG_FAMILY_TEXT && key->type->family == QG_FAMILY_TEXT && !ignores_spaces;
}

/* If two tenants' parents could match one value, each tenant would see the other's children. */
static qg_status check_one_parent(const qg_table *table, bool is_unique, const qg_yaml *via, qg_error *err)
{
    if (table->tenant_column && table->parent->tenant_column)
        return QG_OK;
    if (!is_unique || table->parent->has_heirs) {
        qg_yaml_fail(via, err, "%s.%s is not unique, so via could match another tenant's row",
                     table->parent->sql, table->parent_column->sql);
        return qg_hint(
            err,
            "Give both tables a tenant_column, or make the column unique. No key is unique across INHERITS.");
    }
    if (!compares_as_key(table->via_column, table->parent_column)) {
        qg_yaml_fail(
            via, err,
            "\"%s\" differs from %s.%s in type or collation, so via could match another tenant's row",
            table->via_column->name, table->parent->sql, table->parent_column->sql);
        return qg_hint(err, "Give both tables a tenant_column, or both columns the same type and collation.");
    }
    return QG_OK;
}

static qg_status find_parent_column(qg_builder *builder, qg_table *table, const qg_yaml *via,
                                    const json_t *facts)
{
    const char *name = NULL;
    QG_TRY(qg_yaml_string(&name, via, "references", builder->err));
    qg_column *named = NULL;
    if (name)
        QG_TRY(qg_find_column(&named, table->parent, via, name, builder->err));
    table->parent_column = named ? named : implied_parent_column(builder, table, facts);
    if (!table->parent_column) {
        qg_yaml_fail(via, builder->err, "cannot tell which column of %s \"%s\" points at", table->parent->sql,
                     table->via_column->name);
        return qg_hint(builder->err, "Add `references: COLUMN` to via.");
    }
    return check_one_parent(table, !named || named->is_unique, via, builder->err);
}

qg_status qg_read_via(qg_builder *builder, qg_table *table, const qg_yaml *via, const json_t *facts)
{
    const char *column_name = NULL;
    const char *parent_name = NULL;
    QG_TRY(qg_yaml_only(via, QG_KEYS("column", "table", "references"), builder->err));
    QG_TRY(qg_yaml_string(&column_name, via, "column", builder->err));
    QG_TRY(qg_yaml_string(&parent_name, via, "table", builder->err));
    if (!column_name || !parent_name)
        return qg_yaml_fail(via, builder->err, "via needs both column and table");

    qg_column *column = NULL;
    QG_TRY(qg_find_column(&column, table, via, column_name, builder->err));
    table->via_column = column;
    QG_TRY(find_parent(builder, table, via, parent_name));
    return find_parent_column(builder, table, via, facts);
}

qg_status qg_check_via_ends(const qg_table *table, const qg_yaml *rule, qg_error *err)
{
    if (!table->parent)
        return QG_OK;
    const qg_table *root = table;
    bool is_owned = false;
    for (int hops = 0; root && hops <= MAX_HOPS; hops++, root = root->parent)
        is_owned |= root->tenant_column || root->group_column || root->owner_column;
    if (root)
        return qg_yaml_fail(rule, err, "via from %s goes in a circle, or through more than %d tables",
                            table->sql, MAX_HOPS);
    if (!is_owned)
        return qg_yaml_fail(rule, err, "via from %s ends at a shared table, so it would scope nothing",
                            table->sql);
    return QG_OK;
}
