/* A window's definition. */
#include "base/quote.h"
#include "gate/binder.h"

/* `options` holds the START flags; the END ones are each the next bit up. */
static void bind_frame_edge(qg_binder *b, int options, const Node *offset)
{
    if (options & FRAMEOPTION_START_CURRENT_ROW) {
        qg_emit(b, "CURRENT ROW");
        return;
    }
    if (offset)
        qg_bind_operand(b, offset);
    else
        qg_emit(b, "UNBOUNDED");
    bool precedes = options & (FRAMEOPTION_START_UNBOUNDED_PRECEDING | FRAMEOPTION_START_OFFSET_PRECEDING);
    qg_emit(b, precedes ? " PRECEDING" : " FOLLOWING");
}

static void bind_frame(qg_binder *b, const WindowDef *window)
{
    int options = window->frameOptions;
    if (options & FRAMEOPTION_RANGE)
        qg_emit(b, " RANGE ");
    else
        qg_emit(b, options & FRAMEOPTION_ROWS ? " ROWS " : " GROUPS ");
    qg_emit(b, options & FRAMEOPTION_BETWEEN ? "BETWEEN " : "");
    bind_frame_edge(b, options, window->startOffset);
    if (options & FRAMEOPTION_BETWEEN) {
        qg_emit(b, " AND ");
        bind_frame_edge(b, options >> 1, window->endOffset);
    }
    if (options & FRAMEOPTION_EXCLUDE_CURRENT_ROW)
        qg_emit(b, " EXCLUDE CURRENT ROW");
    else if (options & FRAMEOPTION_EXCLUSION)
        qg_emit(b, options & FRAMEOPTION_EXCLUDE_GROUP ? " EXCLUDE GROUP" : " EXCLUDE TIES");
    b->risks++;
}

void qg_bind_window(qg_binder *b, const WindowDef *window)
{
    qg_emit(b, "(");
    if (window->refname) /* quoted, since ROWS or PARTITION would read as a keyword here */
        qg_buf_sql_name(&b->draft.text, window->refname);
    for (int i = 0; i < list_length(window->partitionClause); i++) {
        qg_emit(b, i ? ", " : "PARTITION BY ");
        qg_bind_key(b, list_nth(window->partitionClause, i), NULL);
    }
    qg_bind_sort(b, window->orderClause, NULL);
    if (window->frameOptions & FRAMEOPTION_NONDEFAULT)
        bind_frame(b, window);
    qg_emit(b, ")");
}
