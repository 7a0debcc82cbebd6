/* The keys of GROUP BY, ORDER BY, DISTINCT ON and windows. */
#include "gate/binder.h"

static const char *bare_name(const Node *key)
{
    const List *fields = QG_IS(key, ColumnRef) ? ((const ColumnRef *)key)->fields : NULL;
    return list_length(fields) == 1 && IsA(linitial(fields), String) ? qg_first_name(fields) : NULL;
}

/* The first output that a bare name or a number means, or NULL. */
static const qg_column *find_output(qg_binder *b, const Node *key, const qg_outputs *outputs)
{
    int position = qg_natural_literal(key);
    if (position > 0 && (size_t)position <= outputs->count)
        return &outputs->columns[position - 1];
    if (position > 0 && outputs->witness) /* the server must still find that position out of range */
        outputs->witness->is_barred = true;
    const char *name = bare_name(key);
    for (size_t i = 0; name && i < outputs->count && qg_spend(b, 1); i++)
        if (g_str_equal(outputs->columns[i].name, name))
            return &outputs->columns[i];
    return NULL;
}

/* The planner may compute a key early, and comparing some types fails only when rows arrive. */
static void count_output_risk(qg_binder *b, const qg_column *output)
{
    b->risks += output->is_computed || !qg_is_comparable(output->type);
}

static void bind_expression_key(qg_binder *b, const Node *key)
{
    qg_value value = qg_bind_expression(b, key);
    b->risks += value.risk != QG_STORED || !qg_is_comparable(value.type);
}

/* Whether a later output has the same name without plainly being the same column. */
static bool is_ambiguous(const qg_outputs *outputs, size_t first)
{
    qg_ref source = outputs->sources[first];
    for (size_t i = first + 1; i < outputs->count; i++)
        if (g_str_equal(outputs->columns[i].name, outputs->columns[first].name) &&
            (!source.range || outputs->sources[i].range != source.range ||
             outputs->sources[i].index != source.index))
            return true;
    return false;
}

/* A name could be captured by a hidden column. */
static void emit_position(qg_binder *b, size_t index)
{
    qg_buf_int(&b->draft.text, (long long)index + 1);
}

void qg_bind_key(qg_binder *b, const Node *key, const qg_outputs *outputs)
{
    const qg_column *output = outputs ? find_output(b, key, outputs) : NULL;
    if (!output) {
        bind_expression_key(b, key);
        return;
    }
    count_output_risk(b, output);
    size_t index = (size_t)(output - outputs->columns);
    if (bare_name(key) && qg_spend(b, outputs->count) && is_ambiguous(outputs, index))
        qg_emit(b, output->sql); /* the server knows whether they are the same expression */
    else
        emit_position(b, index);
}

static void bind_sort_order(qg_binder *b, const SortBy *sort)
{
    if (sort->sortby_dir == SORTBY_USING) {
        bool is_builtin = false;
        qg_emit(b, " USING ");
        qg_emit(b, qg_choose_operator(b, sort->useOp, sort->location, (qg_value[2]){0}, 2, &is_builtin));
    } else if (sort->sortby_dir != SORTBY_DEFAULT) {
        qg_emit(b, sort->sortby_dir == SORTBY_ASC ? " ASC" : " DESC");
    }
    if (sort->sortby_nulls != SORTBY_NULLS_DEFAULT)
        qg_emit(b, sort->sortby_nulls == SORTBY_NULLS_FIRST ? " NULLS FIRST" : " NULLS LAST");
}

void qg_bind_sort(qg_binder *b, const List *keys, const qg_outputs *outputs)
{
    for (int i = 0; i < list_length(keys); i++) {
        const SortBy *sort = list_nth(keys, i);
        qg_emit(b, i ? ", " : " ORDER BY ");
        qg_bind_key(b, sort->node, outputs);
        bind_sort_order(b, sort);
    }
}

/* The columns that every grouping set of an item has. */
typedef struct key_set {
    qg_ref *refs;
    size_t count;
    size_t capacity;
} key_set;

static void add_key(qg_binder *b, key_set *set, qg_ref ref)
{
    set->refs = qg_grow(b, set->refs, set->count, &set->capacity, sizeof ref);
    set->refs[set->count++] = ref;
}

static bool has_key(qg_binder *b, const key_set *set, qg_ref ref)
{
    for (size_t i = 0; i < set->count && qg_spend(b, 1); i++)
        if (set->refs[i].range == ref.range && set->refs[i].index == ref.index)
            return true;
    return false;
}

static void intersect(qg_binder *b, key_set *set, const key_set *other)
{
    size_t kept = 0;
    for (size_t i = 0; i < set->count; i++)
        if (has_key(b, other, set->refs[i]))
            set->refs[kept++] = set->refs[i];
    set->count = kept;
}

/* Unlike in ORDER BY, a column of FROM wins over an output. Returns the column if the key is just one. */
static qg_ref bind_group_key(qg_binder *b, const Node *key, const qg_outputs *outputs)
{
    qg_ref ref = {0};
    const char *name = bare_name(key);
    const qg_column *output =
        name && qg_find_in_level(b, b->level, name, &ref) ? NULL : find_output(b, key, outputs);
    if (!output) {
        bind_expression_key(b, key);
        return IsA(key, ColumnRef) && !b->failed ? qg_resolve(b, (const ColumnRef *)key) : ref;
    }
    size_t index = (size_t)(output - outputs->columns);
    if (name && qg_spend(b, outputs->count) && is_ambiguous(outputs, index))
        qg_refuse(b, ((const ColumnRef *)key)->location, "ambiguous_column",
                  "Give each output its own alias.", "GROUP BY \"%s\" is ambiguous", name);
    count_output_risk(b, output);
    emit_position(b, index);
    qg_note_output_key(b, index);
    return outputs->sources[index];
}

static void bind_group_item(qg_binder *b, const Node *item, const qg_outputs *outputs, key_set *always);

static void bind_group_items(qg_binder *b, const List *items, const qg_outputs *outputs, key_set *always)
{
    for (int i = 0; i < list_length(items); i++) {
        qg_emit_comma(b, i);
        bind_group_item(b, list_nth(items, i), outputs, always);
    }
}

static void bind_grouping_sets(qg_binder *b, const List *sets, const qg_outputs *outputs, key_set *always)
{
    key_set common = {0};
    for (int i = 0; i < list_length(sets); i++) {
        key_set own = {0};
        qg_emit_comma(b, i);
        bind_group_item(b, list_nth(sets, i), outputs, i ? &own : &common);
        if (i)
            intersect(b, &common, &own);
    }
    for (size_t i = 0; i < common.count && qg_spend(b, 1); i++)
        add_key(b, always, common.refs[i]);
}

static void bind_grouping_set(qg_binder *b, const GroupingSet *set, const qg_outputs *outputs,
                              key_set *always)
{
    static const char *const openings[] = {[GROUPING_SET_EMPTY] = "(",
                                           [GROUPING_SET_SIMPLE] = "(",
                                           [GROUPING_SET_ROLLUP] = "ROLLUP (",
                                           [GROUPING_SET_CUBE] = "CUBE (",
                                           [GROUPING_SET_SETS] = "GROUPING SETS ("};
    qg_emit(b, openings[set->kind]);
    if (set->kind == GROUPING_SET_SETS)
        bind_grouping_sets(b, set->content, outputs, always);
    else
        bind_group_items(b, set->content, outputs, &(key_set){0});
    qg_emit(b, ")");
    b->has_grouping_sets = true;
    b->risks++; /* not worth telling apart */
}

static void bind_group_item(qg_binder *b, const Node *item, const qg_outputs *outputs, key_set *always)
{
    if (!qg_enter(b))
        return;
    if (IsA(item, GroupingSet)) {
        bind_grouping_set(b, (const GroupingSet *)item, outputs, always);
    } else if (IsA(item, RowExpr) && ((const RowExpr *)item)->row_format == COERCE_IMPLICIT_CAST) {
        qg_emit(b, "(");
        bind_group_items(b, ((const RowExpr *)item)->args, outputs, always);
        qg_emit(b, ")");
    } else {
        qg_ref column = bind_group_key(b, item, outputs);
        qg_note_group_key(b, column, false);
        add_key(b, always, column);
    }
    qg_leave(b);
}

void qg_bind_group_by(qg_binder *b, const SelectStmt *select, const qg_outputs *outputs)
{
    if (!select->groupClause)
        return;
    key_set always = {0};
    qg_emit(b, select->groupDistinct ? " GROUP BY DISTINCT " : " GROUP BY ");
    bind_group_items(b, select->groupClause, outputs, &always);
    for (size_t i = 0; i < always.count; i++)
        qg_note_group_key(b, always.refs[i], true);
    qg_draft_defer(&b->draft, qg_render_dependent_keys, b->level->grouping);
}
