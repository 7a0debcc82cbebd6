/* Types, columns and routines, out of the snapshot. */
#include "policy/index.h"

enum { DEFAULT_COLLATION = 100 };

/* The order of a column's facts in snapshot.sql. */
enum { NUMBER, NAME, SQL, TYPE, TYPE_NAME, COLLATION, NOT_NULL, COMPUTED, COMMENT, COLLATION_SQL };

static const char *keep(qg_builder *builder, const json_t *text)
{
    return qg_arena_strdup(builder->arena, json_string_value(text));
}

static const qg_type *find_type(qg_builder *builder, const json_t *oid);

qg_column *qg_read_columns(qg_builder *builder, const json_t *columns)
{
    qg_column *read = QG_NEW(builder->arena, qg_column, json_array_size(columns));
    for (size_t i = 0; i < json_array_size(columns); i++) {
        const json_t *facts = json_array_get(columns, i);
        uint32_t collation = (uint32_t)json_integer_value(json_array_get(facts, COLLATION));
        read[i] = (qg_column){
            .number = (int)json_integer_value(json_array_get(facts, NUMBER)),
            .name = keep(builder, json_array_get(facts, NAME)),
            .sql = keep(builder, json_array_get(facts, SQL)),
            .type = find_type(builder, json_array_get(facts, TYPE)),
            .type_name = keep(builder, json_array_get(facts, TYPE_NAME)),
            .comment = keep(builder, json_array_get(facts, COMMENT)),
            .collation_sql = keep(builder, json_array_get(facts, COLLATION_SQL)),
            .collation = collation == DEFAULT_COLLATION ? 0 : collation,
            .is_not_null = json_is_true(json_array_get(facts, NOT_NULL)),
            .is_computed = json_is_true(json_array_get(facts, COMPUTED)),
        };
        read[i].hash = qg_name_hash(read[i].name);
    }
    return read;
}

static void read_labels(qg_builder *builder, qg_type *type, const json_t *labels)
{
    const char **kept = QG_NEW(builder->arena, const char *, json_array_size(labels));
    for (size_t i = 0; i < json_array_size(labels); i++)
        kept[i] = keep(builder, json_array_get(labels, i));
    type->labels = kept;
    type->label_count = json_array_size(labels);
}

static void read_shape(qg_builder *builder, qg_type *type, const json_t *facts)
{
    const char *kind = qg_fact(facts, "kind");
    const json_t *fields = json_object_get(facts, "fields");
    type->element = find_type(builder, json_object_get(facts, "element"));
    if (type->element) {
        type->family = QG_FAMILY_ARRAY;
        type->is_ungroupable = type->element->is_ungroupable;
    } else if (g_str_equal(kind, "e")) {
        type->family = QG_FAMILY_ENUM;
        read_labels(builder, type, json_object_get(facts, "labels"));
    } else if (g_str_equal(kind, "c")) {
        type->family = QG_FAMILY_ROW;
        type->is_ungroupable = true;
        type->fields = qg_read_columns(builder, fields);
        type->field_count = json_array_size(fields);
    } else if (g_str_equal(kind, "b") && g_str_equal(qg_fact(facts, "name"), "citext")) {
        type->family = QG_FAMILY_TEXT;
    } else {
        type->is_ungroupable = true; /* for all that we know */
    }
}

static const qg_type *read_type(qg_builder *builder, const json_t *facts)
{
    uint32_t oid = (uint32_t)json_integer_value(json_object_get(facts, "oid"));
    const qg_type *builtin = qg_builtin_type(qg_fact(facts, "name"));
    if (builtin && builtin->oid == oid)
        return builtin;

    qg_type *type = QG_NEW(builder->arena, qg_type, 1);
    const qg_type *base = find_type(builder, json_object_get(facts, "base"));
    if (base) {
        *type = *base;
        type->base = base->base ? base->base : base;
    } else {
        type->oid = oid;
        read_shape(builder, type, facts);
    }
    type->schema = keep(builder, json_object_get(facts, "schema"));
    type->name = keep(builder, json_object_get(facts, "name"));
    type->sql = keep(builder, json_object_get(facts, "sql"));
    /* A table's row type would show its hidden columns, so no query may name it. */
    if (oid >= QG_FIRST_USER_OID && !qg_fact_holds(facts, "table"))
        g_hash_table_insert(builder->nameable, type, (void *)qg_fact(facts, "schema"));
    return type;
}

static const qg_type *find_type(qg_builder *builder, const json_t *oid)
{
    const qg_type *type = g_hash_table_lookup(builder->types, qg_oid_key(oid));
    const json_t *facts = type ? NULL : g_hash_table_lookup(builder->type_facts, qg_oid_key(oid));
    if (facts) {
        type = read_type(builder, facts);
        g_hash_table_insert(builder->types, qg_oid_key(oid), (void *)type);
    }
    return type;
}

void qg_read_types(qg_builder *builder)
{
    const json_t *types = json_object_get(builder->snapshot, "types");
    for (size_t i = 0; i < json_array_size(types); i++) {
        json_t *facts = json_array_get(types, i);
        g_hash_table_insert(builder->type_facts, qg_oid_key(json_object_get(facts, "oid")), facts);
    }
}

void qg_read_casts(qg_builder *builder)
{
    const json_t *sources = json_object_get(builder->snapshot, "implicit_sources");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const qg_type *source = find_type(builder, json_array_get(sources, i));
        builder->policy->recast_families |= source ? 1U << source->family : 0;
    }
    builder->policy->has_volatile_cast = qg_fact_holds(builder->snapshot, "volatile_cast");
}

qg_entry *qg_add_entry(qg_builder *builder, GHashTable *index, const char *schema, const char *name)
{
    qg_entry *entry = QG_NEW(builder->arena, qg_entry, 1);
    entry->schema = qg_arena_strdup(builder->arena, schema);
    entry->path_position = QG_OFF_PATH;
    const json_t *path = json_object_get(builder->snapshot, "path");
    for (size_t i = 0; i < json_array_size(path); i++)
        if (g_str_equal(json_string_value(json_array_get(path, i)), schema))
            entry->path_position = i;
    entry->next = g_hash_table_lookup(index, name);
    g_hash_table_insert(index, (char *)name, entry);
    return entry;
}

void qg_expose_type(qg_builder *builder, const qg_type *type, const qg_table *table)
{
    if (!type)
        return;
    qg_expose_type(builder, type->base, table);
    qg_expose_type(builder, type->element, table);
    const char *schema = g_hash_table_lookup(builder->nameable, type);
    if (!schema)
        return;
    qg_entry *entry = qg_add_entry(builder, builder->policy->index->types, schema, type->name);
    entry->type = type;
    entry->table = table;
    if (table->group_count == 0) /* everyone may name it now, so further entries would only slow lookups */
        g_hash_table_remove(builder->nameable, type);
}

static qg_parameter read_parameter(qg_builder *builder, const json_t *facts)
{
    const json_t *oids = json_array_get(facts, 1);
    if (!oids)
        return (qg_parameter){0};
    uint32_t *accepted = QG_NEW(builder->arena, uint32_t, json_array_size(oids));
    for (size_t i = 0; i < json_array_size(oids); i++)
        accepted[i] = (uint32_t)json_integer_value(json_array_get(oids, i));
    return (qg_parameter){(uint32_t)json_integer_value(json_array_get(facts, 0)), accepted,
                          json_array_size(oids)};
}

static void read_routine(qg_builder *builder, const json_t *facts)
{
    const json_t *outputs = json_object_get(facts, "outputs");
    qg_routine *routine = QG_NEW(builder->arena, qg_routine, 1);
    *routine = (qg_routine){
        .schema = keep(builder, json_object_get(facts, "schema")),
        .is_polymorphic = qg_fact_holds(facts, "polymorphic"),
        .is_composite = qg_fact_holds(facts, "composite"),
        .returns_rows = qg_fact_holds(facts, "rows"),
        .is_volatile = qg_fact_holds(facts, "volatile"),
        .may_be_distance = qg_fact_holds(facts, "distance"),
        .is_on_path = qg_fact_holds(facts, "on_path"),
        .is_listed = qg_fact_holds(facts, "listed"),
        .is_from_extension = qg_fact_holds(facts, "extension"),
        .is_aggregate = qg_fact_holds(facts, "aggregate"),
        .min_arguments = (size_t)json_integer_value(json_object_get(facts, "min")),
        .max_arguments = (size_t)json_integer_value(json_object_get(facts, "max")),
        .outputs = qg_read_columns(builder, outputs),
        .output_count = json_array_size(outputs),
    };
    for (size_t i = 0; i < QG_KNOWN_PARAMETERS; i++)
        routine->parameters[i] =
            read_parameter(builder, json_array_get(json_object_get(facts, "parameters"), i));

    qg_policy_index *index = builder->policy->index;
    GHashTable *routines = qg_fact_holds(facts, "operator") ? index->operators : index->functions;
    const char *name = keep(builder, json_object_get(facts, "name"));
    routine->next = g_hash_table_lookup(routines, name);
    g_hash_table_insert(routines, (char *)name, routine);
}

void qg_read_routines(qg_builder *builder)
{
    const json_t *routines = json_object_get(builder->snapshot, "routines");
    for (size_t i = 0; i < json_array_size(routines); i++)
        if (json_is_object(json_array_get(routines, i))) /* a shell operator has no function yet */
            read_routine(builder, json_array_get(routines, i));
}

void qg_read_row_calls(qg_builder *builder)
{
    const json_t *names = json_object_get(builder->snapshot, "row_calls");
    for (size_t i = 0; i < json_array_size(names); i++)
        g_hash_table_add(builder->policy->index->row_calls, (char *)keep(builder, json_array_get(names, i)));
}
