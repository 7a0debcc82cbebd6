/*
 * WHERE, ON and HAVING. The planner may evaluate a condition before a table's predicate, or on the values in
 * its statistics. So a conjunct that could fail becomes CASE WHEN <its rows are visible> THEN <conjunct> END.
 * docs/security.md has the reasoning.
 */
#include "gate/binder.h"

/* A conjunct, or one operand of it. */
typedef struct term {
    qg_passage text;
    qg_range **open_ranges; /* whose hidden rows it could meet */
    size_t open_count;
    bool is_guarded; /* if the query reads any table with hidden rows */
} term;

typedef struct qg_conjunct {
    term left;
    const char *comparison; /* NULL if `left` is all of it */
    term right;
    bool is_guarded_by_operand;
    bool is_or;
    qg_range *owner; /* the one range that it reads, if it may move inside that one's fence */
    struct qg_conjunct *next;
    struct qg_conjunct *next_own;
} qg_conjunct;

/* Past WHERE, a level has only visible rows left. */
static bool could_hold_hidden_rows(const qg_range *range)
{
    return range->is_open && range->level->clause <= QG_IN_WHERE;
}

static void find_open_ranges(qg_binder *b, term *t, size_t first_touch, size_t end)
{
    if (!qg_spend(b, end - first_touch))
        return;
    t->open_ranges = QG_NEW(&b->arena, qg_range *, end - first_touch);
    size_t visit = ++b->visits;
    for (size_t i = first_touch; i < end; i++) {
        qg_range *range = b->touches[i];
        if (range->visit != visit && could_hold_hidden_rows(range)) {
            qg_put_at_risk(range);
            t->open_ranges[t->open_count++] = range;
        }
        range->visit = visit;
    }
}

static void offer_to_owner(qg_binder *b, qg_conjunct *conjunct, size_t first_touch)
{
    qg_range *owner = first_touch < b->touch_count ? b->touches[first_touch] : NULL;
    for (size_t i = first_touch; i < b->touch_count; i++)
        if (b->touches[i] != owner)
            return;
    if (!owner || owner->level != b->level || owner->is_nullable)
        return;
    conjunct->owner = owner;
    conjunct->next_own = owner->own_conjuncts;
    owner->own_conjuncts = conjunct;
}

static bool is_comparison(const Node *node)
{
    const A_Expr *expression = (const A_Expr *)node;
    return IsA(node, A_Expr) && expression->kind == AEXPR_OP && expression->lexpr &&
           qg_is_comparison(qg_last_name(expression->name)) && !IsA(expression->lexpr, RowExpr) &&
           !IsA(expression->rexpr, RowExpr);
}

static qg_value bind_term(qg_binder *b, term *t, const Node *node, bool is_operand)
{
    qg_passage before = qg_draft_begin(&b->draft);
    qg_value value = is_operand ? qg_bind_operand(b, node) : qg_bind_expression(b, node);
    t->text = qg_draft_end(&b->draft, before);
    return value;
}

/*
 * From a = b and b = c the planner derives a = c, which can take a risky c to a table that the query never
 * compared it with. So what is or may simplify to an equality is guarded even if it reads no hidden row.
 */
static bool may_spread(const Node *node)
{
    const A_Expr *test = (const A_Expr *)node;
    if (!IsA(node, A_Expr) ||
        (test->kind != AEXPR_OP && test->kind != AEXPR_LIKE && test->kind != AEXPR_ILIKE))
        return true;
    return g_strv_contains(QG_KEYS("=", "<>"), qg_last_name(test->name));
}

/* The planner prices a nullable range's witness at nothing, which would undo the ordering below. */
static void bar_nullable_witnesses(const term *t)
{
    for (size_t i = 0; i < t->open_count; i++)
        if (qg_holds_nullable_range(t->open_ranges[i]))
            qg_bar_witness(t->open_ranges[i]);
}

/*
 * Guarding each operand, not the whole, keeps the planner's estimate against a constant and keeps a join
 * hashable. A hidden row's operand is then NULL. And since it holds the row's predicate, the comparison costs
 * more than the predicate and runs after it, so a hidden row cannot set off a failure on the other side.
 */
static qg_value bind_comparison(qg_binder *b, qg_conjunct *conjunct, const A_Expr *comparison)
{
    size_t start = b->touch_count;
    qg_value operands[2];
    operands[0] = bind_term(b, &conjunct->left, comparison->lexpr, true);
    size_t middle = b->touch_count;
    operands[1] = bind_term(b, &conjunct->right, comparison->rexpr, true);
    bool is_builtin = false;
    conjunct->comparison =
        qg_choose_operator(b, comparison->name, comparison->location, operands, 2, &is_builtin);
    qg_value value = qg_test_value(is_builtin && qg_compares_harmlessly(operands[0], operands[1]),
                                   operands[0], operands[1]);
    if (value.risk != QG_RISKY)
        return value;

    bool is_join =
        middle > start && b->touch_count > middle && g_str_equal(qg_last_name(comparison->name), "=");
    bool has_constant = qg_reads_no_row(operands[0]) || qg_reads_no_row(operands[1]);
    conjunct->is_guarded_by_operand = is_builtin && (is_join || has_constant);
    find_open_ranges(b, &conjunct->left, start, conjunct->is_guarded_by_operand ? middle : b->touch_count);
    if (conjunct->is_guarded_by_operand)
        find_open_ranges(b, &conjunct->right, middle, b->touch_count);
    /* Not every operator has an estimator that evaluates its constant, so that too may fail late. */
    bool has_literal = operands[0].risk == QG_LITERAL || operands[1].risk == QG_LITERAL;
    if (conjunct->is_guarded_by_operand && !has_literal) {
        bar_nullable_witnesses(&conjunct->left);
        bar_nullable_witnesses(&conjunct->right);
    }
    bool spreads = may_spread((const Node *)comparison);
    bool is_split = conjunct->is_guarded_by_operand;
    conjunct->left.is_guarded =
        conjunct->left.open_count || (spreads && !(is_split && qg_reads_no_row(operands[0])));
    conjunct->right.is_guarded =
        conjunct->right.open_count || (spreads && is_split && !qg_reads_no_row(operands[1]));
    return value;
}

/* A subquery that becomes a join meets only rows that passed their scans, and has guards of its own inside.
 */
static bool becomes_join(const qg_binder *b, const Node *node)
{
    const BoolExpr *negation = (const BoolExpr *)node;
    bool is_negated = IsA(node, BoolExpr) && negation->boolop == NOT_EXPR;
    const Node *link = is_negated ? linitial(negation->args) : node;
    const qg_subquery *subquery = b->last_subquery;
    return b->level->clause == QG_IN_WHERE && subquery && (const Node *)subquery->link == link &&
           subquery->becomes_join && (!is_negated || subquery->link->subLinkType == EXISTS_SUBLINK);
}

static qg_value bind_whole(qg_binder *b, qg_conjunct *conjunct, const Node *node)
{
    size_t start = b->touch_count;
    conjunct->is_or = IsA(node, BoolExpr) && ((const BoolExpr *)node)->boolop == OR_EXPR;
    qg_value value = qg_as_condition(bind_term(b, &conjunct->left, node, false));
    if (!qg_is_harmless_condition(value) && !becomes_join(b, node)) {
        find_open_ranges(b, &conjunct->left, start, b->touch_count);
        conjunct->left.is_guarded = conjunct->left.open_count || may_spread(node);
    }
    return value;
}

/*
 * The planner may move a test to where its constant is never estimated, and so fails late: out of a subquery,
 * into a subquery's HAVING, or, from a = 1 and a = c, to a test of 1 = c below a join.
 */
static bool is_surely_estimated(qg_binder *b, const Node *node, size_t first_touch)
{
    for (size_t i = first_touch, end = qg_end_of_touches(b, i); i < end; i++) {
        const qg_range *range = b->touches[i];
        bool is_below_join = range->is_nullable || (range->table && range->table->is_view);
        if (range->is_subquery || (is_below_join && may_spread(node)))
            return false;
    }
    return !b->level->parent;
}

static void bind_conjunct(qg_binder *b, const Node *node, qg_conditions *conditions, bool may_move)
{
    size_t first_touch = b->touch_count;
    size_t volatile_calls = b->volatile_calls;
    const qg_subquery *last_subquery = b->last_subquery;
    qg_conjunct *conjunct = QG_NEW(&b->arena, qg_conjunct, 1);
    qg_value value = is_comparison(node) ? bind_comparison(b, conjunct, (const A_Expr *)node)
                                         : bind_whole(b, conjunct, node);
    bool is_harmless = qg_is_harmless_condition(value);
    b->risks += !qg_cannot_fail(value) && !(is_harmless && is_surely_estimated(b, node, first_touch));
    /* The planner runs a volatile condition for each row of whichever table it ends up beside. */
    bool is_volatile =
        b->volatile_calls > volatile_calls || (b->policy->has_volatile_cast && !qg_cannot_fail(value));
    b->fences_every_table |= is_volatile;
    if (is_harmless && !is_volatile && may_move && b->last_subquery == last_subquery)
        offer_to_owner(b, conjunct, first_touch);
    *(conditions->last ? &conditions->last->next : &conditions->first) = conjunct;
    conditions->last = conjunct;
}

static bool is_flat_row(const Node *node)
{
    const List *items = QG_IS(node, RowExpr) ? ((const RowExpr *)node)->args : NULL;
    for (int i = 0; i < list_length(items); i++)
        if (IsA(list_nth(items, i), RowExpr) || qg_is_star(list_nth(items, i)))
            return false;
    return items != NULL;
}

/* (a, b) = (c, d) is a = c AND b = d, each of which may be a key. Returns false for any other node. */
static bool bind_row_equality(qg_binder *b, const Node *node, qg_conditions *conditions, bool may_move)
{
    const A_Expr *rows = (const A_Expr *)node;
    if (!IsA(node, A_Expr) || rows->kind != AEXPR_OP || !is_flat_row(rows->lexpr) ||
        !is_flat_row(rows->rexpr))
        return false;
    const List *left = ((const RowExpr *)rows->lexpr)->args;
    const List *right = ((const RowExpr *)rows->rexpr)->args;
    if (!g_str_equal(qg_last_name(rows->name), "=") || list_length(left) != list_length(right))
        return false;
    for (int i = 0; i < list_length(left); i++) {
        A_Expr pair = *rows;
        pair.lexpr = list_nth(left, i);
        pair.rexpr = list_nth(right, i);
        bind_conjunct(b, (const Node *)&pair, conditions, may_move);
    }
    return true;
}

void qg_bind_conditions(qg_binder *b, const Node *node, qg_conditions *conditions, bool may_move)
{
    if (!node || !qg_enter(b))
        return;
    const BoolExpr *all = (const BoolExpr *)node;
    if (IsA(node, BoolExpr) && all->boolop == AND_EXPR)
        for (int i = 0; i < list_length(all->args); i++)
            qg_bind_conditions(b, list_nth(all->args, i), conditions, may_move);
    else if (!bind_row_equality(b, node, conditions, may_move))
        bind_conjunct(b, node, conditions, may_move);
    qg_leave(b);
}

static bool has_guard(const qg_binder *b, const term *t)
{
    return t->is_guarded && b->open_reads > 0;
}

static void open_guard(qg_binder *b, qg_buf *out, const term *t)
{
    if (!has_guard(b, t))
        return;
    qg_buf_puts(out, "CASE WHEN ");
    qg_render_guard(b, out, t->open_ranges, t->open_count);
    qg_buf_puts(out, " THEN ");
}

static void close_guard(const qg_binder *b, qg_buf *out, const term *t)
{
    qg_buf_puts(out, has_guard(b, t) ? " END" : "");
}

static void render_conjunct(qg_binder *b, qg_buf *out, const qg_conjunct *conjunct)
{
    bool needs_parentheses = conjunct->is_or && !has_guard(b, &conjunct->left);
    qg_buf_puts(out, needs_parentheses ? "(" : "");
    open_guard(b, out, &conjunct->left);
    qg_render(b, out, conjunct->left.text);
    if (conjunct->is_guarded_by_operand)
        close_guard(b, out, &conjunct->left);
    if (conjunct->comparison) {
        qg_buf_putc(out, ' ');
        qg_buf_puts(out, conjunct->comparison);
        qg_buf_putc(out, ' ');
        open_guard(b, out, &conjunct->right);
        qg_render(b, out, conjunct->right.text);
    }
    close_guard(b, out, conjunct->is_guarded_by_operand ? &conjunct->right : &conjunct->left);
    qg_buf_puts(out, needs_parentheses ? ")" : "");
}

void qg_render_conditions(qg_binder *b, qg_buf *out, const void *data)
{
    const qg_conditions *conditions = data;
    const char *separator = conditions->keyword;
    for (const qg_range *range = conditions->tables; range; range = range->next_table) {
        if (qg_is_bare_table(b, range)) {
            qg_buf_puts(out, separator);
            qg_render_predicate(b, out, range->table, range->alias);
            separator = " AND ";
        }
    }
    for (const qg_conjunct *conjunct = conditions->first; conjunct; conjunct = conjunct->next) {
        if (!conjunct->owner || !qg_is_fenced(b, conjunct->owner)) {
            qg_buf_puts(out, separator);
            render_conjunct(b, out, conjunct);
            separator = " AND ";
        }
    }
    if (separator == conditions->keyword && conditions->first) { /* all moved, and ON cannot be empty */
        qg_buf_puts(out, separator);
        qg_buf_puts(out, "true");
    }
}

void qg_render_own_conjuncts(qg_binder *b, qg_buf *out, const qg_range *range)
{
    for (const qg_conjunct *conjunct = range->own_conjuncts; conjunct; conjunct = conjunct->next_own) {
        qg_buf_puts(out, conjunct == range->own_conjuncts ? " WHERE " : " AND ");
        render_conjunct(b, out, conjunct);
    }
}

static void render_having(qg_binder *b, qg_buf *out, const void *data)
{
    const term *having = data;
    qg_buf_puts(out, has_guard(b, having) ? " HAVING CASE WHEN pg_catalog.count(*) >= 0 THEN " : " HAVING ");
    qg_render(b, out, having->text);
    close_guard(b, out, having);
}

/* The planner moves a HAVING without an aggregate into WHERE, so a risky one is given an aggregate. */
void qg_bind_having(qg_binder *b, const Node *node)
{
    if (!node)
        return;
    term *having = QG_NEW(&b->arena, term, 1);
    having->is_guarded = !qg_cannot_fail(qg_as_condition(bind_term(b, having, node, false)));
    b->risks += having->is_guarded;
    b->level->has_aggregate = true;
    qg_draft_defer(&b->draft, render_having, having);
}
