/* Operators, and the syntax that stands for them: LIKE, IN, BETWEEN, ANY, IS DISTINCT FROM and NULLIF. */
#include "gate/binder.h"
#include "gate/builtins.h"

static void refuse_operator(qg_binder *b, int location, const char *name)
{
    qg_refuse(b, location, "operator_not_allowed", "Use one of PostgreSQL's built-in operators.",
              "operator %s is not allowed", name);
}

static const char *qualify(qg_binder *b, const char *schema, const char *name)
{
    return qg_arena_printf(&b->arena, "OPERATOR(%s.%s)", qg_spell(b, schema), name);
}

/* A qualified name can reach any operator of that name in the schema, so all of them must be allowed. */
static const char *choose_in_schema(qg_binder *b, const char *schema, const char *name, int location)
{
    bool is_builtin = g_str_equal(schema, "pg_catalog") && qg_is_builtin_operator(name);
    bool is_known = false;
    bool is_forbidden = false;
    for (const qg_routine *each = qg_policy_operators(b->policy, name); each; each = each->next) {
        if (g_str_equal(each->schema, schema)) {
            is_known = true;
            b->volatile_calls += each->is_volatile;
            is_forbidden |= !each->is_listed && !each->is_from_extension;
        }
    }
    if (b->caller && (is_forbidden || !(is_builtin || is_known)))
        refuse_operator(b, location, name);
    return qualify(b, schema, name);
}

const char *qg_choose_operator(qg_binder *b, const List *names, int location, const qg_value *operands,
                               size_t count, bool *is_builtin)
{
    const char *name = qg_last_name(names);
    const qg_routine *others = qg_policy_operators(b->policy, name);
    *is_builtin = false;
    if (list_length(names) > 1) {
        if (list_length(names) > 2)
            refuse_operator(b, location, name);
        qg_note_results(b, others);
        return choose_in_schema(b, qg_first_name(names), name, location);
    }
    qg_reach reach = qg_find_reach(b, others, operands, count, qg_is_comparison(name));
    bool is_known = qg_is_builtin_operator(name);
    *is_builtin = is_known && !reach.listed && !qg_may_use_own_cast(b, operands, count);
    b->has_user_types |= !is_known || reach.listed;
    qg_note_results(b, reach.listed ? others : NULL);
    b->volatile_calls += reach.listed && reach.listed->is_volatile;
    if (!is_known && !reach.extension && !reach.listed && b->caller)
        refuse_operator(b, location, name);
    if (!reach.forbidden)
        return name;
    if (!is_known || !qg_may_qualify(b, reach))
        qg_refuse_overload(b, location, name, reach.forbidden);
    return qualify(b, "pg_catalog", name);
}

bool qg_check_implied_operator(qg_binder *b, const char *name, int location, qg_value left, qg_value right)
{
    qg_value operands[] = {left, right};
    qg_reach reach = qg_find_reach(b, qg_policy_operators(b->policy, name), operands, 2, true);
    if (reach.forbidden)
        qg_refuse_overload(b, location, name, reach.forbidden);
    b->volatile_calls += reach.listed && reach.listed->is_volatile;
    return !reach.listed && !qg_may_use_own_cast(b, operands, 2);
}

static qg_value implied_test(qg_binder *b, const A_Expr *expression, const char *name, qg_value left,
                             qg_value right)
{
    bool is_builtin = qg_check_implied_operator(b, name, expression->location, left, right);
    return qg_test_value(is_builtin && qg_compares_harmlessly(left, right), left, right);
}

static const char *as_keyword(const char *spelling)
{
    static const char *const keywords[][2] = {
        {"~~", "LIKE"}, {"!~~", "NOT LIKE"}, {"~~*", "ILIKE"}, {"!~~*", "NOT ILIKE"}};
    for (size_t i = 0; i < G_N_ELEMENTS(keywords); i++)
        if (g_str_equal(spelling, keywords[i][0]))
            return keywords[i][1];
    return spelling;
}

/* The spelling depends on the operands' types, and so is filled in after them. */
static qg_value bind_infix(qg_binder *b, const A_Expr *expression)
{
    qg_value operands[2];
    operands[0] = qg_bind_operand(b, expression->lexpr);
    qg_emit(b, " ");
    const char **gap = qg_draft_gap(&b->draft);
    qg_emit(b, " ");
    operands[1] = qg_bind_operand(b, expression->rexpr);

    bool is_builtin = false;
    *gap = qg_choose_operator(b, expression->name, expression->location, operands, 2, &is_builtin);
    if (expression->kind != AEXPR_OP)
        *gap = as_keyword(*gap);
    if (!is_builtin)
        return (qg_value){0};
    return qg_builtin_operator_value(qg_last_name(expression->name), operands[0], operands[1],
                                     expression->rexpr);
}

static qg_value bind_prefix(qg_binder *b, const A_Expr *expression)
{
    const char **gap = qg_draft_gap(&b->draft);
    qg_emit(b, " ");
    qg_value operand = qg_bind_operand(b, expression->rexpr);
    bool is_builtin = false;
    *gap = qg_choose_operator(b, expression->name, expression->location, &operand, 1, &is_builtin);
    if (qg_is_comparison(*gap) ||
        g_strv_contains(QG_KEYS("*", "/", "%", "^"), *gap)) /* not prefixes when bare */
        refuse_operator(b, expression->location, *gap);
    return (qg_value){.risk = is_builtin && qg_folds(operand) ? QG_CONSTANT : QG_RISKY};
}

/* Extensions name their distances freely. */
static bool may_be_distance(const qg_binder *b, const char *name)
{
    return g_str_equal(name, "<->") || !qg_is_builtin_operator(name) ||
           qg_lists_distance(qg_policy_operators(b->policy, name));
}

static qg_value bind_plain(qg_binder *b, const A_Expr *expression)
{
    size_t first_touch = b->touch_count;
    qg_value value = expression->lexpr ? bind_infix(b, expression) : bind_prefix(b, expression);
    if (may_be_distance(b, qg_last_name(expression->name)))
        qg_fence_distance(b, first_touch);
    return value;
}

static qg_value bind_any(qg_binder *b, const A_Expr *expression)
{
    qg_value left = qg_bind_operand(b, expression->lexpr);
    qg_emit(b, " ");
    const char **gap = qg_draft_gap(&b->draft);
    /* Bare, a scalar subquery here would read as ANY (subquery). */
    bool is_subquery = IsA(expression->rexpr, SubLink);
    qg_emit(b, expression->kind == AEXPR_OP_ANY ? " ANY (" : " ALL (");
    qg_emit(b, is_subquery ? "COALESCE(" : "");
    qg_value array = qg_bind_expression(b, expression->rexpr);
    qg_emit(b, is_subquery ? "))" : ")");

    bool is_builtin = false;
    qg_value item = {array.type ? array.type->element : NULL, array.risk, 0};
    *gap = qg_choose_operator(b, expression->name, expression->location, (qg_value[]){left, item}, 2,
                              &is_builtin);
    return qg_test_value(is_builtin && qg_any_is_harmless(qg_last_name(expression->name), left, array), left,
                         array);
}

static qg_value bind_in(qg_binder *b, const A_Expr *expression)
{
    const char *name = qg_last_name(expression->name);
    const List *items = (const List *)expression->rexpr;
    qg_value left = qg_bind_operand(b, expression->lexpr);
    qg_emit(b, *name == '=' ? " IN (" : " NOT IN (");
    qg_value all = {.risk = QG_TEST};
    for (int i = 0; i < list_length(items); i++) {
        qg_emit_comma(b, i);
        qg_value item = qg_bind_expression(b, list_nth(items, i));
        if (item.risk == QG_GIVEN && list_length(items) > 1) /* it is cast to the list's common type */
            item.risk = QG_RISKY;
        all = qg_combine_tests(all, implied_test(b, expression, name, left, item));
    }
    qg_emit(b, ")");
    return all;
}

static qg_value bind_between(qg_binder *b, const A_Expr *expression)
{
    A_Expr_Kind kind = expression->kind;
    bool is_negated = kind == AEXPR_NOT_BETWEEN || kind == AEXPR_NOT_BETWEEN_SYM;
    const List *bounds = (const List *)expression->rexpr;
    qg_value left = qg_bind_operand(b, expression->lexpr);
    qg_emit(b, is_negated ? " NOT BETWEEN " : " BETWEEN ");
    qg_emit(b, kind == AEXPR_BETWEEN_SYM || kind == AEXPR_NOT_BETWEEN_SYM ? "SYMMETRIC " : "");
    qg_value all = {.risk = QG_TEST};
    for (int i = 0; i < 2; i++) {
        qg_emit(b, i ? " AND " : "");
        qg_value bound = qg_bind_operand(b, list_nth(bounds, i));
        all = qg_combine_tests(all, implied_test(b, expression, is_negated ? "<" : "<=", left, bound));
        all = qg_combine_tests(all, implied_test(b, expression, is_negated ? ">" : ">=", left, bound));
    }
    return all;
}

static qg_value bind_distinct(qg_binder *b, const A_Expr *expression)
{
    qg_value left = qg_bind_operand(b, expression->lexpr);
    qg_emit(b, expression->kind == AEXPR_DISTINCT ? " IS DISTINCT FROM " : " IS NOT DISTINCT FROM ");
    return implied_test(b, expression, "=", left, qg_bind_operand(b, expression->rexpr));
}

static qg_value bind_nullif(qg_binder *b, const A_Expr *expression)
{
    qg_emit(b, "NULLIF(");
    qg_value left = qg_bind_expression(b, expression->lexpr);
    qg_emit(b, ", ");
    qg_check_implied_operator(b, "=", expression->location, left, qg_bind_expression(b, expression->rexpr));
    qg_emit(b, ")");
    return qg_either_value(left, left);
}

qg_value qg_bind_operator(qg_binder *b, const A_Expr *expression)
{
    switch (expression->kind) {
    case AEXPR_OP: return bind_plain(b, expression);
    case AEXPR_LIKE:
    case AEXPR_ILIKE:
    case AEXPR_SIMILAR: return bind_infix(b, expression);
    case AEXPR_OP_ANY:
    case AEXPR_OP_ALL: return bind_any(b, expression);
    case AEXPR_IN: return bind_in(b, expression);
    case AEXPR_BETWEEN:
    case AEXPR_NOT_BETWEEN:
    case AEXPR_BETWEEN_SYM:
    case AEXPR_NOT_BETWEEN_SYM: return bind_between(b, expression);
    case AEXPR_DISTINCT:
    case AEXPR_NOT_DISTINCT: return bind_distinct(b, expression);
    case AEXPR_NULLIF: return bind_nullif(b, expression);
    }
    qg_refuse_unsupported(b, expression->location, "this kind of operator");
    return (qg_value){0};
}
