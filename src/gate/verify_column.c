/*
 * If x has no column or field f, the server runs x.f as the call f(x). So where such a call could succeed,
 * the text itself must show that the column is there. What it does not show counts as missing.
 */
#include "gate/template.h"
#include "gate/verify.h"

static bool has_name(const List *names, const char *name)
{
    for (int i = 0; i < list_length(names); i++)
        if (g_str_equal(strVal(list_nth(names, i)), name))
            return true;
    return false;
}

static bool has_column(const qg_column *columns, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++)
        if (g_str_equal(columns[i].name, name))
            return true;
    return false;
}

static const Alias *alias_of(const Node *item)
{
    switch (nodeTag(item)) {
    case T_RangeVar: return ((const RangeVar *)item)->alias;
    case T_RangeSubselect: return ((const RangeSubselect *)item)->alias;
    case T_RangeFunction: return ((const RangeFunction *)item)->alias;
    case T_JoinExpr: return ((const JoinExpr *)item)->alias;
    default: return NULL;
    }
}

/* The part of a FROM item that goes by this name, or NULL. A SELECT stands for its own VALUES list. */
static const Node *find_range(const Node *item, const char *name)
{
    const Alias *alias = alias_of(item);
    if (alias)
        return g_str_equal(alias->aliasname, name) ? item : NULL;
    switch (nodeTag(item)) {
    case T_RangeVar: return g_str_equal(((const RangeVar *)item)->relname, name) ? item : NULL;
    case T_SelectStmt: return g_str_equal("*VALUES*", name) ? item : NULL;
    case T_JoinExpr: break;
    default: return item; /* the server picks its name, which might be this one */
    }
    const JoinExpr *join = (const JoinExpr *)item;
    if (join->join_using_alias && g_str_equal(join->join_using_alias->aliasname, name))
        return item;
    const Node *right = find_range(join->rarg, name);
    return right ? right : find_range(join->larg, name);
}

static bool shows_column(const qg_verifier *v, const Node *range, const qg_cte_scope *ctes, const char *name);

static bool cte_adds_column(const CommonTableExpr *cte, const char *name)
{
    const CTECycleClause *cycle = cte ? cte->cycle_clause : NULL;
    if (cycle && (g_str_equal(cycle->cycle_mark_column, name) || g_str_equal(cycle->cycle_path_column, name)))
        return true;
    return cte && cte->search_clause && g_str_equal(cte->search_clause->search_seq_column, name);
}

static bool table_has_column(const qg_verifier *v, const RangeVar *range, const char *name)
{
    const qg_table *table = qg_policy_find(v->gate->policy, v->caller, range->schemaname, range->relname);
    return table && (has_column(table->columns, table->column_count, name) ||
                     has_column(table->hidden_columns, table->hidden_count, name));
}

static bool select_shows_column(const qg_verifier *v, const SelectStmt *select, const char *name)
{
    for (int i = 0; i < list_length(select->targetList); i++) {
        const ResTarget *target = list_nth(select->targetList, i);
        const List *fields = IsA(target->val, ColumnRef) ? ((const ColumnRef *)target->val)->fields : NULL;
        if (fields && IsA(linitial(fields), A_Star)) /* it may leave out what SEARCH and CYCLE add */
            return list_length(select->fromClause) == 1 &&
                   shows_column(v, linitial(select->fromClause), NULL, name);
        const char *repeated = fields && IsA(llast(fields), String) ? qg_last_name(fields) : NULL;
        if (g_strcmp0(target->name ? target->name : repeated, name) == 0)
            return true;
    }
    return false;
}

static bool shows_column(const qg_verifier *v, const Node *range, const qg_cte_scope *ctes, const char *name)
{
    const RangeVar *named = IsA(range, RangeVar) ? (const RangeVar *)range : NULL;
    if (named && !named->schemaname && cte_adds_column(qg_cte_named(ctes, named->relname), name))
        return true;
    const Alias *alias = alias_of(range);
    if (alias && alias->colnames) /* it could have renamed any other */
        return has_name(alias->colnames, name);
    if (named)
        return named->schemaname && table_has_column(v, named, name);
    if (IsA(range, JoinExpr))
        return has_name(((const JoinExpr *)range)->usingClause, name);
    return IsA(range, RangeSubselect) &&
           select_shows_column(v, (const SelectStmt *)((const RangeSubselect *)range)->subquery, name);
}

bool qg_column_is_no_call(const qg_verifier *v, const ColumnRef *reference)
{
    const List *fields = reference->fields;
    if (list_length(fields) == 1 || !IsA(llast(fields), String))
        return true;
    if (list_length(fields) > 2)
        return false;
    /* A function's range may be a scalar, which functions of any other name could take. */
    bool is_row_call = qg_policy_is_row_call(v->gate->policy, qg_last_name(fields));
    if (!is_row_call && !v->has_function_range)
        return true;
    for (const qg_from_scope *scope = v->from; scope; scope = scope->outer) {
        const Node *range = find_range(scope->item, qg_first_name(fields));
        if (range)
            return (!is_row_call && !IsA(range, RangeFunction)) ||
                   shows_column(v, range, scope->ctes, qg_last_name(fields));
    }
    return false;
}

/* A cast to record shows that the value is a row, and a cast to a composite type shows its fields too. */
static bool shows_field(const qg_verifier *v, const Node *row, const char *name)
{
    const TypeName *cast = IsA(row, TypeCast) ? ((const TypeCast *)row)->typeName : NULL;
    if (!cast || cast->arrayBounds || list_length(cast->names) != 2)
        return false;
    const char *schema = qg_first_name(cast->names);
    if (g_str_equal(schema, "pg_catalog") && g_str_equal(qg_last_name(cast->names), "record"))
        return !qg_policy_is_row_call(v->gate->policy, name);
    const qg_type *type = qg_policy_find_type(v->gate->policy, NULL, schema, qg_last_name(cast->names));
    return type && has_column(type->fields, type->field_count, name);
}

bool qg_fields_are_no_calls(const qg_verifier *v, const A_Indirection *indirection)
{
    for (int i = 0; i < list_length(indirection->indirection); i++) {
        const Node *step = list_nth(indirection->indirection, i);
        if (IsA(step, String) && (i > 0 || !shows_field(v, indirection->arg, strVal(step))))
            return false;
    }
    return true;
}
