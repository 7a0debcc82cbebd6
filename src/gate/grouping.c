/*
 * GROUP BY a primary key lets a query use the table's other columns. A subquery has no key, so where a table
 * is printed as one, those columns join the GROUP BY. That changes no group.
 */
#include "gate/binder.h"

typedef struct noted_column {
    qg_ref ref;    /* as the query names it */
    qg_ref origin; /* the same, behind any joins */
    bool is_always;
    struct noted_column *next;
} noted_column;

/* A place where a value that cannot be a key is read after grouping. */
typedef struct keyless_read {
    qg_ref ref;
    size_t output; /* past the last one if it is not in the select list */
    struct keyless_read *next;
} keyless_read;

typedef struct qg_grouping {
    const qg_outputs *outputs;
    noted_column *keys;
    noted_column *results; /* read after grouping, outside any aggregate */
    keyless_read *keyless_reads;
    noted_column *in_written_keys; /* such values that an expression in GROUP BY reads */
    noted_column *in_output_keys;  /* or an output that GROUP BY names */
} qg_grouping;

qg_grouping *qg_new_grouping(qg_binder *b, const qg_outputs *outputs)
{
    qg_grouping *grouping = QG_NEW(&b->arena, qg_grouping, 1);
    grouping->outputs = outputs;
    return grouping;
}

static qg_ref origin_of(qg_ref ref)
{
    while (ref.range->origins && !qg_is_whole_row(ref)) {
        const qg_ref *origins = ref.range->origins[ref.index];
        if (ref.range->is_full_join && origins[1].range) /* it is neither side's column */
            break;
        ref = origins[0];
    }
    return ref;
}

static noted_column *find(qg_binder *b, noted_column *list, qg_ref origin)
{
    for (; list; list = list->next, b->work++)
        if (list->origin.range == origin.range && list->origin.index == origin.index)
            return list;
    return NULL;
}

static noted_column *note(qg_binder *b, noted_column **list, qg_ref ref)
{
    noted_column *noted = find(b, *list, origin_of(ref));
    if (!noted) {
        noted = QG_NEW(&b->arena, noted_column, 1);
        *noted = (noted_column){.ref = ref, .origin = origin_of(ref), .next = *list};
        *list = noted;
    }
    return noted;
}

void qg_note_group_key(qg_binder *b, qg_ref ref, bool is_always)
{
    if (ref.range && ref.range->level == b->level)
        note(b, &b->level->grouping->keys, ref)->is_always |= is_always;
}

void qg_note_output_key(qg_binder *b, size_t output)
{
    qg_grouping *grouping = b->level->grouping;
    for (const keyless_read *each = grouping->keyless_reads; each && qg_spend(b, 1); each = each->next)
        if (each->output == output)
            note(b, &grouping->in_output_keys, each->ref);
}

static bool is_grouped_by_key(qg_binder *b, qg_range *range)
{
    if (range->table->has_heirs && !range->is_only) /* one may repeat a key, whose group would then split */
        return false;
    bool has_key = false;
    for (size_t i = 0; i < range->column_count; i++) {
        if (!range->columns[i].is_key)
            continue;
        const noted_column *key = find(b, range->level->grouping->keys, (qg_ref){range, i});
        if (!key || !key->is_always)
            return false;
        has_key = true;
    }
    return has_key;
}

static bool needs_help(qg_binder *b, qg_ref origin)
{
    qg_range *range = origin.range;
    return range->table && !qg_is_bare_table(b, range) && is_grouped_by_key(b, range) &&
           !find(b, range->level->grouping->keys, origin);
}

/* Whatever may be an array stays out of the aggregate below, which would add a dimension to it. */
static bool can_be_key(qg_ref ref)
{
    if (qg_is_whole_row(ref))
        return false;
    const qg_type *type = ref.range->columns[ref.index].type;
    return !type || !type->is_ungroupable || type->element;
}

/* No aggregate may stand in a key. In a copy of a key, one would keep a grouping set from making it NULL. */
static bool must_stay_plain(qg_binder *b, qg_ref origin)
{
    const qg_grouping *grouping = origin.range->level->grouping;
    return find(b, grouping->in_output_keys, origin) ||
           (b->has_grouping_sets && find(b, grouping->in_written_keys, origin));
}

/* A value with no equality cannot be a key, but it is the same throughout its group, so any one will do. */
static void render_any_value(qg_binder *b, qg_buf *out, const void *data)
{
    const qg_ref *ref = data;
    bool is_needed = needs_help(b, origin_of(*ref)) && !must_stay_plain(b, origin_of(*ref));
    qg_buf_puts(out, is_needed ? "(pg_catalog.array_agg(" : "");
    qg_write_ref(out, *ref);
    qg_buf_puts(out, is_needed ? "))[1]" : "");
}

void qg_emit_grouped(qg_binder *b, qg_ref ref)
{
    qg_grouping *grouping = ref.range->level->grouping;
    if (can_be_key(ref)) {
        note(b, &grouping->results, ref);
        qg_write_ref(&b->draft.text, ref);
        return;
    }
    keyless_read *read = QG_NEW(&b->arena, keyless_read, 1);
    *read = (keyless_read){ref, grouping->outputs->count, grouping->keyless_reads};
    grouping->keyless_reads = read;
    qg_draft_defer(&b->draft, render_any_value, &read->ref);
}

void qg_note_read_in_key(qg_binder *b, qg_ref ref)
{
    if (!can_be_key(ref))
        note(b, &ref.range->level->grouping->in_written_keys, ref);
}

void qg_render_dependent_keys(qg_binder *b, qg_buf *out, const void *grouping)
{
    for (const noted_column *each = ((const qg_grouping *)grouping)->results; each; each = each->next) {
        if (needs_help(b, each->origin)) {
            qg_buf_puts(out, ", ");
            qg_write_ref(out, each->ref);
        }
    }
}
