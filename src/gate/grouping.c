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

/* A place where a value that cannot be a key is read after grouping, or where one is cast to its own type. */
typedef struct output_read {
    qg_ref ref;
    size_t output; /* past the last one if it is not in the select list */
    struct output_read *next;
} output_read;

typedef struct qg_grouping {
    const qg_outputs *outputs;
    noted_column *keys;
    noted_column *possible_keys; /* tables' columns that the server might find a key to be */
    noted_column *results;       /* read after grouping, outside any aggregate */
    output_read *output_reads;
    noted_column *in_written_keys; /* such values that an expression in GROUP BY reads */
    noted_column *in_output_keys;  /* or an output that GROUP BY names */
} qg_grouping;

qg_grouping *qg_new_grouping(qg_binder *b, const qg_outputs *outputs)
{
    qg_grouping *grouping = QG_NEW(&b->arena, qg_grouping, 1);
    grouping->outputs = outputs;
    return grouping;
}

static bool is_from_join(qg_ref ref)
{
    return ref.range->origins && !qg_is_whole_row(ref);
}

static qg_ref origin_of(qg_ref ref)
{
    while (is_from_join(ref)) {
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

/* A merged column may be either side's, depending on their types and lengths. */
static void note_possible_key(qg_binder *b, qg_ref ref, bool is_always)
{
    if (!ref.range || !qg_spend(b, 1))
        return;
    note(b, &ref.range->level->grouping->possible_keys, ref)->is_always |= is_always;
    for (size_t side = 0; is_from_join(ref) && side < 2; side++)
        note_possible_key(b, ref.range->origins[ref.index][side], is_always);
}

void qg_note_group_key(qg_binder *b, qg_ref ref, bool is_always)
{
    if (!ref.range || ref.range->level != b->level)
        return;
    note(b, &b->level->grouping->keys, ref)->is_always |= is_always;
    note_possible_key(b, ref, is_always);
}

void qg_note_output_key(qg_binder *b, size_t output)
{
    qg_grouping *grouping = b->level->grouping;
    for (const output_read *each = grouping->output_reads; each && qg_spend(b, 1); each = each->next) {
        if (each->output == output) {
            note(b, &grouping->in_output_keys, each->ref);
            note_possible_key(b, each->ref, false);
        }
    }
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

static const qg_ref *note_read_in_output(qg_binder *b, qg_ref ref)
{
    qg_grouping *grouping = ref.range->level->grouping;
    output_read *read = QG_NEW(&b->arena, output_read, 1);
    *read = (output_read){ref, grouping->outputs->count, grouping->output_reads};
    grouping->output_reads = read;
    return &read->ref;
}

void qg_emit_grouped(qg_binder *b, qg_ref ref)
{
    if (can_be_key(ref)) {
        note(b, &ref.range->level->grouping->results, ref);
        qg_write_ref(&b->draft.text, ref);
    } else {
        qg_draft_defer(&b->draft, render_any_value, note_read_in_output(b, ref));
    }
}

static bool may_have_type(qg_ref ref, const qg_type *item, bool is_array)
{
    const qg_type *type = ref.range->columns[ref.index].type;
    if (!type || !type->oid)
        return true;
    return is_array ? type->element && type->element->oid == item->oid : type->oid == item->oid;
}

void qg_note_cast_column(qg_binder *b, qg_ref ref, const qg_type *item, bool is_array)
{
    const qg_level *level = ref.range->level;
    if (!level->grouping || qg_is_whole_row(ref) || !may_have_type(ref, item, is_array))
        return;
    if (level->clause == QG_IN_KEYS)
        note_possible_key(b, ref, false);
    else if (level->clause == QG_IN_RESULT)
        note_read_in_output(b, ref);
}

void qg_note_read_in_key(qg_binder *b, qg_ref ref)
{
    if (!can_be_key(ref))
        note(b, &ref.range->level->grouping->in_written_keys, ref);
}

/* If so, adding it to every set would keep one from making it NULL. A key that reads the row may be a field.
 */
static bool may_be_key_of_some_sets(qg_binder *b, qg_ref ref)
{
    if (!ref.range || !qg_spend(b, 1))
        return false;
    if (is_from_join(ref))
        return may_be_key_of_some_sets(b, ref.range->origins[ref.index][0]) ||
               may_be_key_of_some_sets(b, ref.range->origins[ref.index][1]);
    const noted_column *key = find(b, ref.range->level->grouping->possible_keys, ref);
    return (key && !key->is_always) || must_stay_plain(b, (qg_ref){ref.range, ref.range->column_count});
}

void qg_render_dependent_keys(qg_binder *b, qg_buf *out, const void *grouping)
{
    for (const noted_column *each = ((const qg_grouping *)grouping)->results; each; each = each->next) {
        if (needs_help(b, each->origin) && !(b->has_grouping_sets && may_be_key_of_some_sets(b, each->ref))) {
            qg_buf_puts(out, ", ");
            qg_write_ref(out, each->ref);
        }
    }
}
