/* A SELECT, a set operation or a VALUES list. */
#include "gate/binder.h"

/* Leaves in `outputs` only what is true of both. */
static void merge_outputs(qg_outputs *outputs, const qg_outputs *other)
{
    for (size_t i = 0; i < outputs->count; i++) {
        qg_column *column = &outputs->columns[i];
        outputs->sources[i] = (qg_ref){0};
        const qg_column *twin = i < other->count ? &other->columns[i] : NULL;
        if (!twin || twin->type != column->type || twin->collation != column->collation) {
            column->type = NULL; /* the cast to a common type might fail */
            column->is_computed = true;
        } else {
            column->is_computed |= twin->is_computed;
        }
    }
}

static void bind_distinct(qg_binder *b, const List *keys, const qg_outputs *outputs)
{
    if (!keys)
        return;
    b->risks++;
    qg_emit(b, "DISTINCT ");
    if (!linitial(keys))
        return;
    for (int i = 0; i < list_length(keys); i++) {
        qg_emit(b, i ? ", " : "ON (");
        qg_bind_key(b, list_nth(keys, i), outputs);
    }
    qg_emit(b, ") ");
}

static void bind_named_windows(qg_binder *b, const List *windows)
{
    for (int i = 0; i < list_length(windows); i++) {
        const WindowDef *window = list_nth(windows, i);
        qg_emit(b, i ? ", " : " WINDOW ");
        qg_emit(b, qg_spell(b, window->name));
        qg_emit(b, " AS ");
        qg_bind_window(b, window);
    }
}

static void offer_witness(qg_binder *b, qg_outputs *outputs)
{
    b->level->has_outputs = outputs->count > 0;
    if (!b->level->parent)
        return;
    outputs->witness = QG_NEW(&b->arena, qg_witness, 1);
    outputs->witness->level = b->level;
    qg_draft_defer(&b->draft, qg_render_witness, outputs->witness);
}

/* The clauses are bound in the order that their names depend on, and pasted in the order of the grammar. */
static void bind_clauses(qg_binder *b, const SelectStmt *select, qg_outputs *outputs)
{
    qg_level *level = b->level;
    qg_conditions *where = QG_NEW(&b->arena, qg_conditions, 1);
    where->keyword = " WHERE ";
    level->targets = select->targetList;
    level->grouping = select->groupClause ? qg_new_grouping(b, outputs) : NULL;

    qg_passage before = qg_draft_begin(&b->draft);
    qg_bind_from(b, select->fromClause, where);
    outputs->reads_outside_in_from = qg_outermost_touch(b, level->first_touch) < level->depth;
    level->clause = QG_IN_WHERE;
    qg_bind_conditions(b, select->whereClause, where, true);
    qg_draft_defer(&b->draft, qg_render_conditions, where);

    qg_passage from = qg_draft_begin(&b->draft);

    level->clause = QG_IN_RESULT;
    qg_bind_targets(b, select->targetList, outputs);
    offer_witness(b, outputs);
    qg_passage targets = qg_draft_end(&b->draft, before);
    outputs->is_one_row = level->has_aggregate && !select->groupClause && outputs->count == 1 &&
                          !outputs->columns[0].is_computed;

    qg_emit(b, "SELECT ");
    bind_distinct(b, select->distinctClause, outputs);
    qg_draft_paste(&b->draft, targets);
    qg_draft_paste(&b->draft, from);
    level->clause = QG_IN_KEYS;
    qg_bind_group_by(b, select, outputs);
    level->clause = QG_IN_RESULT;
    qg_bind_having(b, select->havingClause);
    bind_named_windows(b, select->windowClause);
}

static void bind_values(qg_binder *b, const List *rows, qg_outputs *outputs)
{
    qg_outputs other = {0};
    for (int i = 0; i < list_length(rows) && !b->failed; i++) {
        other.count = 0;
        qg_emit(b, i ? ", (" : "VALUES (");
        qg_bind_row_items(b, list_nth(rows, i), i ? &other : outputs);
        qg_emit(b, ")");
        if (i && qg_spend(b, outputs->count))
            merge_outputs(outputs, &other);
    }
    for (size_t i = 0; i < outputs->count; i++) {
        qg_column *column = &outputs->columns[i];
        /* The planner replaces a single row by its expressions, but scans several as it would a table. */
        bool is_stored = !column->is_computed && list_length(rows) > 1;
        b->risks += column->is_computed;
        *column = qg_new_column(b, qg_arena_printf(&b->arena, "column%zu", i + 1),
                                (qg_value){.type = column->type, .risk = is_stored ? QG_STORED : QG_RISKY});
    }
    qg_range *range = QG_NEW(&b->arena, qg_range, 1);
    *range = (qg_range){.alias = "\"*VALUES*\"",
                        .columns = outputs->columns,
                        .column_count = outputs->count,
                        .level = b->level};
    b->level->visible = range; /* for its ORDER BY */
}

static qg_outputs bind_arm(qg_binder *b, const SelectStmt *arm)
{
    qg_emit(b, "(");
    qg_outputs outputs = qg_bind_select(b, (const Node *)arm, NULL);
    qg_emit(b, ")");
    for (size_t i = 0; i < outputs.count; i++)
        outputs.columns[i].type = qg_untraced_type(outputs.columns[i].type);
    qg_spend(b, outputs.count);
    return outputs;
}

static void bind_set_operation(qg_binder *b, const SelectStmt *select, qg_outputs *outputs,
                               qg_outputs *on_first_arm)
{
    static const char *const words[] = {
        [SETOP_UNION] = " UNION ", [SETOP_INTERSECT] = " INTERSECT ", [SETOP_EXCEPT] = " EXCEPT "};
    *outputs = bind_arm(b, select->larg);
    if (on_first_arm)
        *on_first_arm = *outputs;
    qg_emit(b, words[select->op]);
    qg_emit(b, select->all ? "ALL " : "");
    qg_outputs right = bind_arm(b, select->rarg);
    merge_outputs(outputs, &right);
    outputs->is_one_row = false;
    outputs->witness = NULL;
    b->risks++;
}

static bool is_read(qg_binder *b, const Node *node)
{
    const SelectStmt *select = (const SelectStmt *)node;
    if (!IsA(node, SelectStmt))
        qg_refuse(b, b->level ? -1 : 0, "not_a_select", "Write a SELECT; nothing may be changed.",
                  "only a SELECT may run");
    else if (select->intoClause)
        qg_refuse(b, select->intoClause->rel->location, "not_a_select", "Remove INTO.",
                  "SELECT INTO would create a table");
    else if (select->lockingClause)
        qg_refuse(b, -1, "locking", "Remove FOR UPDATE or FOR SHARE.", "a query may not lock rows");
    return !b->failed;
}

/* Leaves only what the level read from outer ones. */
static void forget_own_touches(qg_binder *b, const qg_level *level)
{
    size_t kept = level->first_touch;
    for (size_t i = kept, end = qg_end_of_touches(b, i); i < end; i++)
        if (b->touches[i]->level != level)
            b->touches[kept++] = b->touches[i];
    b->touch_count = kept;
}

qg_outputs qg_bind_select(qg_binder *b, const Node *node, qg_outputs *on_first_arm)
{
    qg_outputs outputs = {0};
    if (!is_read(b, node) || !qg_enter(b))
        return outputs;
    const SelectStmt *select = (const SelectStmt *)node;
    qg_level *level = QG_NEW(&b->arena, qg_level, 1);
    *level = (qg_level){
        .parent = b->level, .depth = b->level ? b->level->depth + 1 : 0, .first_touch = b->touch_count};
    if (b->level)
        level->enclosing = b->level->visible || b->level->ctes ? b->level : b->level->enclosing;
    size_t open_reads = b->open_reads;
    b->level = level;

    qg_bind_with(b, select->withClause);
    if (select->op != SETOP_NONE)
        bind_set_operation(b, select, &outputs, on_first_arm);
    else if (select->valuesLists)
        bind_values(b, select->valuesLists, &outputs);
    else
        bind_clauses(b, select, &outputs);
    qg_bind_sort(b, select->sortClause, &outputs);
    qg_bind_limit(b, select);

    forget_own_touches(b, level);
    outputs.is_correlated = b->touch_count > level->first_touch;
    outputs.is_open = b->open_reads > open_reads || outputs.is_correlated;
    if (outputs.is_correlated) /* it could not vouch for the outer rows */
        outputs.witness = NULL;
    if (level->has_doubtful_aggregate) /* a witness is written one way for groups, and another for rows */
        outputs.witness = NULL;
    outputs.has_no_scan =
        select->op == SETOP_NONE && !select->fromClause && list_length(select->valuesLists) <= 1;
    outputs.is_one_row |=
        qg_natural_literal(select->limitCount) == 1 && (int)select->limitOption != QG_LIMIT_WITH_TIES;
    b->level = level->parent;
    qg_leave(b);
    return outputs;
}
