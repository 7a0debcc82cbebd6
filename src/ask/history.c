#include "ask/history.h"

qg_status qg_history_read(qg_history *out, qg_store *store, const qg_view *view, const char *follows,
                          qg_error *err)
{
    if (!follows)
        return QG_OK;
    for (const char *id = follows; id && out->count < QG_MAX_TURNS; out->count++) {
        qg_audit_turn *turn = &out->turns[out->count];
        qg_status status = qg_audit_find_turn(turn, store, view->caller, id, err);
        if (status != QG_OK && status != QG_REFUSED)
            return status;
        /* The caller may since have left the group that a table is open to. */
        if (status == QG_REFUSED || !turn->sql || !qg_view_accepts(view, turn->sql))
            break;
        id = turn->follows;
    }
    if (out->count)
        return QG_OK;
    qg_fail(err, QG_REFUSED, "unknown_follows",
            "follows names no earlier answer that this caller can continue");
    return qg_hint(err, "Ask the whole question again without it.");
}

const char *qg_history_sql(qg_arena *text, const qg_history *history)
{
    const char *all = "";
    for (size_t i = 0; i < history->count; i++)
        all = qg_arena_printf(text, "%s %s", all, history->turns[i].sql);
    return all;
}

void qg_history_clear(qg_history *history)
{
    for (size_t i = 0; i < QG_MAX_TURNS; i++)
        qg_audit_turn_clear(&history->turns[i]);
}
