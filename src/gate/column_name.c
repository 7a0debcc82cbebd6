/* PostgreSQL's names for columns that have no alias. */
#include "gate/binder.h"

/* A cast or a CASE names its column only if what is inside does not. */
typedef struct name {
    const char *text;
    bool is_weak;
} name;

static const char *last_field(const List *fields)
{
    for (int i = list_length(fields) - 1; i >= 0; i--)
        if (IsA(list_nth(fields, i), String))
            return strVal(list_nth(fields, i));
    return NULL;
}

static const char *subquery_name(const qg_binder *b, const SubLink *link)
{
    switch (link->subLinkType) {
    case EXISTS_SUBLINK: return "exists";
    case ARRAY_SUBLINK: return "array";
    case EXPR_SUBLINK:
        for (const qg_subquery *each = b->last_subquery; each; each = each->previous)
            if (each->link == link)
                return each->first_name;
        return NULL;
    default: return NULL;
    }
}

static const char *own_name(const qg_binder *b, const Node *node)
{
    switch (nodeTag(node)) {
    case T_ColumnRef: return last_field(((const ColumnRef *)node)->fields);
    case T_FuncCall: return qg_last_name(((const FuncCall *)node)->funcname);
    case T_A_Expr: return ((const A_Expr *)node)->kind == AEXPR_NULLIF ? "nullif" : NULL;
    case T_SubLink: return subquery_name(b, (const SubLink *)node);
    case T_GroupingFunc: return "grouping";
    case T_A_ArrayExpr: return "array";
    case T_RowExpr: return "row";
    case T_CoalesceExpr: return "coalesce";
    case T_MinMaxExpr: return ((const MinMaxExpr *)node)->op == IS_GREATEST ? "greatest" : "least";
    case T_SQLValueFunction: return qg_clock_name((const SQLValueFunction *)node);
    default: return NULL;
    }
}

static name or_else(name inner, const char *weak)
{
    return inner.text && !inner.is_weak ? inner : (name){weak, true};
}

static name find_name(const qg_binder *b, const Node *node)
{
    if (!node)
        return (name){0};
    switch (nodeTag(node)) {
    case T_A_Indirection: {
        const A_Indirection *indirection = (const A_Indirection *)node;
        const char *field = last_field(indirection->indirection);
        return field ? (name){field, false} : find_name(b, indirection->arg);
    }
    case T_TypeCast: {
        const TypeCast *cast = (const TypeCast *)node;
        return or_else(find_name(b, cast->arg), qg_last_name(cast->typeName->names));
    }
    case T_CaseExpr: return or_else(find_name(b, (const Node *)((const CaseExpr *)node)->defresult), "case");
    case T_CollateClause: return find_name(b, ((const CollateClause *)node)->arg);
    default: return (name){own_name(b, node), false};
    }
}

const char *qg_default_name(const qg_binder *b, const Node *node)
{
    return find_name(b, node).text;
}
