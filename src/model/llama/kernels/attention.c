/*
 * A query is one head of one token. A span of queries goes through the context a block of cells at a time,
 * and keeps its softmax relative to the best score so far.
 */
#include "model/llama/kernels/attention.h"

#include <glib.h>
#include <immintrin.h>
#include <math.h>
#include <string.h>

/* The node's sources. CELLS, if present, lists the cells that each slice of the tokens reads. */
enum { QUERIES, KEYS, VALUES, MASK, SINKS, CELLS };

enum {
    CELL_BLOCK = 16,
    HEAD_STEP = 64, /* a head's width is a multiple of it */
    WIDEST_HEAD = 256,
    LANES = 8,
    BLOCK_VECTORS = CELL_BLOCK / LANES,
    STEP_VECTORS = HEAD_STEP / LANES,
    HEAD_VECTORS = WIDEST_HEAD / LANES,
    SPAN = 64,
};

/* A score this far below the best adds nothing that a float could hold. */
#define NEGLIGIBLE (-40.0F)

/* glibc's expf on eight floats. */
__m256 exponentials(__m256 powers) __asm__("_ZGVdN8v_expf");

/* The start of `op_params`. A custom node has room for only a pointer, so the scale goes as one. */
typedef union parameters {
    struct {
        float scale;
        float slope; /* ALiBi's */
        float cap;
    };
    void *data;
} parameters;

typedef struct query {
    const ggml_fp16_t *mask;
    float *out;
    int64_t context_head; /* several heads may share one's keys and values */
    const int32_t *cells; /* NULL for all of them, in order */
    float best;
    __m256 total;                  /* of its weights so far */
    __m256 weights[BLOCK_VECTORS]; /* in this block */
    __m256 scaled[HEAD_VECTORS];
    __m256 sum[HEAD_VECTORS];
} query;

/* One head's keys or values in one block, cell after cell. */
typedef struct tile {
    int64_t width; /* of a cell, in vectors */
    __m256 vectors[CELL_BLOCK * HEAD_VECTORS];
} tile;

static __m256 widen(const ggml_fp16_t *halves, int64_t vector)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)halves + vector));
}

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
    for (int64_t cell = 0; cell < CELL_BLOCK; cell++) {
        const ggml_fp16_t *halves = cell_of(context, q, first + cell);
        const ggml_fp16_t *later = halves + width * LANES;
        for (int64_t step = 0; step < width; step += STEP_VECTORS) {
            _mm_prefetch(later + step * LANES, _MM_HINT_T1);
            _mm_prefetch(later + step * LANES + HEAD_STEP / 2, _MM_HINT_T1);
            for (int i = 0; i < STEP_VECTORS; i++)
                out->vectors[cell * width + step + i] = widen(halves, step + i);
        }
    }
}

/* Lane i gets the sum of parts[i]. */
static __m256 sum_each(const __m256 parts[LANES])
{
    __m256 low = _mm256_hadd_ps(_mm256_hadd_ps(parts[0], parts[1]), _mm256_hadd_ps(parts[2], parts[3]));
    __m256 high = _mm256_hadd_ps(_mm256_hadd_ps(parts[4], parts[5]), _mm256_hadd_ps(parts[6], parts[7]));
    return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

static __m256 score_cells(const query *q, const __m256 *keys, int64_t width)
{
    __m256 products[LANES] = {0};
    for (int64_t i = 0; i < width; i++)
        for (int cell = 0; cell < LANES; cell++)
            products[cell] = _mm256_fmadd_ps(q->scaled[i], keys[cell * width + i], products[cell]);
    return sum_each(products);
}

/* Rescales what the query has gathered if `scores` holds a new best. */
static void raise_best(query *q, __m256 scores, int64_t width)
{
    if (!_mm256_movemask_ps(_mm256_cmp_ps(scores, _mm256_set1_ps(q->best), _CMP_GT_OQ)))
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
    __m256 highest = _mm256_set1_ps(-INFINITY);
    for (int i = 0; i < BLOCK_VECTORS; i++) {
        q->weights[i] = score_cells(q, keys->vectors + i * LANES * keys->width, keys->width) +
                        widen(q->mask + first_cell, i);
        highest = _mm256_max_ps(highest, q->weights[i]);
    }
    raise_best(q, highest, keys->width);
}

/* A masked cell must weigh exactly nothing: it may be another caller's. */
static void weigh(query *q)
{
    __m256 least = _mm256_set1_ps(NEGLIGIBLE);
    for (int i = 0; i < BLOCK_VECTORS; i++) {
        __m256 behind = q->weights[i] - q->best;
        q->weights[i] = _mm256_and_ps(exponentials(_mm256_max_ps(behind, least)),
                                      _mm256_cmp_ps(behind, least, _CMP_GT_OQ));
        q->total += q->weights[i];
    }
}

static void gather(query *q, const tile *values)
{
    const float *weights = (const float *)q->weights;
    for (int64_t step = 0; step < values->width; step += STEP_VECTORS) {
        __m256 sum[STEP_VECTORS];
        for (int i = 0; i < STEP_VECTORS; i++)
            sum[i] = q->sum[step + i];
        const __m256 *value = values->vectors + step;
        for (int cell = 0; cell < CELL_BLOCK; cell++, value += values->width)
            for (int i = 0; i < STEP_VECTORS; i++)
                sum[i] = _mm256_fmadd_ps(_mm256_set1_ps(weights[cell]), value[i], sum[i]);
        for (int i = 0; i < STEP_VECTORS; i++)
            q->sum[step + i] = sum[i];
    }
}

static bool sees_block(const query *q, int64_t first_cell)
{
    for (int i = 0; i < BLOCK_VECTORS; i++)
        if (_mm256_movemask_ps(
                _mm256_cmp_ps(widen(q->mask + first_cell, i), _mm256_set1_ps(-INFINITY), _CMP_GT_OQ)))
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
    unpack(&block, node->src[KEYS], first, first_cell);
    for (size_t i = 0; i < count; i++)
        score(readers[i], &block, first_cell);
    for (size_t i = 0; i < count; i++)
        weigh(readers[i]);
    unpack(&block, node->src[VALUES], first, first_cell);
    for (size_t i = 0; i < count; i++)
        gather(readers[i], &block);
    return q;
}

/* Queries are numbered head by head, so that neighbours read the same keys. */
static void start_query(query *q, const struct ggml_tensor *node, int64_t number, float scale)
{
    const struct ggml_tensor *queries = node->src[QUERIES];
    int64_t token = number % queries->ne[1];
    int64_t slice = number / queries->ne[1] % queries->ne[3];
    int64_t head = number / queries->ne[1] / queries->ne[3];
    q->mask = row_of(node->src[MASK], token, 0, slice);
    q->out = row_of(node, head, token, slice);
    q->cells = node->src[CELLS] ? row_of(node->src[CELLS], slice, 0, 0) : NULL;
    q->context_head = head / (queries->ne[2] / node->src[KEYS]->ne[2]);
    q->best = -INFINITY;
    q->total = _mm256_setzero_ps();
    const float *given = row_of(queries, token, head, slice);
    for (int64_t i = 0; i < node->ne[0] / LANES; i++) {
        q->scaled[i] = _mm256_loadu_ps(given + i * LANES) * scale;
        q->sum[i] = _mm256_setzero_ps();
    }
}

static void finish_query(const query *q, int64_t width)
{
    float total = 0;
    for (int i = 0; i < LANES; i++)
        total += q->total[i];
    for (int64_t i = 0; i < width; i++)
        _mm256_storeu_ps(q->out + i * LANES, q->sum[i] * (total > 0 ? 1 / total : 0));
}

static void attend_span(struct ggml_tensor *node, float scale, int64_t first, int64_t count)
{
    query span[SPAN];
    for (int64_t i = 0; i < count; i++)
        start_query(&span[i], node, first + i, scale);
    for (int64_t cell = 0; cell < node->src[MASK]->ne[0]; cell += CELL_BLOCK)
        for (query *q = span; q < span + count;)
            q = attend_to_block(q, span + count, node, cell);
    for (int64_t i = 0; i < count; i++)
        finish_query(&span[i], node->ne[0] / LANES);
}

void qg_attend(struct ggml_tensor *node, int thread, int thread_count, void *data)
{
    float scale = (parameters){.data = data}.scale;
    int64_t all = ggml_nrows(node);
    int64_t end = all * (thread + 1) / thread_count;
    for (int64_t first = all * thread / thread_count; first < end; first += SPAN)
        attend_span(node, scale, first, MIN(SPAN, end - first));
}

static parameters parameters_of(const struct ggml_tensor *node)
{
    parameters given;
    memcpy(&given, node->op_params, sizeof given);
    return given;
}

void *qg_attention_data(const struct ggml_tensor *node)
{
    return parameters_of(node).data;
}

static bool has_rows_of(const struct ggml_tensor *tensor, enum ggml_type type)
{
    return tensor && tensor->type == type && tensor->nb[0] == ggml_type_size(type);
}

static bool has_plain_sources(struct ggml_tensor *const *in)
{
    for (int i = CELLS + 1; i < GGML_MAX_SRC; i++)
        if (in[i])
            return false;
    return has_rows_of(in[QUERIES], GGML_TYPE_F32) && has_rows_of(in[KEYS], GGML_TYPE_F16) &&
           has_rows_of(in[VALUES], GGML_TYPE_F16) && has_rows_of(in[MASK], GGML_TYPE_F16) && !in[SINKS] &&
           (!in[CELLS] || has_rows_of(in[CELLS], GGML_TYPE_I32));
}

bool qg_can_attend(const struct ggml_tensor *node)
{
    if (node->op != GGML_OP_FLASH_ATTN_EXT || !has_plain_sources(node->src))
        return false;
    parameters given = parameters_of(node);
    const int64_t *keys = node->src[KEYS]->ne;
    const int64_t *mask = node->src[MASK]->ne;
    return given.slope == 0 && given.cap == 0 && ggml_are_same_shape(node->src[KEYS], node->src[VALUES]) &&
           keys[0] % HEAD_STEP == 0 && keys[0] <= WIDEST_HEAD && keys[3] == 1 && mask[0] % CELL_BLOCK == 0 &&
           mask[2] == 1 && mask[3] == node->ne[3];
}
