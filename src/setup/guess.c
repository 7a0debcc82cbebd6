#include "setup/guess.h"

#include "setup/names.h"

/* As many as the policy allows. */
enum { MAX_HOPS = 16 };

/* What applications call a tenant. The weight is how seldom the word means anything else. */
static const struct {
    const char *stem;
    size_t weight;
} tenant_words[] = {{"tenant", 8},    {"org", 3},     {"organization", 3}, {"organisation", 3},
                    {"workspace", 3}, {"account", 1}, {"company", 1},      {"team", 1}};

static bool names_tenant(const qg_survey_column *column, const char *stem)
{
    return column->holds_ids && !column->is_array && g_str_has_prefix(column->words, stem) &&
           g_strv_contains(QG_KEYS("", "id", "_id", "_uuid", "_key"), column->words + strlen(stem));
}

/* tenant_id wins over a `tenant`, which may hold the display name. */
static const qg_survey_column *find_tenant(const qg_survey_table *table, const char *stem)
{
    const qg_survey_column *best = NULL;
    for (const qg_survey_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (names_tenant(column, stem) && (!best || g_str_has_suffix(column->words, "id")))
            best = column;
    return best;
}

static size_t count_tables_with(const qg_survey *survey, const char *stem)
{
    size_t count = 0;
    for (size_t i = 0; i < survey->table_count; i++)
        count += find_tenant(&survey->tables[i], stem) != NULL;
    return count;
}

/* One word for the whole database: a caller's tenant 7 must not also match account 7. */
static const char *choose_stem(const qg_survey *survey)
{
    const char *best = tenant_words[0].stem;
    size_t best_score = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tenant_words); i++) {
        size_t score = tenant_words[i].weight * count_tables_with(survey, tenant_words[i].stem);
        if (score > best_score) {
            best = tenant_words[i].stem;
            best_score = score;
        }
    }
    return best;
}

static const qg_survey_column *find_column(const qg_survey_table *table,
                                           bool (*matches)(const qg_survey_column *))
{
    for (size_t i = 0; i < table->column_count; i++)
        if (matches(&table->columns[i]))
            return &table->columns[i];
    return NULL;
}

static bool is_readable(const qg_survey_column *column)
{
    return column->is_readable;
}

/* The table that the tenant columns point at is scoped by the column that they point at. */
static void scope_table_of_tenants(const qg_survey_column *tenant)
{
    qg_survey_table *root = tenant->target;
    for (size_t i = 0; root && !root->tenant && i < root->column_count; i++)
        if (g_str_equal(root->columns[i].name, tenant->target_column))
            root->tenant = &root->columns[i];
}

static bool is_scoped(const qg_survey_table *table)
{
    return (table->tenant || table->via) && !table->doubt;
}

bool qg_could_be_via(const qg_survey_table *table, const qg_survey_column *column)
{
    if (!column->target || !is_scoped(column->target) || !column->is_readable || column == table->tenant ||
        (qg_looks_like_actor(column) && !column->is_not_null))
        return false;
    const qg_survey_table *above = column->target;
    for (int hops = 1; above != table && above->via && hops < MAX_HOPS; hops++)
        above = above->via->target;
    return above != table && !above->via;
}

static bool is_limited_to_groups(const qg_survey_table *table)
{
    while (!table->group && table->via)
        table = table->via->target;
    return table->group != NULL;
}

/* How much the column's target looks like the owner of these rows, and not merely something they mention. */
static int parenthood(const qg_survey_table *table, const qg_survey_column *column)
{
    const qg_survey_table *parent = column->target;
    size_t singular = strlen(parent->words) - g_str_has_suffix(parent->words, "s");
    return 16 * !qg_looks_like_actor(column) + 8 * column->is_not_null + 6 * is_limited_to_groups(parent) +
           4 * !qg_looks_like_people(parent) + 2 * column->cascades +
           (strncmp(table->words, parent->words, singular) == 0);
}

/* Returns true if it found a better parent than the table had. */
static bool improve_via(qg_survey_table *table)
{
    const qg_survey_column *before = table->via;
    for (const qg_survey_column *column = table->columns; column < table->columns + table->column_count;
         column++) {
        if (table->doubt || !qg_could_be_via(table, column))
            continue;
        /* With a tenant column of its own, a table needs a parent only to follow that parent's groups. */
        if (table->tenant && (table->group || !column->is_not_null || qg_looks_like_people(column->target) ||
                              !is_limited_to_groups(column->target)))
            continue;
        if (!table->via || parenthood(table, column) > parenthood(table, table->via))
            table->via = column;
    }
    return table->via != before;
}

static void find_parents(qg_survey *survey)
{
    bool has_changed = true;
    for (int round = 0; has_changed && round < MAX_HOPS; round++) {
        has_changed = false;
        for (size_t i = 0; i < survey->table_count; i++)
            has_changed |= improve_via(&survey->tables[i]);
    }
}

static const char *first_doubt(const qg_survey_table *table, bool database_has_groups)
{
    if (!find_column(table, is_readable) || (table->tenant && !table->tenant->is_readable))
        return "This role may not read it.";
    if (qg_table_looks_secret(table))
        return "Its name suggests that it holds secrets.";
    if (table->is_view && table->tenant && !table->group && database_has_groups)
        return "This view has no group column, so it could show rows that its tables keep to one group.";
    return NULL;
}

/* Leaves out what has no rule, or hangs from a longer chain of parents than the policy allows. */
static void add_last_doubts(qg_survey *survey)
{
    for (qg_survey_table *table = survey->tables; table < survey->tables + survey->table_count; table++) {
        int hops = 0;
        for (const qg_survey_table *above = table; above->via; above = above->via->target)
            hops++;
        if (hops > MAX_HOPS)
            table->doubt = "It is too many foreign keys away from a tenant column.";
        else if (!table->doubt && !is_scoped(table))
            table->doubt = "No tenant column or foreign key says whose rows these are.";
    }
}

qg_status qg_guess_rules(qg_survey *survey, const char *tenant_column, qg_error *err)
{
    const char *stem = tenant_column ? qg_words_of(&survey->arena, tenant_column) : choose_stem(survey);
    if (tenant_column && !count_tables_with(survey, stem))
        return qg_fail(err, QG_INVALID, "usage", "no table has a column \"%s\" of text, uuid or integers",
                       tenant_column);
    qg_survey_table *end = survey->tables + survey->table_count;
    bool has_groups = false;
    for (qg_survey_table *table = survey->tables; table < end; table++) {
        table->tenant = find_tenant(table, stem);
        table->group = find_column(table, qg_looks_like_group);
        table->deleted = find_column(table, qg_looks_like_soft_delete);
        has_groups |= table->group != NULL;
    }
    for (qg_survey_table *table = survey->tables; table < end; table++)
        if (table->tenant)
            scope_table_of_tenants(table->tenant);
    for (qg_survey_table *table = survey->tables; table < end; table++)
        table->doubt = first_doubt(table, has_groups);
    find_parents(survey);
    add_last_doubts(survey);
    return QG_OK;
}
