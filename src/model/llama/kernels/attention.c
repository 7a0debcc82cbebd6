/*
 * Attention for a few new tokens over a long prefix. llama.cpp reads the context again for each head and
 * token, and this reads it once, in order.
 *
 * A query is one head of one token. A span of queries goes through the context a block of cells at a time,
 * and keeps its softmax relative to the best score so far.
 */
#include <glib.h>
#include <math.h>

#include "model/llama/kernels/nodes.h"
#include "model/llama/kernels/sets.h"
#include "model/llama/kernels/vector.h"

enum {
    LANES = sizeof(qg_floats) / sizeof(float),
    BLOCK_VECTORS = QG_CELL_BLOCK / LANES,
    STEP_VECTORS = QG_HEAD_STEP / LANES,
    HEAD_VECTORS = QG_WIDEST_HEAD / LANES,
    SPAN = 64,
};

/* A score this far below the best adds nothing that a float could hold. */
#define NEGLIGIBLE (-40.0F)

typedef struct query {
    const ggml_fp16_t *mask;
    float *out;
    int64_t context_head; /* several heads may share one's keys and values */
    const int32_t *cells; /* NULL for all of them, in order */
    float best;
    qg_floats total;                  /* of its weights so far */
    qg_floats weights[BLOCK_VECTORS]; /* in this block */
    qg_floats scaled[HEAD_VECTORS];
    qg_floats sum[HEAD_VECTORS];
} query;

/* One head's keys or values in one block, cell after cell. */
typedef struct tile {
    int64_t width; /* of a cell, in vectors */
    qg_floats vectors[QG_CELL_BLOCK * HEAD_VECTORS];
} tile;

static void *row_of(const struct ggml_tensor *tensor, int64_t row, int64_t plane, int64_t slice)
{
    return (char *)tensor->data + row * tensor->nb[1] + plane * tensor->nb[2] + slice * tensor->nb[3];
}

/* A list is padded with -1, which the mask hides. */
static const ggml_fp16_t *cell_of(const struct ggml_tensor *context, const query *q, int64_t place)
{
    return row_of(context, q->cells ? MAX(q->cells[place], 0) : place, q->context_head, 0);
}

/* It fetches the next head, since cells lie too far apart for the processor to foresee. */
static void unpack(tile *out, const struct ggml_tensor *context, const query *q, int64_t first)
{
    int64_t width = out->width;
    for (int64_t cell = 0; cell < QG_CELL_BLOCK; cell++) {
        const ggml_fp16_t *halves = cell_of(context, q, first + cell);
        const ggml_fp16_t *later = halves + width * LANES;
        for (int64_t step = 0; step < width; step += STEP_VECTORS) {
            _mm_prefetch(later + step * LANES, _MM_HINT_T1);
            _mm_prefetch(later + step * LANES + QG_HEAD_STEP / 2, _MM_HINT_T1);
            for (int i = 0; i < STEP_VECTORS; i++)
                out->vectors[cell * width + step + i] = qg_widen(halves + (step + i) * LANES);
        }
    }
}

static qg_floats score_cells(const query *q, const qg_floats *keys, int64_t width)
{
    qg_floats products[LANES] = {0};
    for (int64_t i = 0; i < width; i++)
        for (int cell = 0; cell < LANES; cell++)
            products[cell] = QG_VECTOR(fmadd_ps)(q->scaled[i], keys[cell * width + i], products[cell]);
    return qg_sum_each(products);
}

/* Rescales what the query has gathered if `scores` holds a new best. */
static void raise_best(query *q, qg_floats scores, int64_t width)
{
    if (!qg_any_above(scores, q->best))
        return;
    float best = q->best;
    for (int i = 0; i < LANES; i++)
        best = MAX(best, scores[i]);
    float factor = expf(q->best - best);
    q->best = best;
    q->total *= factor;
    for (int64_t i = 0; i < width; i++)
        q->sum[i] *= factor;
}

static void score(query *q, const tile *keys, int64_t first_cell)
{
    qg_floats highest = QG_VECTOR(set1_ps)(-INFINITY);
    for (int i = 0; i < BLOCK_VECTORS; i++) {
        q->weights[i] = score_cells(q, keys->vectors + i * LANES * keys->width, keys->width) +
                        qg_widen(q->mask + first_cell + i * LANES);
        highest = QG_VECTOR(max_ps)(highest, q->weights[i]);
    }
    raise_best(q, highest, keys->width);
}

/* A masked cell must weigh exactly nothing: it may be another caller's. */
static void weigh(query *q)
{
    qg_floats least = QG_VECTOR(set1_ps)(NEGLIGIBLE);
    for (int i = 0; i < BLOCK_VECTORS; i++) {
        qg_floats behind = q->weights[i] - q->best;
        qg_floats weights = qg_exponentials(QG_VECTOR(max_ps)(behind, least));
        q->weights[i] = (qg_floats)((qg_integers)weights & (qg_integers)(behind > least));
        q->total += q->weights[i];
    }
}

static void gather(query *q, const tile *values)
{
    const float *weights = (const float *)q->weights;
    for (int64_t step = 0; step < values->width; step += STEP_VECTORS) {
        qg_floats sum[STEP_VECTORS];
        for (int i = 0; i < STEP_VECTORS; i++)
            sum[i] = q->sum[step + i];
        const qg_floats *value = values->vectors + step;
        for (int cell = 0; cell < QG_CELL_BLOCK; cell++, value += values->width)
            for (int i = 0; i < STEP_VECTORS; i++)
                sum[i] = QG_VECTOR(fmadd_ps)(QG_VECTOR(set1_ps)(weights[cell]), value[i], sum[i]);
        for (int i = 0; i < STEP_VECTORS; i++)
            q->sum[step + i] = sum[i];
    }
}

static bool sees_block(const query *q, int64_t first_cell)
{
    for (int i = 0; i < BLOCK_VECTORS; i++)
        if (qg_any_above(qg_widen(q->mask + first_cell + i * LANES), -INFINITY))
            return true;
    return false;
}

/* Takes the queries that read the same cells as the first through a block, and returns the next query. */
static query *attend_to_block(query *first, const query *end, const struct ggml_tensor *node,
                              int64_t first_cell)
{
    query *readers[SPAN];
    size_t count = 0;
    query *q = first;
    for (; q < end && q->context_head == first->context_head && q->cells == first->cells; q++)
        if (sees_block(q, first_cell))
            readers[count++] = q;
    if (count == 0)
        return q;

    tile block;
    block.width = node->ne[0] / LANES;
    unpack(&block, node->src[QG_SRC_KEYS], first, first_cell);
    for (size_t i = 0; i < count; i++)
        score(readers[i], &block, first_cell);
    for (size_t i = 0; i < count; i++)
        weigh(readers[i]);
    unpack(&block, node->src[QG_SRC_VALUES], first, first_cell);
    for (size_t i = 0; i < count; i++)
        gather(readers[i], &block);
    return q;
}

/* Queries are numbered head by head, so that neighbours read the same keys. */
static void start_query(query *q, const struct ggml_tensor *node, int64_t number, float scale)
{
    const struct ggml_tensor *queries = node->src[QG_SRC_QUERIES];
    int64_t token = number % queries->ne[1];
    int64_t slice = number / queries->ne[1] % queries->ne[3];
    int64_t head = number / queries->ne[1] / queries->ne[3];
    q->mask = row_of(node->src[QG_SRC_MASK], token, 0, slice);
    q->out = row_of(node, head, token, slice);
    q->cells = node->src[QG_SRC_CELLS] ? row_of(node->src[QG_SRC_CELLS], slice, 0, 0) : NULL;
    q->context_head = head / (queries->ne[2] / node->src[QG_SRC_KEYS]->ne[2]);
    q->best = -INFINITY;
    q->total = QG_VECTOR(setzero_ps)();
    const float *given = row_of(queries, token, head, slice);
    for (int64_t i = 0; i < node->ne[0] / LANES; i++) {
        q->scaled[i] = QG_VECTOR(loadu_ps)(given + i * LANES) * scale;
        q->sum[i] = QG_VECTOR(setzero_ps)();
    }
}

static void finish_query(const query *q, int64_t width)
{
    float total = 0;
    for (int i = 0; i < LANES; i++)
        total += q->total[i];
    for (int64_t i = 0; i < width; i++)
        QG_VECTOR(storeu_ps)(q->out + i * LANES, q->sum[i] * (total > 0 ? 1 / total : 0));
}

static void attend_span(struct ggml_tensor *node, float scale, int64_t first, int64_t count)
{
    query span[SPAN];
    for (int64_t i = 0; i < count; i++)
        start_query(&span[i], node, first + i, scale);
    for (int64_t cell = 0; cell < node->src[QG_SRC_MASK]->ne[0]; cell += QG_CELL_BLOCK)
        for (query *q = span; q < span + count;)
            q = attend_to_block(q, span + count, node, cell);
    for (int64_t i = 0; i < count; i++)
        finish_query(&span[i], node->ne[0] / LANES);
}

void QG_KERNEL(qg_attend)(struct ggml_tensor *node, int thread, int thread_count, void *data)
{
    float scale = (qg_attention_parameters){.data = data}.scale;
    int64_t all = ggml_nrows(node);
    int64_t end = all * (thread + 1) / thread_count;
    for (int64_t first = all * thread / thread_count; first < end; first += SPAN)
        attend_span(node, scale, first, MIN(SPAN, end - first));
}
