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

static bool is_tenant(const qg_table *table, const qg_column *column)
{
    return table->tenant_column && table->tenant_column->number == column->number;
}

/* What `via` would compare to follow this foreign key, its own column first. Nothing if it cannot. */
static qg_foreign_key follow(qg_builder *builder, const qg_table *table, const json_t *constraint)
{
    const json_t *numbers = json_object_get(constraint, "columns");
    const json_t *targets = json_object_get(constraint, "target_columns");
    size_t size = target_of(builder, constraint) == table->parent ? json_array_size(numbers) : 0;
    qg_foreign_key key = {table->parent, QG_NEW(builder->arena, const qg_column *, size + 1),
                          QG_NEW(builder->arena, const qg_column *, size + 1), 1};
    for (size_t i = 0; i < size; i++) {
        const qg_column *column = qg_column_numbered(table, json_array_get(numbers, i));
        const qg_column *target = qg_column_numbered(table->parent, json_array_get(targets, i));
        if (column != table->via_column && is_tenant(table, column) && is_tenant(table->parent, target))
            continue; /* each equals the caller's */
        size_t place = column == table->via_column ? 0 : key.column_count++;
        key.columns[place] = column;
        key.target_columns[place] = target;
    }
    if (!key.columns[0])
        key.column_count = 0;
    else if (key.target_columns[0]->is_unique)
        key.column_count = 1;
    return key;
}

static bool is_same_key(const qg_foreign_key *one, const qg_foreign_key *other)
{
    size_t size = one->column_count * sizeof(qg_column *);
    return one->column_count == other->column_count && memcmp(one->columns, other->columns, size) == 0 &&
           memcmp(one->target_columns, other->target_columns, size) == 0;
}

/* Sets via_key to the foreign key over the via column, if there is one. False if there are several. */
static bool find_via_key(qg_builder *builder, qg_table *table, const json_t *facts, const qg_column *named)
{
    const json_t *constraints = json_object_get(facts, "constraints");
    bool is_sure = true;
    for (size_t i = 0; i < json_array_size(constraints); i++) {
        qg_foreign_key key = follow(builder, table, json_array_get(constraints, i));
        if (key.column_count == 0 || (named && key.target_columns[0] != named))
            continue;
        is_sure = is_sure && (table->via_key.column_count == 0 || is_same_key(&key, &table->via_key));
        table->via_key = key;
        if (key.column_count == 1)
            return true;
    }
    return is_sure;
}

static const qg_column *lone_primary_key(const qg_table *table)
{
    for (size_t i = 0; i < table->column_count; i++)
        if (table->columns[i].is_key && table->columns[i].is_unique)
            return &table->columns[i];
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
    const qg_foreign_key *key = &table->via_key;
    for (size_t i = 0; i < key->column_count; i++) {
        if (compares_as_key(key->columns[i], key->target_columns[i]))
            continue;
        qg_yaml_fail(
            via, err,
            "\"%s\" differs from %s.%s in type or collation, so via could match another tenant's row",
            key->columns[i]->name, table->parent->sql, key->target_columns[i]->sql);
        return qg_hint(err, "Give both tables a tenant_column, or both columns the same type and collation.");
    }
    return QG_OK;
}

static qg_status link_without_foreign_key(qg_table *table, const qg_column *named, const qg_yaml *via,
                                          qg_error *err)
{
    table->parent_column = named ? named : lone_primary_key(table->parent);
    if (!table->parent_column) {
        qg_yaml_fail(via, err, "cannot tell which column of %s \"%s\" points at", table->parent->sql,
                     table->via_column->name);
        return qg_hint(err, "Add `references: COLUMN` to via.");
    }
    table->via_key = (qg_foreign_key){table->parent, &table->via_column, &table->parent_column, 1};
    return check_one_parent(table, table->parent_column->is_unique, via, err);
}

static qg_status find_parent_column(qg_builder *builder, qg_table *table, const qg_yaml *via,
                                    const json_t *facts)
{
    const char *name = NULL;
    QG_TRY(qg_yaml_string(&name, via, "references", builder->err));
    qg_column *named = NULL;
    if (name)
        QG_TRY(qg_find_column(&named, table->parent, via, name, builder->err));
    if (!find_via_key(builder, table, facts, named)) {
        qg_yaml_fail(via, builder->err, "\"%s\" is in several foreign keys to %s", table->via_column->name,
                     table->parent->sql);
        return qg_hint(builder->err, "Give via a column that is only in the one to follow.");
    }
    if (table->via_key.column_count == 0)
        return link_without_foreign_key(table, named, via, builder->err);
    table->parent_column = table->via_key.target_columns[0];
    return check_one_parent(table, true, via, builder->err);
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
