#include "model/llama/kernels/product.h"

#include <glib.h>

#include "model/llama/kernels/blocks.h"

enum {
    WEIGHTS = 0, /* the node's sources */
    INPUTS = 1,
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

/* The sum of the lanes is the blocks' dot product, without the inputs' unit. */
SPECIALISED __m256 multiply_block(const qg_weights *weights, const qg_inputs *inputs)
{
    __m256i total = _mm256_setzero_si256();
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        __m256i first = _mm256_maddubs_epi16(weights->values[2 * pair], inputs->values[2 * pair]);
        __m256i second = _mm256_maddubs_epi16(weights->values[2 * pair + 1], inputs->values[2 * pair + 1]);
        /* Four products of at most 63 * 127 fit 16 bits. */
        total = _mm256_add_epi32(total,
                                 _mm256_madd_epi16(_mm256_add_epi16(first, second), weights->scales[pair]));
    }
    __m256 offset = _mm256_cvtepi32_ps(_mm256_madd_epi16(weights->offsets, inputs->sums));
    return _mm256_fmsub_ps(_mm256_cvtepi32_ps(total), weights->unit, offset * weights->offset_unit);
}

static float sum_lanes(__m256 lanes)
{
    __m128 half = _mm256_castps256_ps128(lanes) + _mm256_extractf128_ps(lanes, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

typedef void unpacker(qg_weights *out, const void *stored);

SPECIALISED void multiply_tile(const task *t, int64_t first_row, int64_t token_count, unpacker *unpack,
                               size_t block_size)
{
    const struct ggml_tensor *matrix = t->node->src[WEIGHTS];
    size_t row_size = matrix->nb[1];
    int64_t row_count = MIN(TILE_ROWS, t->end_row - first_row);
    const char *stored = (const char *)matrix->data + first_row * row_size;
    /* Each tile fetches the next, in the order of memory. */
    const char *ahead = stored + row_count * row_size;
    __m256 totals[TILE_ROWS][TILE_TOKENS];
    for (int64_t row = 0; row < row_count; row++)
        for (int64_t token = 0; token < token_count; token++)
            totals[row][token] = _mm256_setzero_ps();

    const qg_inputs *inputs = t->inputs;
    for (int64_t block = 0; block < t->block_count; block++, inputs += token_count) {
        for (int64_t row = 0; row < row_count; row++, ahead += block_size) {
            for (size_t line = 0; line < block_size; line += CACHE_LINE)
                _mm_prefetch(ahead + line, _MM_HINT_T1);
            qg_weights weights;
            unpack(&weights, stored + row * row_size + block * block_size);
            for (int64_t token = 0; token < token_count; token++)
                totals[row][token] = _mm256_fmadd_ps(multiply_block(&weights, &inputs[token]),
                                                     _mm256_set1_ps(inputs[token].unit), totals[row][token]);
        }
    }

    float *out = (float *)t->node->data + t->first_token * t->node->ne[0] + first_row;
    for (int64_t token = 0; token < token_count; token++, out += t->node->ne[0])
        for (int64_t row = 0; row < row_count; row++)
            out[row] = sum_lanes(totals[row][token]);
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
    const struct ggml_tensor *given = t->node->src[INPUTS];
    for (int64_t token = 0; token < t->token_count; token++) {
        const float *values = (const float *)given->data + (t->first_token + token) * given->ne[0];
        for (int64_t block = 0; block < t->block_count; block++)
            qg_pack_inputs(&t->inputs[block * t->token_count + token], values + block * QG_BLOCK);
    }
}

void qg_multiply(struct ggml_tensor *node, int thread, int thread_count, void *unused)
{
    (void)unused;
    int64_t all_tokens = ggml_nrows(node);
    task t = {.node = node,
              .first_row = node->ne[0] * thread / thread_count,
              .end_row = node->ne[0] * (thread + 1) / thread_count,
              .block_count = node->src[WEIGHTS]->ne[0] / QG_BLOCK};
    t.inputs = g_aligned_alloc(t.block_count * MIN(all_tokens, TILE_TOKENS), sizeof(qg_inputs), CACHE_LINE);
    for (; t.first_token < all_tokens; t.first_token += TILE_TOKENS) {
        t.token_count = MIN(TILE_TOKENS, all_tokens - t.first_token);
        pack_inputs(&t);
        if (node->src[WEIGHTS]->type == GGML_TYPE_Q4_K)
            multiply_rows(&t, qg_unpack_q4_k, sizeof(qg_q4_k));
        else
            multiply_rows(&t, qg_unpack_q6_k, sizeof(qg_q6_k));
    }
    g_aligned_free(t.inputs);
}

bool qg_can_multiply(const struct ggml_tensor *node)
{
    if (node->op != GGML_OP_MUL_MAT)
        return false;
    const struct ggml_tensor *matrix = node->src[WEIGHTS];
    const struct ggml_tensor *given = node->src[INPUTS];
    /* Weights that llama.cpp has rearranged carry `extra`. */
    return qg_multiplies_type(matrix->type) && !matrix->extra && ggml_is_matrix(matrix) &&
           given->type == GGML_TYPE_F32 && ggml_is_contiguous(given) && node->type == GGML_TYPE_F32 &&
           ggml_is_contiguous(node);
}
