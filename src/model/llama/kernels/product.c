/*
 * Q4_K and Q6_K weights times any number of tokens. Each block of weights is unpacked once for all of them,
 * so a second token costs far less than the first.
 */
#include <glib.h>

#include "model/llama/kernels/blocks.h"
#include "model/llama/kernels/nodes.h"
#include "model/llama/kernels/sets.h"

enum {
    /* The inputs and totals of so many rows and tokens stay in the first-level cache. */
    TILE_ROWS = 8,
    TILE_TOKENS = 32,
    CACHE_LINE = 64,
};

#define SPECIALISED static inline __attribute__((always_inline))

/* A thread's rows of weights, and the tokens that they are being multiplied by. */
typedef struct task {
    const struct ggml_tensor *node;
    int64_t first_row, end_row;
    int64_t first_token, token_count;
    int64_t block_count; /* in a row */
    qg_inputs *inputs;   /* block by block, and within each, token by token */
} task;

/* A row's dot product is the sum of its eight lanes. */
typedef union total {
    qg_floats all;
    __m256 of_row[QG_ROWS];
} total;

/* It leaves out the inputs' unit. */
SPECIALISED qg_floats multiply_block(const qg_weights *weights, const qg_inputs *inputs)
{
    qg_integers sum = {0};
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        qg_integers products[2];
        for (int i = 0; i < 2; i++)
            products[i] = QG_VECTOR(maddubs_epi16)(weights->values[2 * pair + i],
                                                   qg_repeat(inputs->values[2 * pair + i]));
        /* Four products of at most 63 * 127 fit 16 bits. */
        qg_integers both = QG_VECTOR(add_epi16)(products[0], products[1]);
        sum = QG_VECTOR(add_epi32)(sum, QG_VECTOR(madd_epi16)(both, weights->scales[pair]));
    }
    qg_floats offset =
        QG_VECTOR(cvtepi32_ps)(QG_VECTOR(madd_epi16)(weights->offsets, qg_repeat(inputs->sums)));
    return QG_VECTOR(fmsub_ps)(QG_VECTOR(cvtepi32_ps)(sum), weights->unit, offset * weights->offset_unit);
}

SPECIALISED void add_block(total *totals, const qg_weights *weights, const qg_inputs *inputs,
                           int64_t token_count)
{
    for (int64_t token = 0; token < token_count; token++)
        totals[token].all = QG_VECTOR(fmadd_ps)(multiply_block(weights, &inputs[token]),
                                                QG_VECTOR(set1_ps)(inputs[token].unit), totals[token].all);
}

static float sum_lanes(__m256 lanes)
{
    __m128 half = _mm256_castps256_ps128(lanes) + _mm256_extractf128_ps(lanes, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

typedef void unpacker(qg_weights *out, const void *stored, size_t apart);

SPECIALISED void multiply_tile(const task *t, int64_t first_row, int64_t token_count, unpacker *unpack,
                               size_t block_size)
{
    const struct ggml_tensor *matrix = t->node->src[QG_SRC_WEIGHTS];
    size_t row_size = matrix->nb[1];
    int64_t row_count = MIN(TILE_ROWS, t->end_row - first_row);
    const char *stored = (const char *)matrix->data + first_row * row_size;
    /* Each tile fetches the next, in the order of memory. */
    const char *ahead = stored + row_count * row_size;
    total totals[TILE_ROWS / QG_ROWS][TILE_TOKENS];
    for (int64_t row = 0; row < row_count; row += QG_ROWS)
        for (int64_t token = 0; token < token_count; token++)
            totals[row / QG_ROWS][token].all = QG_VECTOR(setzero_ps)();

    const qg_inputs *inputs = t->inputs;
    for (int64_t block = 0; block < t->block_count; block++, inputs += token_count) {
        for (int64_t row = 0; row < row_count; row += QG_ROWS, ahead += QG_ROWS * block_size) {
            for (size_t line = 0; line < QG_ROWS * block_size; line += CACHE_LINE)
                _mm_prefetch(ahead + line, _MM_HINT_T1);
            size_t apart = row + 1 < row_count ? row_size : 0; /* an odd last row is read twice */
            qg_weights weights;
            unpack(&weights, stored + row * row_size + block * block_size, apart);
            add_block(totals[row / QG_ROWS], &weights, inputs, token_count);
        }
    }

    float *out = (float *)t->node->data + t->first_token * t->node->ne[0] + first_row;
    for (int64_t token = 0; token < token_count; token++, out += t->node->ne[0])
        for (int64_t row = 0; row < row_count; row++)
            out[row] = sum_lanes(totals[row / QG_ROWS][token].of_row[row % QG_ROWS]);
}

SPECIALISED void multiply_rows(const task *t, unpacker *unpack, size_t block_size)
{
    for (int64_t row = t->first_row; row < t->end_row; row += TILE_ROWS)
        if (t->token_count == 1) /* the commonest step gets code without the loop over tokens */
            multiply_tile(t, row, 1, unpack, block_size);
        else
            multiply_tile(t, row, t->token_count, unpack, block_size);
}

/* Threads cannot wait for each other within a node, so each packs every input for itself. */
static void pack_inputs(const task *t)
{
    const struct ggml_tensor *given = t->node->src[QG_SRC_INPUTS];
    for (int64_t token = 0; token < t->token_count; token++) {
        const float *values = (const float *)given->data + (t->first_token + token) * given->ne[0];
        for (int64_t block = 0; block < t->block_count; block++)
            qg_pack_inputs(&t->inputs[block * t->token_count + token], values + block * QG_BLOCK);
    }
}

void QG_KERNEL(qg_multiply)(struct ggml_tensor *node, int thread, int thread_count, void *unused)
{
    (void)unused;
    int64_t all_tokens = ggml_nrows(node);
    task t = {.node = node,
              .first_row = node->ne[0] * thread / thread_count,
              .end_row = node->ne[0] * (thread + 1) / thread_count,
              .block_count = node->src[QG_SRC_WEIGHTS]->ne[0] / QG_BLOCK};
    t.inputs = g_aligned_alloc(t.block_count * MIN(all_tokens, TILE_TOKENS), sizeof(qg_inputs), CACHE_LINE);
    for (; t.first_token < all_tokens; t.first_token += TILE_TOKENS) {
        t.token_count = MIN(TILE_TOKENS, all_tokens - t.first_token);
        pack_inputs(&t);
        if (node->src[QG_SRC_WEIGHTS]->type == GGML_TYPE_Q4_K)
            multiply_rows(&t, qg_unpack_q4_k, sizeof(qg_q4_k));
        else
            multiply_rows(&t, qg_unpack_q6_k, sizeof(qg_q6_k));
    }
    g_aligned_free(t.inputs);
}
