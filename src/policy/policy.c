/* Building a policy from its section and a snapshot. */
#include "base/nearest.h"
#include "policy/index.h"
#include "policy/snapshot.h"

enum { DEFAULT_MAX_ROWS = 1000, LARGEST_MAX_ROWS = 100000000 };

static qg_status read_tenant_pattern(qg_policy_index *index, const qg_yaml *section, qg_error *err)
{
    const char *pattern = NULL;
    QG_TRY(qg_yaml_string(&pattern, section, "tenant_id_pattern", err));
    if (!pattern)
        return QG_OK;
    /* Compiled alone first, or "a)|(b" would escape the anchors. */
    g_autoptr(GError) problem = NULL;
    g_autoptr(GRegex) alone = g_regex_new(pattern, 0, 0, &problem);
    g_autofree char *whole = g_strdup_printf("\\A(?:%s)\\z", pattern);
    index->tenant_pattern = alone ? g_regex_new(whole, 0, 0, &problem) : NULL;
    if (!index->tenant_pattern)
        return qg_yaml_fail(qg_yaml_get(section, "tenant_id_pattern"), err, "tenant_id_pattern: %s",
                            problem->message);
    index->tenant_pattern_text = qg_arena_strdup(&index->arena, pattern);
    return QG_OK;
}

static qg_status read_settings(qg_builder *builder, const qg_yaml *section)
{
    qg_policy *policy = builder->policy;
    if (qg_fact_holds(builder->snapshot, "too_old"))
        return qg_fail(builder->err, QG_INVALID, "bad_config", "querygate needs PostgreSQL 14 or later");
    const json_t *path = json_object_get(builder->snapshot, "path");
    policy->builtins_come_first = g_strcmp0(json_string_value(json_array_get(path, 0)), "pg_catalog") == 0;
    policy->database = qg_arena_strdup(builder->arena, qg_fact(builder->snapshot, "database"));

    int missing_limit = 0;
    policy->max_rows = DEFAULT_MAX_ROWS;
    QG_TRY(qg_yaml_int(&policy->max_rows, section, "max_rows", 1, LARGEST_MAX_ROWS, builder->err));
    QG_TRY(qg_yaml_choice(&missing_limit, section, "missing_limit", QG_KEYS("add", "refuse"), builder->err));
    policy->refuses_missing_limit = missing_limit;

    const qg_yaml *functions = qg_yaml_get(section, "functions");
    for (size_t i = 0; functions && i < functions->count; i++)
        if (!json_is_true(json_array_get(json_object_get(builder->snapshot, "functions"), i)))
            return qg_yaml_fail(&functions->items[i], builder->err, "the database has no function %s",
                                functions->items[i].text);
    return read_tenant_pattern(policy->index, section, builder->err);
}

static qg_status fail_missing_table(const qg_builder *builder, const qg_yaml *rule)
{
    const json_t *names = json_object_get(builder->snapshot, "all_tables");
    qg_nearest nearest = {.wanted = rule->key};
    for (size_t i = 0; i < json_array_size(names); i++)
        qg_nearest_offer(&nearest, json_string_value(json_array_get(names, i)));
    if (!nearest.best)
        return qg_yaml_fail(rule, builder->err, "the database has no table %s, and no tables at all",
                            rule->key);
    return qg_yaml_fail(rule, builder->err, "the database has no table %s; did you mean %s?", rule->key,
                        nearest.best);
}

static void enter_table(qg_builder *builder, const qg_table *table)
{
    qg_policy_index *index = builder->policy->index;
    GHashTable *schema = g_hash_table_lookup(index->schemas, table->schema);
    if (!schema) {
        schema = g_hash_table_new(g_str_hash, g_str_equal);
        g_hash_table_insert(index->schemas, (char *)table->schema, schema);
    }
    qg_entry *entry = qg_add_entry(builder, schema, table->schema, table->name);
    entry->table = table;
    if (entry->path_position != QG_OFF_PATH)
        qg_add_entry(builder, index->tables, table->schema, table->name)->table = table;
}

static qg_status read_table(qg_builder *builder, qg_table *table, const qg_yaml *rule, const json_t *facts)
{
    if (!json_is_object(facts))
        return fail_missing_table(builder, rule);
    qg_arena *arena = builder->arena;
    *table = (qg_table){
        .schema = qg_arena_strdup(arena, qg_fact(facts, "schema")),
        .name = qg_arena_strdup(arena, qg_fact(facts, "name")),
        .sql = qg_arena_printf(arena, "%s.%s", qg_fact(facts, "schema_sql"), qg_fact(facts, "name_sql")),
        .comment = qg_arena_strdup(arena, qg_fact(facts, "comment")),
        .definition = qg_arena_strdup(arena, qg_fact(facts, "definition")),
        .is_view = qg_fact_holds(facts, "view"),
        .has_heirs = qg_fact_holds(facts, "heirs"),
        .has_row_security = qg_fact_holds(facts, "row_security"),
        .columns = qg_read_columns(builder, json_object_get(facts, "columns")),
        .column_count = json_array_size(json_object_get(facts, "columns")),
    };
    if (!g_hash_table_insert(builder->tables, qg_oid_key(json_object_get(facts, "oid")), table))
        return qg_yaml_fail(rule, builder->err, "%s has a rule already, under another spelling", table->sql);
    enter_table(builder, table);
    return qg_read_rule(builder, table, rule, facts);
}

static qg_status link_table(qg_builder *builder, qg_table *table, const qg_yaml *rule, const json_t *facts)
{
    bool is_found_first = qg_policy_find(builder->policy, NULL, NULL, table->name) == table;
    table->short_sql = table->sql + (is_found_first ? strlen(qg_fact(facts, "schema_sql")) + 1 : 0);
    qg_read_foreign_keys(builder, table, facts);
    const qg_yaml *via = qg_yaml_get(rule, "via");
    return via ? qg_read_via(builder, table, via, facts) : QG_OK;
}

static qg_status read_tables(qg_builder *builder, const qg_yaml *rules)
{
    qg_policy *policy = builder->policy;
    const json_t *facts = json_object_get(builder->snapshot, "tables");
    policy->table_count = rules->count;
    policy->tables = QG_NEW(builder->arena, qg_table, rules->count);
    for (size_t i = 0; i < rules->count; i++)
        QG_TRY(read_table(builder, &policy->tables[i], &rules->items[i], json_array_get(facts, i)));
    for (size_t i = 0; i < rules->count; i++)
        QG_TRY(link_table(builder, &policy->tables[i], &rules->items[i], json_array_get(facts, i)));
    for (size_t i = 0; i < rules->count; i++) {
        QG_TRY(qg_check_via_ends(&policy->tables[i], &rules->items[i], builder->err));
        QG_TRY(qg_check_ancestors(builder, &policy->tables[i], &rules->items[i], json_array_get(facts, i)));
    }
    return QG_OK;
}

static void digest_text(GChecksum *digest, const char *text)
{
    text = text ? text : "";
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

static void digest_node(GChecksum *digest, const qg_yaml *node)
{
    digest_text(digest, node->key);
    digest_text(digest, node->text);
    for (size_t i = 0; i < node->count; i++)
        digest_node(digest, &node->items[i]);
    digest_text(digest, "\xff");
}

static const char *make_digest(qg_builder *builder, const qg_yaml *section)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    digest_node(digest, section);
    for (size_t i = 0; i < builder->policy->table_count; i++) {
        const qg_table *table = &builder->policy->tables[i];
        digest_text(digest, table->sql);
        for (size_t j = 0; j < table->column_count; j++)
            digest_text(digest, table->columns[j].name);
    }
    return qg_arena_strdup(builder->arena, g_checksum_get_string(digest));
}

static qg_policy *new_policy(void)
{
    qg_policy *policy = g_new0(qg_policy, 1);
    policy->index = g_new0(qg_policy_index, 1);
    *policy->index = (qg_policy_index){
        .schemas = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_hash_table_unref),
        .tables = g_hash_table_new(g_str_hash, g_str_equal),
        .types = g_hash_table_new(g_str_hash, g_str_equal),
        .functions = g_hash_table_new(g_str_hash, g_str_equal),
        .operators = g_hash_table_new(g_str_hash, g_str_equal),
        .row_calls = g_hash_table_new(g_str_hash, g_str_equal),
    };
    return policy;
}

static qg_status build(qg_policy *policy, const qg_yaml *section, const json_t *snapshot, qg_error *err)
{
    g_autoptr(GHashTable) type_facts = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) types = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) nameable = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) tables = g_hash_table_new(NULL, NULL);
    qg_builder builder = {policy, &policy->index->arena, snapshot, type_facts, types, nameable, tables, err};
    QG_TRY(read_settings(&builder, section));
    qg_read_types(&builder);
    qg_read_casts(&builder);
    qg_read_routines(&builder);
    qg_read_row_calls(&builder);
    QG_TRY(read_tables(&builder, qg_yaml_get(section, "tables")));
    policy->digest = make_digest(&builder, section);
    return QG_OK;
}

qg_status qg_policy_new(qg_policy **out, const qg_config *config, const char *snapshot, qg_error *err)
{
    *out = NULL;
    QG_TRY(qg_policy_check_form(config, err));

    json_error_t problem;
    json_t *facts = json_loads(snapshot, 0, &problem);
    if (!facts)
        return qg_fail(err, QG_UNAVAILABLE, "bad_catalog", "cannot read the catalog: %s", problem.text);
    g_autoptr(qg_policy) policy = new_policy();
    qg_status status = build(policy, qg_config_section(config, "policy"), facts, err);
    json_decref(facts);
    if (status == QG_OK)
        *out = g_steal_pointer(&policy);
    return status;
}

void qg_policy_free(qg_policy *policy)
{
    if (!policy)
        return;
    qg_policy_index *index = policy->index;
    g_hash_table_unref(index->schemas);
    g_hash_table_unref(index->tables);
    g_hash_table_unref(index->types);
    g_hash_table_unref(index->functions);
    g_hash_table_unref(index->operators);
    g_hash_table_unref(index->row_calls);
    g_clear_pointer(&index->tenant_pattern, g_regex_unref);
    qg_arena_free(&index->arena);
    g_free(index);
    g_free(policy);
}
