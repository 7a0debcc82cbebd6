/* Which column a name means, by PostgreSQL's rules. */
#include "gate/binder.h"

/* A join without an alias shows its sides' columns, but for those that it merges. */
static bool shows_sides(const qg_range *range)
{
    return range->left && !range->has_alias;
}

static int find_own(qg_binder *b, qg_range *range, const char *name, uint32_t hash, qg_ref *found)
{
    int matches = 0;
    b->work += range->column_count + 1;
    for (size_t i = 0; i < range->column_count; i++) {
        if (range->columns[i].hash == hash && g_str_equal(range->columns[i].name, name)) {
            *found = (qg_ref){range, i};
            matches++;
        }
    }
    return matches;
}

static int find_column(qg_binder *b, qg_range *range, const char *name, uint32_t hash, qg_ref *found)
{
    int matches = find_own(b, range, name, hash, found);
    if (matches || !shows_sides(range))
        return matches;
    matches = find_column(b, range->left, name, hash, found);
    return matches + find_column(b, range->right, name, hash, found);
}

int qg_find_in_range(qg_binder *b, qg_range *range, const char *name, qg_ref *found)
{
    return find_column(b, range, name, qg_name_hash(name), found);
}

int qg_find_in_level(qg_binder *b, const qg_level *level, const char *name, qg_ref *found)
{
    uint32_t hash = qg_name_hash(name);
    int matches = 0;
    for (qg_range *range = level->visible; range; range = range->next)
        matches += find_column(b, range, name, hash, found);
    return matches;
}

typedef struct enclosing_join {
    qg_range *join;
    const struct enclosing_join *outer;
} enclosing_join;

static bool is_merged_away(qg_binder *b, const qg_column *column, const enclosing_join *joins)
{
    qg_ref merged;
    for (; joins; joins = joins->outer)
        if (find_own(b, joins->join, column->name, column->hash, &merged))
            return true;
    return false;
}

static void each_column(qg_binder *b, qg_range *range, const enclosing_join *joins, qg_column_visitor *visit,
                        void *data)
{
    for (size_t i = 0; i < range->star_count && qg_spend(b, 1); i++)
        if (!is_merged_away(b, &range->columns[i], joins))
            visit(b, (qg_ref){range, i}, data);
    if (shows_sides(range)) {
        const enclosing_join *inner = range->column_count ? &(enclosing_join){range, joins} : joins;
        each_column(b, range->left, inner, visit, data);
        each_column(b, range->right, inner, visit, data);
    }
}

void qg_each_column(qg_binder *b, qg_range *range, qg_column_visitor *visit, void *data)
{
    each_column(b, range, NULL, visit, data);
}

void qg_declare_range(qg_range *range, const char *name)
{
    range->name = name;
    if (!name)
        return;
    range->name_hash = qg_name_hash(name);
    range->number = range->level->named_count++;
    qg_range **bucket = &range->level->named[range->name_hash % QG_NAME_BUCKETS];
    range->next_named = *bucket;
    *bucket = range;
}

void qg_forget_ranges(qg_level *level, size_t first)
{
    for (size_t i = 0; i < QG_NAME_BUCKETS; i++)
        while (level->named[i] && level->named[i]->number >= first)
            level->named[i] = level->named[i]->next_named;
}

static bool is_in_schema(const qg_range *range, const char *schema)
{
    return !schema || (range->table && !range->has_alias && g_str_equal(range->table->schema, schema));
}

int qg_find_range(qg_binder *b, const qg_level *level, const char *schema, const char *name, qg_range **found)
{
    uint32_t hash = qg_name_hash(name);
    int matches = 0;
    qg_range *range = level->visible ? level->named[hash % QG_NAME_BUCKETS] : NULL;
    for (; range && range->number >= level->first_visible; range = range->next_named, b->work++) {
        if (range->name_hash == hash && g_str_equal(range->name, name) && is_in_schema(range, schema)) {
            *found = matches ? *found : range;
            matches++;
        }
    }
    b->work++;
    return matches;
}

/* Returns NULL without failing if there is none. */
static qg_range *resolve_range(qg_binder *b, const char *schema, const char *name, int location)
{
    qg_range *range = NULL;
    for (const qg_level *level = b->level; level && !range; level = level->enclosing)
        if (qg_find_range(b, level, schema, name, &range) > 1)
            qg_refuse(b, location, "ambiguous_table", "Give each table its own alias.",
                      "table reference \"%s\" is ambiguous", name);
    return range;
}

static qg_ref whole_row(qg_range *range)
{
    return (qg_ref){range, range->column_count};
}

static qg_ref resolve_bare(qg_binder *b, const char *name, int location)
{
    qg_ref ref = {0};
    for (const qg_level *level = b->level; level && !ref.range; level = level->enclosing)
        if (qg_find_in_level(b, level, name, &ref) > 1)
            qg_refuse_ambiguous(b, location, level, name);
    if (ref.range)
        return ref;
    qg_range *range = resolve_range(b, NULL, name, location);
    if (range)
        return whole_row(range);
    qg_refuse_column(b, location, NULL, name);
    return ref;
}

static qg_ref resolve_qualified(qg_binder *b, const List *fields, int location)
{
    int count = list_length(fields);
    const char *column = IsA(llast(fields), String) ? qg_last_name(fields) : NULL;
    const char *name = strVal(list_nth(fields, count - 2));
    const char *schema = count > 2 ? strVal(list_nth(fields, count - 3)) : NULL;
    bool is_here = count < 4 || (count == 4 && g_str_equal(qg_first_name(fields), b->policy->database));
    qg_range *range = is_here ? resolve_range(b, schema, name, location) : NULL;
    qg_ref ref = {0};
    if (!range) {
        qg_refuse_range(b, location, name, column);
        return ref;
    }
    if (!column)
        return whole_row(range);

    /* Where PostgreSQL would go on to try t.f as the call f(t), the gate stops. */
    int matches = find_own(b, range, column, qg_name_hash(column), &ref);
    if (matches == 0)
        qg_refuse_column(b, location, range, column);
    if (matches > 1)
        qg_refuse(b, location, "ambiguous_column", "Give each column of the subquery its own alias.",
                  "column reference \"%s.%s\" is ambiguous", name, column);
    return ref;
}

qg_ref qg_resolve(qg_binder *b, const ColumnRef *reference)
{
    qg_ref ref = {0};
    if (list_length(reference->fields) > 1)
        ref = resolve_qualified(b, reference->fields, reference->location);
    else if (IsA(linitial(reference->fields), String))
        ref = resolve_bare(b, qg_first_name(reference->fields), reference->location);
    else
        qg_refuse_unsupported(b, reference->location, "a bare * here");
    return qg_spend(b, 1) ? ref : (qg_ref){0};
}
