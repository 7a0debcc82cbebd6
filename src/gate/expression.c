/* Expressions: the list of nodes that may appear, and the simple ones among them. */
#include "base/quote.h"
#include "gate/binder.h"

static void emit_bits(qg_binder *b, const A_Const *literal)
{
    const char *bits = literal->val.bsval.bsval; /* "b101" or "x1F" */
    if (bits[1 + strspn(bits + 1, "0123456789abcdefABCDEF")])
        qg_refuse(b, literal->location, "syntax_error", "Use only digits.", "malformed bit string");
    qg_buf_printf(&b->draft.text, "%c'%s'", g_ascii_toupper(*bits), bits + 1);
}

static qg_value bind_literal(qg_binder *b, const A_Const *literal)
{
    qg_value value = {.risk = QG_LITERAL};
    switch (literal->isnull ? T_Invalid : nodeTag(&literal->val)) {
    case T_Invalid: qg_emit(b, "NULL"); break;
    case T_String: qg_buf_sql_string(&b->draft.text, literal->val.sval.sval); break;
    case T_Integer:
        qg_buf_int(&b->draft.text, literal->val.ival.ival);
        value.type = &qg_type_int4;
        break;
    case T_Float:
        qg_emit(b, literal->val.fval.fval);
        value.type = &qg_exact_number;
        break;
    case T_Boolean:
        qg_emit(b, literal->val.boolval.boolval ? "true" : "false");
        value.type = &qg_type_bool;
        break;
    case T_BitString:
        emit_bits(b, literal);
        value.type = qg_builtin_type("bit");
        break;
    default: qg_refuse_unsupported(b, literal->location, "this kind of literal");
    }
    return value;
}

static qg_value bind_column(qg_binder *b, const ColumnRef *reference)
{
    qg_ref ref = qg_resolve(b, reference);
    return ref.range ? qg_use(b, ref) : (qg_value){0};
}

static qg_value bind_logic(qg_binder *b, const BoolExpr *logic)
{
    qg_value all = {.risk = QG_TEST};
    qg_emit(b, logic->boolop == NOT_EXPR ? "NOT " : "");
    for (int i = 0; i < list_length(logic->args); i++) {
        const Node *operand = list_nth(logic->args, i);
        if (i)
            qg_emit(b, logic->boolop == AND_EXPR ? " AND " : " OR ");
        /* Everything else binds more tightly than these three. */
        qg_value value =
            IsA(operand, BoolExpr) ? qg_bind_operand(b, operand) : qg_bind_expression(b, operand);
        all = qg_combine_tests(all, qg_as_condition(value));
    }
    return all;
}

static qg_value finish_test(qg_binder *b, qg_value value, const char *words)
{
    qg_emit(b, words);
    return qg_test_value(qg_cannot_fail(value), value, value);
}

static qg_value bind_null_test(qg_binder *b, const NullTest *test)
{
    qg_value value = qg_bind_operand(b, (const Node *)test->arg);
    return finish_test(b, value, test->nulltesttype == IS_NULL ? " IS NULL" : " IS NOT NULL");
}

static qg_value bind_truth_test(qg_binder *b, const BooleanTest *test)
{
    static const char *const words[] = {[IS_TRUE] = " IS TRUE",       [IS_NOT_TRUE] = " IS NOT TRUE",
                                        [IS_FALSE] = " IS FALSE",     [IS_NOT_FALSE] = " IS NOT FALSE",
                                        [IS_UNKNOWN] = " IS UNKNOWN", [IS_NOT_UNKNOWN] = " IS NOT UNKNOWN"};
    qg_value value = qg_bind_operand(b, (const Node *)test->arg);
    return finish_test(b, qg_as_condition(value), words[test->booltesttype]);
}

/* Only a tsvector's type is worth keeping, since unnest gives it three columns. */
qg_value qg_either_value(qg_value one, qg_value other)
{
    const qg_type *type = one.type && one.type->family == QG_FAMILY_TSVECTOR ? one.type : other.type;
    return (qg_value){.type = type && type->family == QG_FAMILY_TSVECTOR ? type : NULL};
}

static qg_value bind_case(qg_binder *b, const CaseExpr *choice)
{
    qg_value result = {0};
    qg_emit(b, choice->arg ? "CASE " : "CASE");
    qg_value subject = choice->arg ? qg_bind_expression(b, (const Node *)choice->arg) : (qg_value){0};
    subject.risk = QG_RISKY; /* a string literal here is text, not untyped */
    for (int i = 0; i < list_length(choice->args); i++) {
        const CaseWhen *branch = list_nth(choice->args, i);
        qg_emit(b, " WHEN ");
        qg_value candidate = qg_bind_expression(b, (const Node *)branch->expr);
        if (choice->arg)
            qg_check_implied_operator(b, "=", branch->location, subject, candidate);
        qg_emit(b, " THEN ");
        result = qg_either_value(result, qg_bind_expression(b, (const Node *)branch->result));
    }
    if (choice->defresult) {
        qg_emit(b, " ELSE ");
        result = qg_either_value(result, qg_bind_expression(b, (const Node *)choice->defresult));
    }
    qg_emit(b, " END");
    return result;
}

static qg_value bind_enclosed(qg_binder *b, const char *opening, const List *items)
{
    qg_value result = {0};
    qg_emit(b, opening);
    for (int i = 0; i < list_length(items); i++) {
        qg_emit_comma(b, i);
        result = qg_either_value(result, qg_bind_expression(b, list_nth(items, i)));
    }
    qg_emit(b, ")");
    return result;
}

static qg_value bind_extreme(qg_binder *b, const MinMaxExpr *extreme)
{
    return bind_enclosed(b, extreme->op == IS_GREATEST ? "GREATEST(" : "LEAST(", extreme->args);
}

/* Its arguments must be keys already, so they are no reason to add any. */
static qg_value bind_grouping(qg_binder *b, const GroupingFunc *grouping)
{
    qg_clause clause = b->level->clause;
    b->level->clause = MIN(clause, QG_IN_AGGREGATE);
    bind_enclosed(b, "GROUPING(", grouping->args);
    b->level->clause = clause;
    return (qg_value){0};
}

static qg_value bind_array(qg_binder *b, const A_ArrayExpr *array)
{
    bool is_constant = true;
    qg_emit(b, "ARRAY[");
    for (int i = 0; i < list_length(array->elements); i++) {
        qg_emit_comma(b, i);
        is_constant &= qg_folds(qg_bind_expression(b, list_nth(array->elements, i)));
    }
    qg_emit(b, "]");
    return (qg_value){.risk = is_constant ? QG_CONSTANT_ARRAY : QG_RISKY};
}

static qg_value bind_row(qg_binder *b, const RowExpr *row)
{
    qg_emit(b, "ROW(");
    qg_bind_row_items(b, row->args, &(qg_outputs){0});
    qg_emit(b, ")");
    return (qg_value){0};
}

const char *qg_clock_name(const SQLValueFunction *function)
{
    switch (function->op) {
    case SVFOP_CURRENT_DATE: return "current_date";
    case SVFOP_CURRENT_TIME:
    case SVFOP_CURRENT_TIME_N: return "current_time";
    case SVFOP_CURRENT_TIMESTAMP:
    case SVFOP_CURRENT_TIMESTAMP_N: return "current_timestamp";
    case SVFOP_LOCALTIME:
    case SVFOP_LOCALTIME_N: return "localtime";
    case SVFOP_LOCALTIMESTAMP:
    case SVFOP_LOCALTIMESTAMP_N: return "localtimestamp";
    default: return NULL;
    }
}

static qg_value bind_clock(qg_binder *b, const SQLValueFunction *function)
{
    const char *name = qg_clock_name(function);
    if (!name)
        qg_refuse(b, function->location, "function_not_allowed",
                  "The rows are limited to the caller's already; leave it out.",
                  "a query may not read the session's user, database or schema");
    qg_emit(b, name ? name : "");
    if (function->typmod >= 0)
        qg_buf_printf(&b->draft.text, "(%d)", function->typmod);
    return (qg_value){.risk = QG_CONSTANT};
}

static qg_value bind_named_argument(qg_binder *b, const NamedArgExpr *argument)
{
    qg_emit(b, qg_spell(b, argument->name));
    qg_emit(b, " => ");
    qg_value value = qg_bind_expression(b, (const Node *)argument->arg);
    return (qg_value){.risk = qg_folds(value) ? QG_CONSTANT : QG_RISKY}; /* its place is not its own */
}

static qg_value refuse_node(qg_binder *b, const Node *node)
{
    if (IsA(node, ParamRef))
        qg_refuse(b, ((const ParamRef *)node)->location, "parameter", "Write the value as a literal.",
                  "a query may not have parameters");
    qg_refuse_unsupported(b, -1,
                          IsA(node, XmlExpr) || IsA(node, XmlSerialize) ? "XML" : "this kind of expression");
    return (qg_value){0};
}

static qg_value bind_node(qg_binder *b, const Node *node)
{
    switch (nodeTag(node)) {
    case T_ColumnRef: return bind_column(b, (const ColumnRef *)node);
    case T_A_Const: return bind_literal(b, (const A_Const *)node);
    case T_A_Expr: return qg_bind_operator(b, (const A_Expr *)node);
    case T_BoolExpr: return bind_logic(b, (const BoolExpr *)node);
    case T_FuncCall: return qg_bind_call(b, (const FuncCall *)node, NULL);
    case T_TypeCast: return qg_bind_cast(b, (const TypeCast *)node);
    case T_CollateClause: return qg_bind_collate(b, (const CollateClause *)node);
    case T_SubLink: return qg_bind_subquery(b, (const SubLink *)node);
    case T_A_Indirection: return qg_bind_indirection(b, (const A_Indirection *)node, NULL);
    case T_NullTest: return bind_null_test(b, (const NullTest *)node);
    case T_BooleanTest: return bind_truth_test(b, (const BooleanTest *)node);
    case T_CaseExpr: return bind_case(b, (const CaseExpr *)node);
    case T_CoalesceExpr: return bind_enclosed(b, "COALESCE(", ((const CoalesceExpr *)node)->args);
    case T_MinMaxExpr: return bind_extreme(b, (const MinMaxExpr *)node);
    case T_GroupingFunc: return bind_grouping(b, (const GroupingFunc *)node);
    case T_A_ArrayExpr: return bind_array(b, (const A_ArrayExpr *)node);
    case T_RowExpr: return bind_row(b, (const RowExpr *)node);
    case T_SQLValueFunction: return bind_clock(b, (const SQLValueFunction *)node);
    case T_NamedArgExpr: return bind_named_argument(b, (const NamedArgExpr *)node);
    default: return refuse_node(b, node);
    }
}

qg_value qg_bind_expression(qg_binder *b, const Node *node)
{
    if (!qg_enter(b))
        return (qg_value){0};
    qg_value value = bind_node(b, node);
    qg_leave(b);
    return value;
}

static bool is_negative(const A_Const *literal)
{
    if (literal->isnull)
        return false;
    return IsA(&literal->val, Integer) ? literal->val.ival.ival < 0
                                       : IsA(&literal->val, Float) && *literal->val.fval.fval == '-';
}

static bool needs_parentheses(const Node *node)
{
    switch (nodeTag(node)) {
    case T_A_Const: return is_negative((const A_Const *)node);
    case T_A_Expr: return ((const A_Expr *)node)->kind != AEXPR_NULLIF;
    case T_SubLink: return ((const SubLink *)node)->testexpr != NULL;
    case T_BoolExpr:
    case T_NullTest:
    case T_BooleanTest:
    case T_CollateClause: return true;
    default: return false;
    }
}

qg_value qg_bind_operand(qg_binder *b, const Node *node)
{
    if (!needs_parentheses(node))
        return qg_bind_expression(b, node);
    qg_emit(b, "(");
    qg_value value = qg_bind_expression(b, node);
    qg_emit(b, ")");
    return value;
}
