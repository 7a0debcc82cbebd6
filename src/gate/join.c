/*
 * Joins. A table's predicate goes in the ON of the nearest outer join that can null it, or else in WHERE:
 * from either, the planner takes it to the table's scan. Where there is no such ON, the table is wrapped.
 */
#include "gate/binder.h"

typedef struct merge {
    qg_range *join;
    qg_outputs columns;
    qg_ref (*origins)[2];
    size_t capacity;
    JoinType kind;
} merge;

static void add_column(qg_binder *b, merge *m, qg_column column, qg_ref first, qg_ref second)
{
    m->origins = qg_grow(b, m->origins, m->columns.count, &m->capacity, sizeof *m->origins);
    m->origins[m->columns.count][0] = first;
    m->origins[m->columns.count][1] = second;
    qg_add_output(b, &m->columns, column, first);
}

static void adopt_columns(const merge *m)
{
    m->join->columns = m->columns.columns;
    m->join->column_count = m->join->star_count = m->columns.count;
    m->join->origins = m->origins;
}

/* USING looks among all of a bare table's columns, so it would meet a hidden one of that name. */
static void wrap_hiders(qg_binder *b, qg_range *range, const char *name)
{
    if (range->left && qg_spend(b, 1)) {
        wrap_hiders(b, range->left, name);
        wrap_hiders(b, range->right, name);
    }
    for (size_t i = 0; range->table && i < range->table->hidden_count; i++)
        range->is_wrapped |= g_str_equal(range->table->hidden_columns[i].name, name);
}

static qg_ref find_side(qg_binder *b, qg_range *side, const char *name)
{
    qg_ref ref = {0};
    int matches = qg_find_in_range(b, side, name, &ref);
    if (matches == 0)
        qg_refuse_column(b, -1, side, name);
    if (matches > 1)
        qg_refuse(b, -1, "ambiguous_column", "Join with ON, and qualify each column.",
                  "column \"%s\" appears more than once on one side of the join", name);
    wrap_hiders(b, side, name);
    return ref;
}

/* NULL unless both convert to it without fail, which a date does not to a timestamp. */
static const qg_type *common_type(const qg_type *left, const qg_type *right)
{
    if (!left || !right || left == right)
        return left == right ? left : NULL;
    if (left->family == QG_FAMILY_INTEGER && right->family == QG_FAMILY_INTEGER)
        return &qg_exact_number;
    bool is_text = left->family == QG_FAMILY_TEXT && right->family == QG_FAMILY_TEXT;
    return is_text && (left == &qg_type_text || right == &qg_type_text) ? &qg_some_text : NULL;
}

/*
 * If a table is joined to one side elsewhere, the planner may compare it with the other. That can fail by a
 * cast, or by an expression that no fence holds: a merged column, or a shared table's mask.
 */
static bool may_spread_a_failure(const qg_range *range, qg_value side)
{
    if (side.risk != QG_STORED)
        return !range->is_fenced;
    return !qg_is_comparable(side.type) || side.collation || side.type->family == QG_FAMILY_NUMERIC ||
           side.type->family == QG_FAMILY_FLOAT;
}

/* Whether the server converts the first to the second when it merges them, in the usual cases. */
static bool converts_to(const qg_type *type, const qg_type *other)
{
    if (!type || !other || !type->oid || !other->oid || other->base)
        return false;
    bool are_integers = type->family == QG_FAMILY_INTEGER && other->family == QG_FAMILY_INTEGER;
    return type->base == other || (are_integers && qg_largest_integer(type) < qg_largest_integer(other));
}

static void merge_column(qg_binder *b, merge *m, const char *name)
{
    qg_ref sides[2];
    qg_value values[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = find_side(b, i ? m->join->right : m->join->left, name);
        if (b->failed)
            return;
        qg_touch(b, sides[i]);
        values[i] = qg_column_value(b, sides[i]);
    }
    bool is_harmless = qg_check_implied_operator(b, "=", -1, values[0], values[1]) &&
                       qg_compares_harmlessly(values[0], values[1]);
    const qg_type *type = common_type(values[0].type, values[1].type);
    qg_value merged = {.type = type,
                       .risk = is_harmless && type ? QG_STORED : QG_RISKY,
                       .collation = MAX(values[0].collation, values[1].collation)};
    if (!is_harmless) { /* USING has no room for a guard */
        for (int i = 0; i < 2; i++) {
            qg_fence(b, sides[i]);
            b->fences_every_table |= may_spread_a_failure(sides[i].range, values[i]);
        }
        b->risks++;
    }
    if (m->join->is_full_join) /* it reads two tables, so the planner estimates no constant against it */
        merged.risk = QG_RISKY;
    qg_column column = qg_new_column(b, name, merged);
    qg_emit(b, m->columns.count ? ", " : " USING (");
    qg_emit(b, column.sql);
    /* It stands for one side's column, which decides whose primary key GROUP BY finds in it. */
    bool is_right =
        m->kind == JOIN_RIGHT || (m->kind == JOIN_INNER && converts_to(values[0].type, values[1].type));
    add_column(b, m, column, sides[is_right], sides[!is_right]);
}

static void merge_if_common(qg_binder *b, qg_ref left, void *data)
{
    merge *m = data;
    qg_ref right;
    const char *name = left.range->columns[left.index].name;
    if (qg_find_in_range(b, m->join->right, name, &right))
        merge_column(b, m, name);
}

/* NATURAL is spelled out, or it would join on hidden columns too. The alias lets merged columns be qualified.
 */
static void bind_using(qg_binder *b, qg_range *range, const JoinExpr *join)
{
    merge m = {.join = range, .kind = join->jointype};
    if (join->isNatural)
        qg_each_column(b, range->left, merge_if_common, &m);
    for (int i = 0; i < list_length(join->usingClause) && !b->failed; i++)
        merge_column(b, &m, strVal(list_nth(join->usingClause, i)));
    adopt_columns(&m);
    if (range->column_count == 0) {
        qg_emit(b, " ON true");
        return;
    }
    qg_name_range(b, range, join->join_using_alias ? join->join_using_alias->aliasname : NULL, -1);
    qg_emit(b, ") AS ");
    qg_emit(b, range->alias);
}

static void repeat_column(qg_binder *b, qg_ref ref, void *data)
{
    qg_touch(b, ref); /* its alias list and its star count on every column being there */
    add_column(b, data, ref.range->columns[ref.index], ref, (qg_ref){0});
}

static void bind_alias(qg_binder *b, qg_range *range, const Alias *alias)
{
    qg_range *inside = memcpy(QG_NEW(&b->arena, qg_range, 1), range, sizeof *range);
    merge m = {.join = range};
    qg_each_column(b, inside, repeat_column, &m);
    adopt_columns(&m);
    qg_emit_alias(b, range, alias, NULL, -1);
}

static const char *join_words(const JoinExpr *join, bool has_condition)
{
    switch (join->jointype) {
    case JOIN_LEFT: return " LEFT JOIN ";
    case JOIN_RIGHT: return " RIGHT JOIN ";
    case JOIN_FULL: return " FULL JOIN ";
    default: return has_condition ? " JOIN " : " CROSS JOIN ";
    }
}

static qg_range *bind_side(qg_binder *b, const qg_range *range, const JoinExpr *join, JoinType nulling,
                           qg_conditions *outer, qg_conditions *on)
{
    const Node *side = nulling == JOIN_LEFT ? join->rarg : join->larg;
    if (join->jointype == JOIN_FULL)
        return qg_bind_from_item(b, side, NULL, true);
    if (join->jointype == nulling)
        return qg_bind_from_item(b, side, on, true);
    return qg_bind_from_item(b, side, outer, range->is_nullable);
}

/* LATERAL on the right sees the left side and earlier items, and ON sees the two sides alone. */
static void bind_sides(qg_binder *b, qg_range *range, const JoinExpr *join, qg_conditions *outer)
{
    qg_level *level = b->level;
    qg_range *earlier = level->visible;
    size_t first_named = level->named_count;
    range->is_full_join = join->jointype == JOIN_FULL;
    bool has_using = join->usingClause || join->isNatural;
    qg_conditions *on = join->quals ? QG_NEW(&b->arena, qg_conditions, 1) : NULL;

    range->left = bind_side(b, range, join, JOIN_RIGHT, outer, on);
    range->left->next = earlier;
    level->visible = range->left;
    qg_emit(b, join_words(join, on || has_using));
    bool is_nested = IsA(join->rarg, JoinExpr) && !((const JoinExpr *)join->rarg)->alias;
    qg_emit(b, is_nested ? "(" : "");
    range->right = bind_side(b, range, join, JOIN_LEFT, outer, on);
    qg_emit(b, is_nested ? ")" : "");

    range->right->next = range->left;
    level->visible = range->right;
    if (has_using && !b->failed)
        bind_using(b, range, join);
    range->left->next = NULL;
    if (on) {
        on->keyword = " ON ";
        level->first_visible = first_named;
        qg_bind_conditions(b, join->quals, on, join->jointype == JOIN_INNER);
        level->first_visible = 0;
        qg_draft_defer(&b->draft, qg_render_conditions, on);
    }
    level->visible = earlier;
}

void qg_bind_join(qg_binder *b, qg_range *range, const JoinExpr *join, qg_conditions *conditions)
{
    if (!join->alias) {
        bind_sides(b, range, join, conditions);
        return;
    }
    qg_emit(b, "(");
    qg_level *level = b->level;
    size_t outer_first = level->first_in_alias;
    level->first_in_alias = level->named_count;
    level->aliased_joins++;
    bind_sides(b, range, join, NULL);
    level->aliased_joins--;
    qg_forget_ranges(level, level->first_in_alias);
    level->first_in_alias = outer_first;
    qg_emit(b, ")");
    if (!b->failed)
        bind_alias(b, range, join->alias);
}
