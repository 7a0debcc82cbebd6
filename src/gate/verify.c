/*
 * The second opinion on final text. It shares no logic with the binder: it parses the text afresh, allows
 * only reads, looks for each table's predicate in the tree (verify_predicate.c), and makes sure that no
 * column is a call in disguise (verify_column.c).
 */
#include "gate/verify.h"

#include "gate/builtins.h"
#include "gate/parse.h"
#include "gate/template.h"

/* Guards and fences deepen a query, and lists count as levels here. */
enum { MAX_DEPTH = 12000 };

/* As raw_expression_tree_walker expects, these return true to stop. */
static bool walk(Node *node, void *data);

static bool reject(qg_verifier *v, const char *problem, const char *name)
{
    qg_fail(v->err, QG_REFUSED, "not_verified", "the executor refuses this SQL: %s%s", problem, name);
    qg_hint(v->err, "Only what the gate gave for this caller may run.");
    return true;
}

const CommonTableExpr *qg_cte_named(const qg_cte_scope *scope, const char *name)
{
    for (; scope; scope = scope->outer)
        for (int i = scope->visible - 1; i >= 0; i--)
            if (g_str_equal(((const CommonTableExpr *)list_nth(scope->ctes, i))->ctename, name))
                return list_nth(scope->ctes, i);
    return NULL;
}

static const qg_from_scope *with_item(const qg_verifier *v, const qg_from_scope *outer, const Node *item)
{
    qg_from_scope *scope = palloc(sizeof *scope);
    *scope = (qg_from_scope){item, v->ctes, outer};
    return scope;
}

static bool walk_seeing(qg_verifier *v, Node *node, const qg_from_scope *from)
{
    const qg_from_scope *before = v->from;
    v->from = from;
    bool stop = walk(node, v);
    v->from = before;
    return stop;
}

static bool walk_table(qg_verifier *v, const RangeVar *name, const Node *condition)
{
    if (!name->schemaname)
        return !qg_cte_named(v->ctes, name->relname) &&
               reject(v, "it does not give the schema of ", name->relname);
    const qg_table *table = qg_policy_find(v->gate->policy, v->caller, name->schemaname, name->relname);
    if (!table || name->catalogname)
        return reject(v, "it reads a table outside the policy, ", name->relname);
    return qg_table_is_scoped(table) && !qg_has_predicate(v, table, name, condition) &&
           reject(v, "it lacks the caller's predicate on ", table->sql);
}

/*
 * `condition` is the one that every row of the item must meet before it can affect the result. Only LATERAL
 * and functions see the `earlier` items; the rest sees those of outer SELECTs, in v->from.
 */
static bool walk_from(qg_verifier *v, Node *item, const Node *condition, const qg_from_scope *earlier)
{
    if (IsA(item, RangeVar))
        return walk_table(v, (const RangeVar *)item, condition);
    if (IsA(item, RangeSubselect) && !((const RangeSubselect *)item)->lateral)
        return walk(item, v);
    v->has_function_range |= IsA(item, RangeFunction);
    if (!IsA(item, JoinExpr))
        return walk_seeing(v, item, earlier);
    if (++v->depth > MAX_DEPTH)
        return reject(v, "it is nested too deeply", "");

    const JoinExpr *join = (const JoinExpr *)item;
    bool is_full = join->jointype == JOIN_FULL;
    const Node *kept = is_full || join->alias ? NULL : condition;
    bool stop = walk_from(v, join->larg, join->jointype == JOIN_RIGHT ? join->quals : kept, earlier) ||
                walk_from(v, join->rarg, join->jointype == JOIN_LEFT ? join->quals : kept,
                          with_item(v, earlier, join->larg)) ||
                walk_seeing(v, join->quals, with_item(v, with_item(v, v->from, join->larg), join->rarg));
    v->depth--;
    return stop;
}

static bool walk_clauses(qg_verifier *v, const SelectStmt *select)
{
    const qg_from_scope *outer = v->from;
    const qg_from_scope *own = select->valuesLists ? with_item(v, outer, (const Node *)select) : outer;
    for (int i = 0; i < list_length(select->fromClause); i++) {
        if (walk_from(v, list_nth(select->fromClause, i), select->whereClause, own))
            return true;
        own = with_item(v, own, list_nth(select->fromClause, i));
    }
    SelectStmt rest = *select;
    rest.fromClause = NULL;
    rest.withClause = NULL;
    v->from = own;
    bool stop = raw_expression_tree_walker((Node *)&rest, walk, v);
    v->from = outer;
    return stop;
}

static bool walk_select(qg_verifier *v, const SelectStmt *select)
{
    if (select->intoClause || select->lockingClause)
        return reject(v, "it writes or locks", "");
    const WithClause *with = select->withClause;
    qg_cte_scope scope = {with ? with->ctes : NULL, 0, v->ctes};
    int count = list_length(scope.ctes);
    v->ctes = with ? &scope : scope.outer;
    bool stop = false;
    for (int i = 0; with && i < count && !stop; i++) {
        scope.visible = with->recursive ? count : i;
        stop = walk(((const CommonTableExpr *)list_nth(scope.ctes, i))->ctequery, v);
    }
    scope.visible = count;
    stop = stop || walk_clauses(v, select);
    v->ctes = scope.outer;
    return stop;
}

static bool is_allowed_call(const qg_verifier *v, const FuncCall *call)
{
    const char *name = qg_last_name(call->funcname);
    const char *schema = list_length(call->funcname) > 1 ? qg_first_name(call->funcname) : NULL;
    if (qg_builtin_function(name) && (!schema || g_str_equal(schema, "pg_catalog")))
        return true;
    for (const qg_routine *each = qg_policy_functions(v->gate->policy, name); each; each = each->next)
        if (each->is_listed && g_strcmp0(each->schema, schema) == 0)
            return true;
    return g_hash_table_contains(v->gate->policy_functions, name);
}

static bool walk_node(qg_verifier *v, Node *node)
{
    switch (nodeTag(node)) {
    case T_ColumnRef:
        return !qg_column_is_no_call(v, (const ColumnRef *)node) &&
               reject(v, "a column might run as a call to ", qg_last_name(((const ColumnRef *)node)->fields));
    case T_A_Indirection:
        if (!qg_fields_are_no_calls(v, (const A_Indirection *)node))
            return reject(v, "a field might run as a call", "");
        return raw_expression_tree_walker(node, walk, v);
    case T_A_Const:
    case T_A_Star:
    case T_Alias:
    case T_String:
    case T_Integer: return false;
    case T_SQLValueFunction:
        return ((const SQLValueFunction *)node)->op >= SVFOP_CURRENT_ROLE &&
               reject(v, "it reads the session", "");
    case T_SelectStmt: return walk_select(v, (const SelectStmt *)node);
    case T_FuncCall:
        if (!is_allowed_call(v, (const FuncCall *)node))
            return reject(v, "it calls ", qg_last_name(((const FuncCall *)node)->funcname));
        G_GNUC_FALLTHROUGH;
    case T_List:
    case T_ResTarget:
    case T_A_Expr:
    case T_BoolExpr:
    case T_NullTest:
    case T_BooleanTest:
    case T_CaseExpr:
    case T_CoalesceExpr:
    case T_MinMaxExpr:
    case T_GroupingFunc:
    case T_GroupingSet:
    case T_A_ArrayExpr:
    case T_RowExpr:
    case T_A_Indices:
    case T_TypeCast:
    case T_TypeName:
    case T_CollateClause:
    case T_NamedArgExpr:
    case T_SubLink:
    case T_SortBy:
    case T_WindowDef:
    case T_RangeSubselect:
    case T_RangeFunction:
    case T_ColumnDef: return raw_expression_tree_walker(node, walk, v);
    default: return reject(v, "it is not a plain read", "");
    }
}

static bool walk(Node *node, void *data)
{
    qg_verifier *v = data;
    if (!node)
        return false;
    bool stop = ++v->depth > MAX_DEPTH ? reject(v, "it is nested too deeply", "") : walk_node(v, node);
    v->depth--;
    return stop;
}

static bool is_bounded(const SelectStmt *select, int max_rows)
{
    int rows = qg_natural_literal(select->limitCount);
    return rows >= 0 && rows <= max_rows + 1 && (int)select->limitOption != QG_LIMIT_WITH_TIES;
}

static qg_status verify(void *data, qg_error *err)
{
    qg_verifier *v = data;
    Node *statement = NULL;
    QG_TRY(qg_parse(&statement, v->sql, err));
    if (!IsA(statement, SelectStmt))
        reject(v, "it is not a SELECT", "");
    else if (walk(statement, v))
        return QG_REFUSED;
    else if (!is_bounded((const SelectStmt *)statement, v->gate->policy->max_rows))
        reject(v, "its result is not bounded", "");
    else
        return QG_OK;
    return QG_REFUSED;
}

qg_status qg_gate_verify(const qg_gate *gate, const qg_caller *caller, const char *sql, qg_error *err)
{
    static const qg_caller nobody;
    qg_verifier v = {.gate = gate, .caller = caller ? caller : &nobody, .sql = sql, .err = err};
    size_t length = strlen(sql);
    if (!g_utf8_validate_len(sql, length, NULL)) {
        reject(&v, "it is not UTF-8", "");
        return QG_REFUSED;
    }
    return qg_with_parser(verify, &v, length, err);
}
