/* FROM: tables, CTEs and subqueries. scope.c decides how each is printed. */
#include "gate/binder.h"
#include "gate/template.h"

static const char own_prefix[] = "qg_";

/* The server has names of its own too, such as *VALUES*. */
static bool is_reserved(const char *name)
{
    return g_str_has_prefix(name, own_prefix) || *name == '*';
}

static bool is_same_item(const qg_range *range, const qg_range *other)
{
    bool are_bare_tables = range->table && other->table && !range->has_alias && !other->has_alias;
    return !are_bare_tables || range->table == other->table;
}

/* Tables of different schemas may share a name, so the latest namesake is not the only one to compare. */
static bool repeats_sibling(qg_binder *b, const qg_range *range, const qg_range *namesake)
{
    if (!namesake || namesake->level != b->level)
        return false;
    for (const qg_range *each = namesake; each && each->number >= b->level->first_in_alias;
         each = each->next_named, b->work++)
        if (g_str_equal(each->name, namesake->name) && is_same_item(range, each))
            return true;
    return false;
}

void qg_name_range(qg_binder *b, qg_range *range, const char *name, int location)
{
    qg_range *other = NULL;
    for (const qg_level *level = b->level; name && level && !other; level = level->enclosing)
        qg_find_range(b, level, NULL, name, &other);
    if (repeats_sibling(b, range, other))
        qg_refuse(b, location, "duplicate_alias", "Give each table its own alias.",
                  "table name \"%s\" is used more than once", name);
    qg_spend(b, 1);
    qg_declare_range(range, name);

    /* Two copies of one expression must get the same aliases, or GROUP BY would not match them. */
    if (name && !other && !is_reserved(name))
        range->alias = qg_spell(b, name);
    else
        range->alias =
            qg_arena_printf(&b->arena, "%s%d_%zu", own_prefix, b->level->depth, ++b->level->names_made);
}

void qg_emit_range_name(qg_binder *b, const qg_range *range, size_t column_count)
{
    qg_emit(b, range->alias);
    for (size_t i = 0; i < column_count; i++) {
        qg_emit(b, i ? ", " : "(");
        qg_emit(b, range->columns[i].sql);
    }
    qg_emit(b, column_count ? ")" : "");
}

static void apply_alias(qg_binder *b, qg_range *range, const Alias *alias, const char *name, int location)
{
    range->has_alias = alias != NULL;
    qg_name_range(b, range, alias ? alias->aliasname : name, location);
    if (alias)
        range->columns =
            qg_rename_columns(b, range->columns, range->column_count, alias->colnames, range->name);
}

/* The alias list goes on to the last column that could pass for a call, so that the server is sure to have
 * it. */
static size_t count_listed_columns(qg_binder *b, const qg_range *range, const Alias *alias)
{
    size_t given = alias ? MIN((size_t)list_length(alias->colnames), range->column_count) : 0;
    size_t count = range->column_count - range->search_count;
    while (count > given && qg_spend(b, 1) &&
           !qg_policy_is_row_call(b->policy, range->columns[count - 1].name))
        count--;
    return MAX(count, given);
}

void qg_emit_alias(qg_binder *b, qg_range *range, const Alias *alias, const char *name, int location)
{
    apply_alias(b, range, alias, name, location);
    qg_emit(b, " ");
    qg_emit_range_name(b, range, b->failed ? 0 : count_listed_columns(b, range, alias));
}

static bool runs_unseen_sql(const qg_table *table)
{
    return table->is_view || table->has_row_security;
}

static void note_table(qg_binder *b, const qg_table *table)
{
    b->tables = qg_grow(b, b->tables, b->table_count, &b->table_capacity, sizeof(qg_table *));
    b->tables[b->table_count++] = table;
    b->no_access |= qg_lacks_access(table, b->caller);
    b->open_reads += qg_table_is_scoped(table);
    b->reads_unseen_sql |= runs_unseen_sql(table);
    for (; table; table = table->parent)
        b->has_risky_predicate |= qg_gate_templates(b->gate, table)->is_filter_risky ||
                                  (table->parent && runs_unseen_sql(table->parent));
}

static void bind_table(qg_binder *b, qg_range *range, const RangeVar *name, qg_conditions *conditions)
{
    bool is_here = !name->catalogname || g_str_equal(name->catalogname, b->policy->database);
    const qg_table *table =
        is_here ? qg_policy_find(b->policy, b->caller, name->schemaname, name->relname) : NULL;
    if (!table) {
        qg_refuse_table(b, name);
        return;
    }
    note_table(b, table);
    range->table = table;
    range->columns = table->columns;
    range->column_count = range->star_count = table->column_count;
    range->is_used = QG_NEW(&b->arena, bool, table->column_count);
    range->is_only = !name->inh;
    range->witness = QG_NEW(&b->arena, qg_witness, 1);
    range->is_open = qg_table_is_scoped(table);
    apply_alias(b, range, name->alias, name->relname, name->location);

    /* Alias lists count columns, hidden ones too, and an aliased join hides the names that a guard needs. */
    range->is_wrapped = range->columns != table->columns || b->level->aliased_joins ||
                        (range->is_open && (!conditions || table->is_view));
    if (range->is_open && conditions) {
        range->next_table = conditions->tables;
        conditions->tables = range;
    }
}

static void bind_named(qg_binder *b, qg_range *range, const RangeVar *name, qg_conditions *conditions)
{
    if (qg_find_cte(b, name, range)) {
        qg_emit(b, qg_spell(b, name->relname));
        qg_emit_alias(b, range, name->alias, name->relname, name->location);
    } else {
        bind_table(b, range, name, conditions);
    }
}

/*
 * A subquery without FROM dissolves into a neighbouring table's scan, and takes its conditions there. A
 * correlated one is fenced anyway if a condition could fail.
 */
void qg_read_subquery(qg_range *range, const qg_outputs *outputs)
{
    range->is_subquery = true;
    range->is_open = outputs->is_open;
    range->is_fenced = outputs->has_no_scan && !outputs->is_correlated;
    range->witness = outputs->witness;
}

static void bind_subselect(qg_binder *b, qg_range *range, const RangeSubselect *subselect)
{
    qg_range *siblings = b->level->visible;
    b->level->visible = subselect->lateral ? siblings : NULL;
    qg_emit(b, "(");
    qg_outputs outputs = qg_bind_select(b, subselect->subquery, NULL);
    qg_emit(b, ")");
    b->level->visible = siblings;

    range->columns = outputs.columns;
    range->column_count = range->star_count = outputs.count;
    range->is_lateral = subselect->lateral;
    qg_read_subquery(range, &outputs);
    qg_emit_alias(b, range, subselect->alias, NULL, -1);
}

static void bind_leaf(qg_binder *b, qg_range *range, const Node *item, qg_conditions *conditions)
{
    qg_passage before = qg_draft_begin(&b->draft);
    switch (nodeTag(item)) {
    case T_RangeVar: bind_named(b, range, (const RangeVar *)item, conditions); break;
    case T_RangeSubselect: bind_subselect(b, range, (const RangeSubselect *)item); break;
    case T_RangeFunction: qg_bind_from_function(b, range, (const RangeFunction *)item); break;
    case T_RangeTableSample:
        qg_refuse(b, ((const RangeTableSample *)item)->location, "unsupported",
                  "Use ORDER BY random() with a LIMIT.", "TABLESAMPLE is not supported");
        break;
    default: qg_refuse_unsupported(b, -1, "this kind of FROM item");
    }
    qg_ref namesake;
    if (b->level->aliased_joins)
        qg_take_whole(b, range);
    if (qg_find_in_range(b, range, "qg_visible", &namesake))
        qg_bar_witness(range);
    b->level->has_nullable_range |= qg_holds_nullable_range(range);
    range->source = qg_draft_end(&b->draft, before);
    qg_draft_defer(&b->draft, qg_render_range, range);
}

qg_range *qg_bind_from_item(qg_binder *b, const Node *item, qg_conditions *conditions, bool is_nullable)
{
    qg_range *range = QG_NEW(&b->arena, qg_range, 1);
    range->level = b->level;
    range->is_nullable = is_nullable;
    if (!qg_enter(b))
        return range;
    if (IsA(item, JoinExpr))
        qg_bind_join(b, range, (const JoinExpr *)item, conditions);
    else
        bind_leaf(b, range, item, conditions);
    qg_leave(b);
    return range;
}

void qg_bind_from(qg_binder *b, const List *items, qg_conditions *where)
{
    for (int i = 0; i < list_length(items) && !b->failed; i++) {
        qg_emit(b, i ? ", " : " FROM ");
        qg_range *range = qg_bind_from_item(b, list_nth(items, i), where, false);
        range->next = b->level->visible;
        b->level->visible = range;
    }
}
