#include "setup/guess.h"

#include "setup/names.h"
#include "setup/tenants.h"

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

static bool is_scoped(const qg_survey_table *table)
{
    return (table->tenant || table->via) && !table->doubt;
}

/* The link cannot reach another tenant's row, even where the parent's column alone is not unique. */
static bool finds_one_parent(const qg_survey_table *table, const qg_survey_column *column)
{
    const qg_survey_table *parent = column->target->table;
    return (table->tenant && parent->tenant) || (!parent->has_heirs && column->compares_as_key);
}

/* A user who last opened one workspace may belong to others, and so may all that hangs from that user. */
static bool merely_mentions(const qg_survey_table *table, const qg_survey_column *column)
{
    return qg_looks_like_bookmark(column) ||
           (!column->is_not_null && (qg_looks_like_actor(column) || qg_looks_like_people(table)));
}

/* via compares all of a key's columns, so what holds of the one that it names must hold of the others. */
static bool stands_for_key(const qg_survey_table *table, const qg_survey_column *column)
{
    for (const qg_survey_column **each = column->companions; *each; each++) {
        bool is_looser = merely_mentions(table, *each) || (column->is_not_null && !(*each)->is_not_null);
        if (column->has_rival_key || !(*each)->is_readable || (*each != table->tenant && is_looser))
            return false;
    }
    return true;
}

bool qg_could_be_via(const qg_survey_table *table, const qg_survey_column *column)
{
    if (!column->target || !is_scoped(column->target->table) || !column->is_readable ||
        column == table->tenant || !finds_one_parent(table, column) || merely_mentions(table, column) ||
        !stands_for_key(table, column))
        return false;
    const qg_survey_table *above = column->target->table;
    for (int hops = 1; above != table && above->via && hops < QG_SURVEY_MAX_HOPS; hops++)
        above = above->via->target->table;
    return above != table && !above->via;
}

static bool is_limited_to_groups(const qg_survey_table *table)
{
    while (!table->group && table->via)
        table = table->via->target->table;
    return table->group != NULL;
}

/* How much the column's target looks like the owner of these rows, and not merely something they mention. */
static int parenthood(const qg_survey_table *table, const qg_survey_column *column)
{
    const qg_survey_table *parent = column->target->table;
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
        if (table->tenant &&
            (table->group || !column->is_not_null || qg_looks_like_people(column->target->table) ||
             !is_limited_to_groups(column->target->table)))
            continue;
        if (!table->via || parenthood(table, column) > parenthood(table, table->via))
            table->via = column;
    }
    return table->via != before;
}

static void find_parents(qg_survey *survey)
{
    bool has_changed = true;
    for (int round = 0; has_changed && round < QG_SURVEY_MAX_HOPS; round++) {
        has_changed = false;
        for (size_t i = 0; i < survey->table_count; i++)
            has_changed |= improve_via(&survey->tables[i]);
    }
}

static const char *first_doubt(const qg_survey_table *table)
{
    if (!find_column(table, is_readable) || (table->tenant && !table->tenant->is_readable))
        return "This role may not read it.";
    if (qg_table_looks_secret(table))
        return "Its name suggests that it holds secrets.";
    if (table->is_view)
        return "It is a view: check that no row mixes tenants, or shows what its tables keep back.";
    return table->doubt;
}

/* These are found late, so that the table's children still follow it, and are commented out with it. */
static const char *inherited_doubt(const qg_survey_table *table)
{
    if (table->group && !table->group->holds_ids)
        return "Its group column is not text, uuid, an integer or an enum, or an array of those.";
    if (table->has_heirs)
        return "It also shows the rows of the tables that inherit from it: check that its rule suits them.";
    return NULL;
}

static const char *last_doubt(const qg_survey_table *table)
{
    int hops = 0;
    bool follows_doubt = false;
    for (const qg_survey_table *above = table; above->via; above = above->via->target->table, hops++)
        follows_doubt |= inherited_doubt(above->via->target->table) != NULL;
    if (hops > QG_SURVEY_MAX_HOPS)
        return "It is too many foreign keys away from a tenant column.";
    if (!is_scoped(table))
        return "No tenant column or foreign key says whose rows these are.";
    return follows_doubt ? "Its via leads to a table that is commented out." : inherited_doubt(table);
}

qg_status qg_guess_rules(qg_survey *survey, const char *tenant_column, qg_error *err)
{
    QG_TRY(qg_find_tenants(survey, tenant_column, err));
    for (qg_survey_table *table = survey->tables; table < survey->tables + survey->table_count; table++) {
        table->group = find_column(table, qg_looks_like_group);
        table->deleted = find_column(table, qg_looks_like_soft_delete);
        table->doubt = first_doubt(table);
    }
    find_parents(survey);
    for (qg_survey_table *table = survey->tables; table < survey->tables + survey->table_count; table++)
        table->doubt = table->doubt ? table->doubt : last_doubt(table);
    return QG_OK;
}
