/* LIMIT and OFFSET, and the bound on the whole result: max_rows, and one more to show truncation. */
#include "gate/binder.h"

static bool has_ties(const SelectStmt *select)
{
    return (int)select->limitOption == QG_LIMIT_WITH_TIES;
}

static bool is_unlimited(const Node *count)
{
    return !count || (IsA(count, A_Const) && ((const A_Const *)count)->isnull);
}

static bool is_within_bound(const qg_binder *b, const SelectStmt *select)
{
    int count = qg_natural_literal(select->limitCount);
    return count >= 0 && count <= b->policy->max_rows && !has_ties(select);
}

static void bind_count(qg_binder *b, const char *before, const Node *count, const char *after)
{
    qg_emit(b, before);
    qg_bind_expression(b, count);
    qg_emit(b, after);
    b->risks += qg_natural_literal(count) < 0;
}

static void emit_bound(qg_binder *b)
{
    qg_emit(b, " LIMIT ");
    qg_buf_int(&b->draft.text, b->policy->max_rows + 1);
}

/* Any other count is left as it is, so that the server converts it, or rejects it, as it would have. */
static bool has_plain_limit(const SelectStmt *select)
{
    const Node *count = select->limitCount;
    return !has_ties(select) && (is_unlimited(count) || qg_natural_literal(count) >= 0);
}

void qg_bind_limit(qg_binder *b, const SelectStmt *select)
{
    if (has_ties(select))
        bind_count(b, " FETCH FIRST (", select->limitCount, ") ROWS WITH TIES");
    else if (!b->level->parent && has_plain_limit(select) && !is_within_bound(b, select))
        emit_bound(b);
    else if (select->limitCount)
        bind_count(b, " LIMIT ", select->limitCount, "");
    if (select->limitOffset)
        bind_count(b, " OFFSET ", select->limitOffset, "");
}

static void refuse_limit(qg_binder *b, const SelectStmt *select)
{
    int max_rows = b->policy->max_rows;
    const char *hint =
        qg_arena_printf(&b->arena, "End the query with LIMIT %d, or a smaller number.", max_rows);
    if (is_unlimited(select->limitCount))
        qg_refuse(b, -1, "missing_limit", hint, "the query has no LIMIT");
    else
        qg_refuse(b, exprLocation(select->limitCount), "limit_too_large", hint,
                  "the LIMIT could allow more than max_rows, which is %d", max_rows);
}

void qg_bind_bounded(qg_binder *b, const Node *statement)
{
    const SelectStmt *select = (const SelectStmt *)statement;
    bool needs_outer_limit = IsA(statement, SelectStmt) && !has_plain_limit(select);
    qg_emit(b, needs_outer_limit ? "SELECT * FROM (" : "");
    qg_bind_select(b, statement, NULL);
    if (needs_outer_limit) {
        qg_emit(b, ") qg_all");
        emit_bound(b);
    }
    if (!b->failed && b->policy->refuses_missing_limit && !is_within_bound(b, select))
        refuse_limit(b, select);
}
