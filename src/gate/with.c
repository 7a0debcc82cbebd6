/* Common table expressions. Tables are printed with their schema, so a CTE can never stand in for one. */
#include "base/nearest.h"
#include "gate/binder.h"

typedef struct qg_cte {
    const CommonTableExpr *node;
    qg_level *level;
    struct qg_cte *next;
    enum { UNBOUND, BINDING, BOUND } state;
    qg_passage text;
    qg_outputs outputs;       /* while BINDING, those of the part that does not recurse */
    const qg_column *columns; /* under their final names, once known */
    size_t column_count;
    bool is_recursive;
    bool is_risky;
} qg_cte;

static void add_generated(qg_binder *b, qg_outputs *all, const char *name)
{
    qg_add_output(b, all, qg_new_column(b, name, (qg_value){.risk = QG_STORED}), (qg_ref){0});
}

static void settle_columns(qg_binder *b, qg_cte *cte)
{
    const CommonTableExpr *node = cte->node;
    cte->column_count = cte->outputs.count;
    cte->columns =
        qg_rename_columns(b, cte->outputs.columns, cte->column_count, node->aliascolnames, node->ctename);
    if (!cte->is_recursive)
        return;

    /* Recursion stores its rows, with the types of its first part. */
    qg_outputs all = {0};
    for (size_t i = 0; i < cte->column_count; i++) {
        qg_column stored = cte->columns[i];
        stored.type = qg_stored_type(stored.type, stored.is_computed);
        stored.is_computed = false;
        qg_add_output(b, &all, stored, (qg_ref){0});
    }
    if (node->search_clause)
        add_generated(b, &all, node->search_clause->search_seq_column);
    if (node->cycle_clause) {
        add_generated(b, &all, node->cycle_clause->cycle_mark_column);
        add_generated(b, &all, node->cycle_clause->cycle_path_column);
    }
    cte->columns = all.columns;
    cte->column_count = all.count;
}

static void emit_search(qg_binder *b, const CTESearchClause *search)
{
    qg_emit(b, search->search_breadth_first ? " SEARCH BREADTH FIRST BY " : " SEARCH DEPTH FIRST BY ");
    qg_emit_names(b, search->search_col_list);
    qg_emit(b, " SET ");
    qg_emit(b, qg_spell(b, search->search_seq_column));
}

static void bind_cycle(qg_binder *b, const CTECycleClause *cycle)
{
    if (!IsA(cycle->cycle_mark_value, A_Const) || !IsA(cycle->cycle_mark_default, A_Const))
        qg_refuse_unsupported(b, cycle->location, "a typed CYCLE mark");
    qg_emit(b, " CYCLE ");
    qg_emit_names(b, cycle->cycle_col_list);
    qg_emit(b, " SET ");
    qg_emit(b, qg_spell(b, cycle->cycle_mark_column));
    qg_emit(b, " TO ");
    qg_bind_expression(b, cycle->cycle_mark_value);
    qg_emit(b, " DEFAULT ");
    qg_bind_expression(b, cycle->cycle_mark_default);
    qg_emit(b, " USING ");
    qg_emit(b, qg_spell(b, cycle->cycle_path_column));
}

static void bind_definition(qg_binder *b, qg_cte *cte)
{
    static const char *const openings[] = {[CTEMaterializeDefault] = " AS (",
                                           [CTEMaterializeAlways] = " AS MATERIALIZED (",
                                           [CTEMaterializeNever] = " AS NOT MATERIALIZED ("};
    const CommonTableExpr *node = cte->node;
    qg_buf_puts(&b->draft.text,
                g_str_equal(node->ctename, "recursive") ? "\"recursive\"" : qg_spell(b, node->ctename));
    if (node->aliascolnames) {
        qg_emit(b, "(");
        qg_emit_names(b, node->aliascolnames);
        qg_emit(b, ")");
    }
    qg_emit(b, openings[node->ctematerialized]);
    cte->outputs = qg_bind_select(b, node->ctequery, &cte->outputs);
    qg_emit(b, ")");
    if (node->search_clause)
        emit_search(b, node->search_clause);
    if (node->cycle_clause)
        bind_cycle(b, node->cycle_clause);
}

/* Under RECURSIVE a CTE may read a later one, so this can be called from inside another. */
static void bind_cte(qg_binder *b, qg_cte *cte)
{
    if (cte->state != UNBOUND)
        return;
    qg_level *level = b->level;
    qg_passage before = qg_draft_begin(&b->draft);
    size_t risks = b->risks;
    b->level = cte->level;
    cte->state = BINDING;
    bind_definition(b, cte);
    if (!cte->is_recursive)
        settle_columns(b, cte);
    cte->state = BOUND;
    cte->is_risky = b->risks > risks;
    cte->text = qg_draft_end(&b->draft, before);
    b->level = level;
}

static void declare(qg_binder *b, qg_cte *cte)
{
    cte->next = b->level->ctes;
    b->level->ctes = cte;
}

void qg_bind_with(qg_binder *b, const WithClause *with)
{
    if (!with)
        return;
    int count = list_length(with->ctes);
    qg_cte *ctes = QG_NEW(&b->arena, qg_cte, (size_t)count);
    for (int i = 0; i < count; i++) {
        ctes[i] = (qg_cte){.node = list_nth(with->ctes, i), .level = b->level};
        if (with->recursive)
            declare(b, &ctes[i]);
    }
    qg_emit(b, with->recursive ? "WITH RECURSIVE " : "WITH ");
    for (int i = 0; i < count && !b->failed; i++) {
        bind_cte(b, &ctes[i]);
        if (!with->recursive)
            declare(b, &ctes[i]);
        qg_emit_comma(b, i);
        qg_draft_paste(&b->draft, ctes[i].text);
    }
    qg_emit(b, " ");
}

static qg_cte *find(qg_binder *b, const char *name)
{
    for (const qg_level *level = b->level; level; level = level->enclosing)
        for (qg_cte *cte = level->ctes; cte; cte = cte->next, b->work++)
            if (g_str_equal(cte->node->ctename, name))
                return cte;
    return NULL;
}

static void start_recursion(qg_binder *b, qg_cte *cte, int location)
{
    if (!cte->outputs.columns)
        qg_refuse(b, location, "bad_recursion", "Write it as: first rows UNION ALL recursive step.",
                  "\"%s\" reads itself before it has any rows", cte->node->ctename);
    cte->is_recursive = true;
    settle_columns(b, cte);
}

bool qg_find_cte(qg_binder *b, const RangeVar *name, qg_range *range)
{
    qg_cte *cte = name->schemaname ? NULL : find(b, name->relname);
    if (!cte)
        return false;
    if (cte->state == BINDING && !cte->is_recursive)
        start_recursion(b, cte, name->location);
    bind_cte(b, cte);
    range->columns = cte->columns;
    range->column_count = cte->column_count;
    range->search_count = cte->column_count - MIN(cte->outputs.count, cte->column_count);
    /* A star gives the columns of SEARCH and CYCLE only right beside the WITH. */
    range->star_count = cte->column_count - (cte->level == b->level ? 0 : range->search_count);
    if (!cte->is_recursive)
        qg_read_subquery(range, &cte->outputs);
    b->open_reads += range->is_open;
    b->risks += cte->is_risky;
    return true;
}

void qg_offer_ctes(const qg_binder *b, qg_nearest *nearest)
{
    for (const qg_level *level = b->level; level; level = level->enclosing)
        for (const qg_cte *cte = level->ctes; cte; cte = cte->next)
            qg_nearest_offer(nearest, cte->node->ctename);
}
