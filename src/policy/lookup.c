/* What a name means to a caller. */
#include "policy/index.h"

bool qg_table_is_open(const qg_table *table, const qg_caller *caller)
{
    for (size_t i = 0; caller && i < table->group_count; i++)
        for (size_t j = 0; j < caller->group_count; j++)
            if (g_str_equal(table->groups[i], caller->groups[j]))
                return true;
    return !caller || table->group_count == 0;
}

static const qg_entry *find_entry(GHashTable *index, const qg_caller *caller, const char *schema,
                                  const char *name)
{
    const qg_entry *found = NULL;
    for (const qg_entry *entry = g_hash_table_lookup(index, name); entry; entry = entry->next) {
        bool matches = schema ? g_str_equal(entry->schema, schema)
                              : entry->path_position < (found ? found->path_position : QG_OFF_PATH);
        if (matches && qg_table_is_open(entry->table, caller))
            found = entry;
    }
    return found;
}

/* A table is entered under its schema too, since a database may hold thousands of one name. */
const qg_table *qg_policy_find(const qg_policy *policy, const qg_caller *caller, const char *schema,
                               const char *name)
{
    GHashTable *index = schema ? g_hash_table_lookup(policy->index->schemas, schema) : policy->index->tables;
    const qg_entry *entry = index ? find_entry(index, caller, schema, name) : NULL;
    return entry ? entry->table : NULL;
}

const qg_type *qg_policy_find_type(const qg_policy *policy, const qg_caller *caller, const char *schema,
                                   const char *name)
{
    const qg_entry *entry = find_entry(policy->index->types, caller, schema, name);
    return entry ? entry->type : NULL;
}

const qg_routine *qg_policy_functions(const qg_policy *policy, const char *name)
{
    return g_hash_table_lookup(policy->index->functions, name);
}

const qg_routine *qg_policy_operators(const qg_policy *policy, const char *name)
{
    return g_hash_table_lookup(policy->index->operators, name);
}

bool qg_policy_is_row_call(const qg_policy *policy, const char *name)
{
    return g_hash_table_contains(policy->index->row_calls, name);
}
