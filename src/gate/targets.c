/* The select list, with its stars written out so that they give only what the caller may see. */
#include "gate/binder.h"

void qg_add_output(qg_binder *b, qg_outputs *outputs, qg_column column, qg_ref source)
{
    size_t same_capacity = outputs->capacity;
    outputs->sources = qg_grow(b, outputs->sources, outputs->count, &same_capacity, sizeof source);
    outputs->columns = qg_grow(b, outputs->columns, outputs->count, &outputs->capacity, sizeof column);
    outputs->sources[outputs->count] = source;
    outputs->columns[outputs->count++] = column;
    if (outputs->count > QG_MAX_COLUMNS)
        qg_refuse(b, -1, "too_many_columns", "Select fewer columns.",
                  "a SELECT has more columns than the limit of 1,664");
}

const qg_column *qg_rename_columns(qg_binder *b, const qg_column *columns, size_t count, const List *names,
                                   const char *owner)
{
    size_t given = (size_t)list_length(names);
    if (given > count)
        qg_refuse(b, -1, "too_many_aliases", "List no more names than there are columns.",
                  "\"%s\" has %zu columns, but %zu are named", owner, count, given);
    if (given == 0 || !qg_spend(b, count))
        return columns;
    qg_column *renamed = memcpy(QG_NEW(&b->arena, qg_column, count), columns, count * sizeof *columns);
    for (size_t i = 0; i < given; i++) {
        renamed[i].name = strVal(list_nth(names, (int)i));
        renamed[i].sql = qg_spell(b, renamed[i].name);
        renamed[i].hash = qg_name_hash(renamed[i].name);
    }
    return renamed;
}

static void add_repeated_column(qg_binder *b, qg_outputs *outputs, qg_ref ref, qg_value value)
{
    const qg_column *column = &ref.range->columns[ref.index];
    qg_add_output(b, outputs,
                  (qg_column){.name = column->name,
                              .sql = column->sql,
                              .hash = column->hash,
                              .type = value.type,
                              .collation = value.collation,
                              .is_computed = value.risk != QG_STORED},
                  ref);
}

typedef struct expansion {
    qg_outputs *outputs;
    bool is_named; /* it is a select list, not a row */
} expansion;

/* qg_emit_grouped may put such a column inside an aggregate, which would rename it. */
static bool may_lose_name(qg_ref ref, qg_value value)
{
    return ref.range->level->grouping && (!value.type || value.type->is_ungroupable);
}

static void expand_column(qg_binder *b, qg_ref ref, void *data)
{
    const expansion *star = data;
    qg_emit_comma(b, star->outputs->count > 0);
    qg_value value = qg_use(b, ref);
    if (star->is_named && may_lose_name(ref, value)) {
        qg_emit(b, " AS ");
        qg_emit(b, ref.range->columns[ref.index].sql);
    }
    add_repeated_column(b, star->outputs, ref, value);
}

static void count_column(qg_binder *b, qg_ref ref, void *data)
{
    qg_touch(b, ref);
    add_repeated_column(b, data, ref, qg_column_value(b, ref));
}

static int by_name(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static bool repeats_a_name(qg_binder *b, const qg_range *range)
{
    bool is_stored_table = range->table && range->columns == range->table->columns;
    if (is_stored_table || (range->left && !range->has_alias))
        return false;
    const char **names = QG_NEW(&b->arena, const char *, range->star_count);
    for (size_t i = 0; i < range->star_count; i++)
        names[i] = range->columns[i].name;
    qsort(names, range->star_count, sizeof *names, by_name);
    for (size_t i = 1; i < range->star_count; i++)
        if (g_str_equal(names[i - 1], names[i]))
            return true;
    return false;
}

static void expand_range(qg_binder *b, qg_range *range, expansion *star)
{
    if (range->left && !range->has_alias && range->column_count == 0) {
        expand_range(b, range->left, star);
        expand_range(b, range->right, star);
    } else if (repeats_a_name(b, range)) { /* only a star can reach such columns, and it hides nothing here */
        qg_emit_comma(b, star->outputs->count > 0);
        qg_emit(b, range->alias);
        qg_emit(b, ".*");
        qg_take_whole(b, range);
        qg_each_column(b, range, count_column, star->outputs);
    } else {
        qg_each_column(b, range, expand_column, star);
    }
}

static void expand_level(qg_binder *b, expansion *star)
{
    size_t count = 0;
    for (const qg_range *range = b->level->visible; range; range = range->next)
        count++;
    qg_range **in_order = QG_NEW(&b->arena, qg_range *, count);
    size_t place = count;
    for (qg_range *range = b->level->visible; range; range = range->next)
        in_order[--place] = range;
    for (size_t i = 0; i < count && qg_spend(b, 1); i++)
        expand_range(b, in_order[i], star);
}

static void expand_reference(qg_binder *b, const ColumnRef *reference, expansion *star)
{
    if (list_length(reference->fields) > 1) {
        qg_range *range = qg_resolve(b, reference).range;
        bool is_using_alias = range && range->left && !range->has_alias;
        for (size_t i = 0; is_using_alias && i < range->column_count; i++)
            expand_column(b, (qg_ref){range, i}, star);
        if (range && !is_using_alias)
            expand_range(b, range, star);
    } else if (b->level->visible) {
        expand_level(b, star);
    } else {
        qg_refuse(b, reference->location, "syntax_error", "Add a FROM clause.", "SELECT * names no table");
    }
}

/* Returns false if the node is no star. */
static bool expand_star(qg_binder *b, const Node *node, expansion star)
{
    if (!qg_is_star(node))
        return false;
    if (IsA(node, ColumnRef)) {
        expand_reference(b, (const ColumnRef *)node, &star);
    } else {
        qg_emit_comma(b, star.outputs->count > 0);
        qg_bind_indirection(b, (const A_Indirection *)node, star.outputs);
    }
    return true;
}

static void bind_target(qg_binder *b, const ResTarget *target, qg_outputs *outputs)
{
    const Node *node = target->val;
    qg_emit_comma(b, outputs->count > 0);
    qg_ref source = IsA(node, ColumnRef) ? qg_resolve(b, (const ColumnRef *)node) : (qg_ref){0};
    qg_value value = source.range ? qg_use(b, source) : qg_bind_expression(b, node);
    if (b->failed)
        return;
    if (source.range && !qg_is_whole_row(source) && !target->name && !may_lose_name(source, value)) {
        add_repeated_column(b, outputs, source, value);
        return;
    }
    /* Naming it makes sure that the server knows the column by the same name as the binder. */
    const char *name = target->name ? target->name : qg_default_name(b, node);
    qg_column column = qg_new_column(b, name ? name : "?column?", value);
    if (target->name || (name && !IsA(node, FuncCall))) {
        qg_emit(b, " AS ");
        qg_emit(b, column.sql);
    }
    qg_add_output(b, outputs, column, source);
    /* The outermost list is computed after every join, but a subquery's may be computed at its scan. */
    b->risks += b->level->parent && !qg_cannot_fail(value);
}

void qg_bind_targets(qg_binder *b, const List *targets, qg_outputs *outputs)
{
    for (int i = 0; i < list_length(targets) && !b->failed; i++) {
        const ResTarget *target = list_nth(targets, i);
        if (!expand_star(b, target->val, (expansion){outputs, true}))
            bind_target(b, target, outputs);
    }
}

void qg_bind_row_items(qg_binder *b, const List *items, qg_outputs *outputs)
{
    for (int i = 0; i < list_length(items) && !b->failed; i++) {
        const Node *item = list_nth(items, i);
        if (expand_star(b, item, (expansion){outputs, false}))
            continue;
        qg_emit_comma(b, outputs->count > 0);
        qg_value value = qg_bind_expression(b, item);
        const qg_type *type = qg_string_literal(item) ? &qg_type_text : value.type;
        qg_add_output(b, outputs, (qg_column){.type = type, .is_computed = value.risk != QG_LITERAL},
                      (qg_ref){0});
    }
}
