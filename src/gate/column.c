/* Reading a column: what it entails, what it is worth, and how it is written. */
#include "gate/binder.h"

static void touch_table_column(qg_binder *b, qg_range *range, size_t index)
{
    const qg_column *column = &range->columns[index];
    const qg_table *table = range->table;
    const qg_column *stored = &table->columns[index];
    range->reads_fixed_column |= table->filter || stored == table->tenant_column ||
                                 stored == table->owner_column || stored == table->group_column;
    range->is_used[index] = true;
    range->is_wrapped |= column->mask != NULL;
    b->reads_unseen_sql |= column->mask != NULL;
    if (!column->type) /* a mask may end in a cast to any type */
        b->has_user_types = b->has_row_types = true;
}

void qg_take_whole(qg_binder *b, qg_range *range)
{
    qg_bar_witness(range);
    if (range->search_count) /* whether the server counts them depends on where the CTE is read */
        qg_refuse_unsupported(b, -1,
                              "using a CTE with SEARCH or CYCLE as a whole row, or in an aliased join,");
}

static void touch_whole_row(qg_binder *b, qg_range *range)
{
    /* A bare table's row would hold its hidden columns, and any added since the snapshot. */
    range->is_wrapped |= range->table != NULL;
    qg_take_whole(b, range);
    if (range->table && range->columns != range->table->columns) /* its fields would keep the table's names */
        qg_refuse_unsupported(b, -1, "the whole row of a table that has a list of column aliases");
    for (size_t i = 0; i < range->column_count && qg_spend(b, 1); i++)
        qg_touch(b, (qg_ref){range, i});
}

void qg_touch(qg_binder *b, qg_ref ref)
{
    qg_range *range = ref.range;
    if (qg_is_whole_row(ref)) {
        touch_whole_row(b, range);
    } else if (range->origins) {
        for (size_t side = 0; side < 2 && range->origins[ref.index][side].range && qg_spend(b, 1); side++)
            qg_touch(b, range->origins[ref.index][side]);
    } else if (range->table) {
        touch_table_column(b, range, ref.index);
    }
    if (!qg_is_whole_row(ref)) /* the planner may compute it anew wherever it is read */
        b->risks += range->columns[ref.index].is_computed;
    b->touches = qg_grow(b, b->touches, b->touch_count, &b->touch_capacity, sizeof(qg_range *));
    b->touches[b->touch_count++] = range;
}

size_t qg_end_of_touches(qg_binder *b, size_t first_touch)
{
    return qg_spend(b, b->touch_count - first_touch) ? b->touch_count : first_touch;
}

int qg_outermost_touch(qg_binder *b, size_t first_touch)
{
    int depth = INT_MAX;
    for (size_t i = first_touch, end = qg_end_of_touches(b, i); i < end; i++)
        depth = MIN(depth, b->touches[i]->level->depth);
    return depth;
}

bool qg_touched_open_range(qg_binder *b, size_t first_touch)
{
    for (size_t i = first_touch, end = qg_end_of_touches(b, i); i < end; i++)
        if (b->touches[i]->is_open)
            return true;
    return false;
}

const qg_type *qg_row_type(qg_binder *b, const qg_column *fields, size_t count)
{
    qg_type *row = QG_NEW(&b->arena, qg_type, 1);
    *row = (qg_type){.family = QG_FAMILY_ROW, .is_ungroupable = true, .fields = fields, .field_count = count};
    return row;
}

static qg_value row_value(qg_binder *b, const qg_range *range)
{
    b->has_user_types = true;
    /* A function's row may keep its composite type's field names, whatever its columns are called. */
    return (qg_value){.type =
                          range->is_function ? NULL : qg_row_type(b, range->columns, range->column_count)};
}

const qg_type *qg_stored_type(const qg_type *type, bool is_computed)
{
    const qg_type *item = type && type->element ? type->element : type;
    return item && is_computed && item->family == QG_FAMILY_TEXT ? NULL : type;
}

const qg_type *qg_untraced_type(const qg_type *type)
{
    return type && type->family == QG_FAMILY_ROW && !type->oid ? NULL : type;
}

void qg_note_type(qg_binder *b, const qg_type *type)
{
    if (!type)
        return;
    qg_family family = (type->element ? type->element : type)->family;
    b->has_tsvectors |= family == QG_FAMILY_TSVECTOR;
    if (type->oid < QG_FIRST_USER_OID)
        return;
    b->has_user_types = true;
    b->has_row_types |= family == QG_FAMILY_ROW;
}

qg_value qg_column_value(qg_binder *b, qg_ref ref)
{
    if (qg_is_whole_row(ref))
        return row_value(b, ref.range);
    const qg_column *column = &ref.range->columns[ref.index];
    qg_risk risk = ref.range->level == b->level ? QG_STORED : QG_GIVEN;
    qg_note_type(b, column->type);
    return (qg_value){column->type, column->is_computed ? QG_RISKY : risk, column->collation};
}

void qg_write_column(qg_buf *out, const char *alias, const char *column)
{
    qg_buf_puts(out, alias);
    qg_buf_putc(out, '.');
    qg_buf_puts(out, column);
}

void qg_write_ref(qg_buf *out, qg_ref ref)
{
    /* A hidden column could capture a whole row's bare name, and without the cast the star would expand. */
    qg_write_column(out, ref.range->alias,
                    qg_is_whole_row(ref) ? "*::pg_catalog.record" : ref.range->columns[ref.index].sql);
}

qg_value qg_use(qg_binder *b, qg_ref ref)
{
    if (ref.range->is_scalar)
        ref.index = 0;
    qg_touch(b, ref);
    qg_value value = qg_column_value(b, ref);
    if (ref.range->level->grouping && ref.range->level->clause == QG_IN_KEYS)
        qg_note_read_in_key(b, ref);
    if (!ref.range->level->grouping || ref.range->level->clause != QG_IN_RESULT) {
        qg_write_ref(&b->draft.text, ref);
        return value;
    }
    qg_emit_grouped(b, ref);
    if (ref.range->table) /* its whole row may pass through an aggregate */
        value.type = qg_untraced_type(value.type);
    return value;
}
