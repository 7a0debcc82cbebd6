/* Subqueries in expressions. */
#include "gate/binder.h"

static bool has_only_plain_targets(const SelectStmt *select)
{
    for (int i = 0; i < list_length(select->targetList); i++) {
        const Node *value = ((const ResTarget *)list_nth(select->targetList, i))->val;
        if (!IsA(value, A_Const) && !IsA(value, ColumnRef))
            return false;
    }
    return true;
}

/* Stricter than the planner's own test, in every version. */
static bool is_simple_exists(const SelectStmt *select, const qg_outputs *outputs)
{
    return select->op == SETOP_NONE && select->fromClause && !select->withClause && !select->distinctClause &&
           !select->groupClause && !select->havingClause && !select->windowClause && !select->sortClause &&
           !select->limitCount && !select->limitOffset && has_only_plain_targets(select) &&
           !outputs->reads_outside_in_from;
}

typedef struct bound_query {
    qg_outputs outputs;
    qg_value first;
    bool cannot_fail;
    bool reads_only_parent;
} bound_query;

static bound_query bind_query(qg_binder *b, const SubLink *link)
{
    size_t first_touch = b->touch_count;
    size_t risks = b->risks;
    qg_emit(b, "(");
    bound_query query = {.outputs = qg_bind_select(b, link->subselect, NULL)};
    qg_emit(b, ")");
    query.cannot_fail = b->risks == risks;
    query.reads_only_parent = qg_outermost_touch(b, first_touch) >= b->level->depth;
    if (query.outputs.count == 1) {
        const qg_column *column = query.outputs.columns;
        query.first = (qg_value){column->type, column->is_computed ? QG_RISKY : QG_GIVEN, column->collation};
    }
    return query;
}

static qg_value bind_quantified(qg_binder *b, const SubLink *link, qg_subquery *subquery)
{
    qg_value left = qg_bind_operand(b, link->testexpr);
    qg_emit(b, " ");
    const char **gap = qg_draft_gap(&b->draft);
    bool is_any = link->subLinkType == ANY_SUBLINK;
    qg_emit(b, link->operName ? (is_any ? " ANY " : " ALL ") : "IN ");
    bound_query query = bind_query(b, link);

    bool is_builtin = false;
    if (link->operName) {
        *gap = qg_choose_operator(b, link->operName, link->location, (qg_value[]){left, query.first}, 2,
                                  &is_builtin);
        is_builtin = is_builtin && qg_is_comparison(qg_last_name(link->operName));
    } else {
        is_builtin = qg_check_implied_operator(b, "=", link->location, left, query.first);
    }
    bool compares = is_builtin && qg_cannot_fail(left) && qg_compares_harmlessly(left, query.first);
    subquery->becomes_join = compares && is_any && left.risk == QG_STORED && !query.outputs.is_correlated;

    return qg_test_value(compares && query.cannot_fail, left, query.first);
}

static qg_value bind_alone(qg_binder *b, const SubLink *link, qg_subquery *subquery)
{
    SubLinkType kind = link->subLinkType;
    if (kind != EXPR_SUBLINK)
        qg_emit(b, kind == EXISTS_SUBLINK ? "EXISTS " : "ARRAY");
    const qg_subquery *earlier = b->last_subquery;
    bound_query query = bind_query(b, link);
    if (b->failed)
        return (qg_value){0};
    subquery->first_name = query.outputs.count ? query.outputs.columns[0].name : NULL;
    if (kind == EXISTS_SUBLINK) {
        /* The planner makes no join if WHERE holds anything volatile, however deep in its own subqueries. */
        bool may_be_volatile = b->has_risky_predicate || (b->reads_unseen_sql && b->last_subquery != earlier);
        subquery->becomes_join = query.reads_only_parent && !may_be_volatile &&
                                 is_simple_exists((const SelectStmt *)link->subselect, &query.outputs);
        return (qg_value){&qg_type_bool, query.cannot_fail ? QG_TEST : QG_RISKY, 0};
    }
    if (kind == ARRAY_SUBLINK)
        return (qg_value){0};
    return (qg_value){qg_untraced_type(query.first.type),
                      query.cannot_fail && query.outputs.is_one_row ? query.first.risk : QG_RISKY,
                      query.first.collation};
}

qg_value qg_bind_subquery(qg_binder *b, const SubLink *link)
{
    if (!b->caller) {
        qg_refuse(b, link->location, "unsupported", "Use via, or put the subquery in a view.",
                  "a subquery is not supported here");
        return (qg_value){0};
    }
    qg_subquery *subquery = QG_NEW(&b->arena, qg_subquery, 1);
    qg_value value = {0};
    switch (link->subLinkType) {
    case ANY_SUBLINK:
    case ALL_SUBLINK: value = bind_quantified(b, link, subquery); break;
    case EXISTS_SUBLINK:
    case EXPR_SUBLINK:
    case ARRAY_SUBLINK: value = bind_alone(b, link, subquery); break;
    default: qg_refuse_unsupported(b, link->location, "this kind of subquery");
    }
    subquery->link = link;
    subquery->previous = b->last_subquery;
    b->last_subquery = subquery;
    return value;
}
