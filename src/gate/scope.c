/*
 * How a range is printed, from the cheapest form to the safest:
 *
 *   bare     public.t t                                 its predicate stands in WHERE or ON
 *   wrapped  (SELECT ... FROM public.t t WHERE ...) t   the planner flattens it
 *   fenced   (SELECT * FROM ... OFFSET 0) t             the planner pushes nothing into it
 */
#include "gate/binder.h"
#include "gate/template.h"

/*
 * Under grouping sets the planner neither prices nor estimates what a flattened subquery computes, which
 * guards and constants rely on. And before PostgreSQL 18, a column that equals a constant drops out of
 * DISTINCT and ORDER BY, although ROLLUP also gives it NULL.
 */
static bool suffers_from_grouping_sets(const qg_range *range)
{
    return range->is_subquery || (range->is_open && (range->is_wrapped || range->reads_fixed_column));
}

bool qg_is_fenced(const qg_binder *b, const qg_range *range)
{
    if (b->has_grouping_sets && b->open_reads > 0 && suffers_from_grouping_sets(range))
        return true;
    /*
     * A view's predicate may meet its rows only after they have been joined to the rest of the query. A
     * shared one may have no FROM, and dissolve into another table's scan.
     */
    bool is_risky_view = range->table && range->table->is_view && b->risks > 0;
    if ((range->is_fenced || is_risky_view) && b->open_reads > 0)
        return true;
    if (!range->is_open)
        return false;
    if (range->table && b->fences_every_table)
        return true;
    bool has_witness = range->witness && !range->witness->is_barred;
    return range->is_at_risk && (!range->table || range->is_wrapped) && !has_witness;
}

bool qg_is_bare_table(const qg_binder *b, const qg_range *range)
{
    return range->table && !range->is_wrapped && !qg_is_fenced(b, range);
}

static void render_table_name(qg_buf *out, const qg_range *range)
{
    qg_buf_puts(out, range->is_only ? "ONLY " : "");
    qg_buf_puts(out, range->table->sql);
    qg_buf_putc(out, ' ');
    qg_buf_puts(out, range->alias);
}

static void render_table_column(const qg_binder *b, qg_buf *out, const qg_range *range, size_t index)
{
    const qg_column *stored = &range->table->columns[index];
    if (stored->mask)
        qg_render_template(out, qg_gate_templates(b->gate, range->table)->masks[index], range->alias);
    else
        qg_write_column(out, range->alias, stored->sql);
    if (stored->mask || range->columns[index].sql != stored->sql) {
        qg_buf_puts(out, " AS ");
        qg_buf_puts(out, range->columns[index].sql);
    }
}

static void render_wrapped(qg_binder *b, qg_buf *out, const qg_range *range)
{
    const char *separator = " ";
    qg_buf_puts(out, "(SELECT");
    for (size_t i = 0; i < range->column_count; i++) {
        if (range->is_used[i]) {
            qg_buf_puts(out, separator);
            render_table_column(b, out, range, i);
            separator = ", ";
        }
    }
    qg_render_table_witness(b, out, range, separator);
    qg_buf_puts(out, " FROM ");
    render_table_name(out, range);
    if (qg_table_is_scoped(range->table)) {
        qg_buf_puts(out, " WHERE ");
        qg_render_predicate(b, out, range->table, range->alias);
    }
    qg_buf_puts(out, ") ");
    qg_buf_puts(out, range->alias);
}

void qg_render_range(qg_binder *b, qg_buf *out, const void *data)
{
    const qg_range *range = data;
    bool is_fenced = qg_is_fenced(b, range);
    qg_buf_puts(out, range->is_lateral || (range->is_function && is_fenced) ? "LATERAL " : "");
    qg_buf_puts(out, is_fenced ? "(SELECT * FROM " : "");
    if (!range->table)
        qg_render(b, out, range->source);
    else if (range->is_wrapped || is_fenced)
        render_wrapped(b, out, range);
    else
        render_table_name(out, range);
    if (is_fenced) {
        qg_render_own_conjuncts(b, out, range);
        qg_buf_puts(out, " OFFSET 0) ");
        qg_buf_puts(out, range->alias);
    }
}
