/*
 * How a guard knows that a range's current row is visible:
 *
 *   bare table                 by the table's predicate
 *   subquery, wrapped table    by its witness, an extra column that holds the predicates inside it
 *   fenced                     no need, since no hidden row gets out
 */
#include "gate/binder.h"

/* True, but the planner cannot fold it away, and so does not try what it guards on its statistics. */
static const char opaque_truth[] = "pg_catalog.now() IS NOT NULL";

static bool is_grouped(const qg_level *level)
{
    return level->grouping || level->has_aggregate;
}

static void put_leaves_at_risk(qg_range *range)
{
    if (range->left) {
        put_leaves_at_risk(range->left);
        put_leaves_at_risk(range->right);
    } else if (range->is_open) {
        qg_put_at_risk(range);
    }
}

void qg_put_at_risk(qg_range *range)
{
    qg_witness *witness = range->witness;
    range->is_at_risk = true;
    if (!witness || witness->is_wanted)
        return;
    witness->is_wanted = true;
    if (witness->level && !is_grouped(witness->level))
        for (qg_range *inner = witness->level->visible; inner; inner = inner->next)
            put_leaves_at_risk(inner);
}

void qg_bar_witness(qg_range *range)
{
    if (range->witness)
        range->witness->is_barred = true;
}

bool qg_holds_nullable_range(const qg_range *range)
{
    const qg_level *inner = range->witness ? range->witness->level : NULL;
    return range->is_nullable || (inner && inner->has_nullable_range);
}

/* A recursive CTE needs no fence, and the star in one would drop its SEARCH and CYCLE columns. */
void qg_fence(qg_binder *b, qg_ref ref)
{
    ref.range->is_fenced |= ref.range->is_open || ref.range->is_subquery;
    for (size_t side = 0; ref.range->origins && side < 2; side++)
        if (ref.range->origins[ref.index][side].range && qg_spend(b, 1))
            qg_fence(b, ref.range->origins[ref.index][side]);
}

void qg_fence_reads(qg_binder *b, size_t first_touch)
{
    for (size_t i = first_touch, end = qg_end_of_touches(b, i); i < end; i++)
        b->touches[i]->is_fenced |= b->touches[i]->is_open;
}

/* A nearest-neighbour index measures hidden rows before their predicate runs. WHERE has guards instead. */
void qg_fence_distance(qg_binder *b, size_t first_touch)
{
    if (b->level->clause != QG_IN_WHERE)
        qg_fence_reads(b, first_touch);
}

/* A key if there is one, since a role with grants on columns alone may not read tableoid. */
static const char *never_null_column(const qg_table *table)
{
    for (size_t i = 0; i < table->column_count && !table->has_heirs; i++)
        if (table->columns[i].is_key)
            return table->columns[i].sql;
    return "tableoid";
}

/* The row of NULLs that an outer join supplies hides nothing, so it passes too. Returns whether it wrote. */
static bool render_visibility(qg_binder *b, qg_buf *out, const qg_range *range, bool follows)
{
    if (!range->is_open || qg_is_fenced(b, range))
        return false;
    qg_buf_puts(out, follows ? " AND " : "");
    if (!qg_is_bare_table(b, range)) {
        qg_write_column(out, range->alias, "qg_visible");
        qg_buf_puts(out, range->is_nullable ? " IS NOT FALSE" : "");
        return true;
    }
    qg_buf_puts(out, range->is_nullable ? "(" : "");
    qg_render_predicate(b, out, range->table, range->alias);
    if (range->is_nullable) {
        qg_buf_puts(out, " OR ");
        qg_write_column(out, range->alias, never_null_column(range->table));
        qg_buf_puts(out, " IS NULL)");
    }
    return true;
}

void qg_render_guard(qg_binder *b, qg_buf *out, qg_range *const *ranges, size_t count)
{
    bool has_written = false;
    for (size_t i = 0; i < count; i++)
        has_written |= render_visibility(b, out, ranges[i], has_written);
    qg_buf_puts(out, has_written ? "" : opaque_truth);
}

static bool render_leaves(qg_binder *b, qg_buf *out, const qg_range *range, bool follows)
{
    if (!range->left)
        return render_visibility(b, out, range, follows) || follows;
    return render_leaves(b, out, range->right, render_leaves(b, out, range->left, follows));
}

static bool is_needed(const qg_witness *witness)
{
    return witness->is_wanted && !witness->is_barred;
}

void qg_render_witness(qg_binder *b, qg_buf *out, const void *witness)
{
    if (!is_needed(witness))
        return;
    const qg_level *level = ((const qg_witness *)witness)->level;
    qg_buf_puts(out, level->has_outputs ? ", (" : "(");
    if (is_grouped(level)) { /* a condition on an aggregate stays after the grouping */
        qg_buf_puts(out, "pg_catalog.count(*) >= 0");
    } else {
        bool has_written = false;
        for (const qg_range *range = level->visible; range; range = range->next)
            has_written = render_leaves(b, out, range, has_written);
        qg_buf_puts(out, has_written ? "" : opaque_truth);
    }
    qg_buf_puts(out, ") IS TRUE AS qg_visible");
}

void qg_render_table_witness(qg_binder *b, qg_buf *out, const qg_range *range, const char *separator)
{
    if (!is_needed(range->witness) || qg_is_fenced(b, range))
        return;
    qg_buf_puts(out, separator);
    qg_buf_putc(out, '(');
    qg_render_predicate(b, out, range->table, range->alias);
    qg_buf_puts(out, ") IS TRUE AS qg_visible");
}
