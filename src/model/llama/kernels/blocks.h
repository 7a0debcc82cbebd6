/*
 * Blocks of 256 weights, and of a token's 256 inputs, in the one layout that product.c multiplies.
 *
 * A block has eight runs of 32 values, and each half of a run has a small integer scale. Runs are paired (0
 * with 2, 1 with 3, 4 with 6, 5 with 7) and interleaved by eight bytes into two vectors, in which the same
 * lane has the same scale. Their products can then be added before they are scaled.
 */
#pragma once

#include "model/llama/kernels/vector.h"

enum { QG_BLOCK = 256, QG_RUNS = 8, QG_PAIRS = 4 };

/* A block takes 256 bits of each vector, so a wider one holds the blocks of so many rows of weights. */
enum { QG_ROWS = sizeof(qg_integers) / sizeof(__m256i) };

/* A weight is `unit * scale * value - offset_unit * offset`. */
typedef struct qg_weights {
    qg_integers values[QG_RUNS];  /* unsigned bytes, below 64 */
    qg_integers scales[QG_PAIRS]; /* 16 bits each, lane for lane with a pair's products */
    qg_integers offsets;          /* 16 bits each: the runs' first halves, then their second halves */
    qg_floats unit;
    qg_floats offset_unit;
} qg_weights;

/* An input is `unit * value`. */
typedef struct qg_inputs {
    __m256i values[QG_RUNS]; /* signed bytes */
    __m256i sums;            /* of each half run, in the order of `offsets` */
    float unit;
} qg_inputs;

static inline __m256i qg_read_bytes(const void *stored)
{
    return _mm256_loadu_si256(stored);
}

static inline qg_integers qg_repeat_words(int64_t first, int64_t second)
{
    return qg_repeat(_mm256_setr_epi64x(first, second, first, second));
}

static inline int qg_first_run(int pair)
{
    return pair + (pair & 2);
}

/* `scales` is in the order of `offsets`. */
static inline void qg_spread_scales(qg_weights *out, qg_integers scales)
{
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        int64_t first = 0x0100010001000100 + qg_first_run(pair) * 0x0202020202020202;
        out->scales[pair] =
            QG_VECTOR(shuffle_epi8)(scales, qg_repeat_words(first, first + 0x0404040404040404));
    }
}

/* As in a GGUF file. */
typedef struct qg_q4_k {
    uint16_t units[2];     /* half floats: for scales, and for offsets */
    uint8_t scales[12];    /* eight scales and eight offsets, of six bits each */
    uint8_t values[4][32]; /* an even run in the low four bits, and the next in the high four */
} qg_q4_k;

static inline __m256i qg_read_q4_k_head(const void *block)
{
    return _mm256_broadcastsi128_si256(_mm_loadu_si128(block));
}

static inline __m256i qg_read_q4_k_units(const void *block)
{
    return (__m256i)_mm256_cvtph_ps(_mm_shuffle_epi32(_mm_loadu_si128(block), 0));
}

static inline void qg_unpack_q4_k(qg_weights *out, const void *stored, size_t apart)
{
    const qg_q4_k *block = stored;
    qg_integers nibble = QG_VECTOR(set1_epi8)(0x0f);
    for (int half = 0; half < 2; half++) {
        qg_integers first = qg_read_each(qg_read_bytes, block->values[2 * half], apart);
        qg_integers second = qg_read_each(qg_read_bytes, block->values[2 * half + 1], apart);
        qg_integers mixed[] = {QG_VECTOR(unpacklo_epi64)(first, second),
                               QG_VECTOR(unpackhi_epi64)(first, second)};
        for (int i = 0; i < 2; i++) {
            out->values[4 * half + i] = mixed[i] & nibble;
            out->values[4 * half + 2 + i] = QG_VECTOR(srli_epi16)(mixed[i], 4) & nibble;
        }
    }

    /* Words 1 and 2 start with four scales and four offsets. The rest are in word 3 and those words' top
     * bits. */
    qg_integers words = qg_read_each(qg_read_q4_k_head, block, apart);
    qg_integers low = QG_VECTOR(srlv_epi32)(QG_VECTOR(shuffle_epi32)(words, _MM_SHUFFLE(3, 2, 3, 1)),
                                            qg_repeat(_mm256_setr_epi32(0, 0, 0, 4, 0, 0, 0, 4)));
    qg_integers high = QG_VECTOR(srli_epi32)(QG_VECTOR(shuffle_epi32)(words, _MM_SHUFFLE(2, 0, 1, 0)), 2);
    qg_integers bytes = (low & 0x0f0f0f0f3f3f3f3f) | (high & 0x3030303000000000);
    qg_spread_scales(out, QG_VECTOR(unpacklo_epi8)(bytes, (qg_integers){0}));
    out->offsets = QG_VECTOR(unpackhi_epi8)(bytes, (qg_integers){0});

    qg_floats units = (qg_floats)qg_read_each(qg_read_q4_k_units, block, apart);
    out->unit = QG_VECTOR(moveldup_ps)(units);
    out->offset_unit = QG_VECTOR(movehdup_ps)(units);
}

/* As in a GGUF file. A weight is `unit * scale * (value - 32)`. */
typedef struct qg_q6_k {
    uint8_t low[4][32];  /* four bits each of runs 0 and 2, 1 and 3, 4 and 6, 5 and 7 */
    uint8_t high[2][32]; /* two bits each of four runs */
    int8_t scales[16];
    uint16_t unit;
} qg_q6_k;

static inline __m256i qg_read_q6_k_scales(const void *scales)
{
    __m128i by_halves = _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
    return _mm256_cvtepi8_epi16(_mm_shuffle_epi8(_mm_loadu_si128(scales), by_halves));
}

static inline __m256i qg_read_q6_k_unit(const void *unit)
{
    return (__m256i)_mm256_cvtph_ps(_mm_set1_epi16(*(const int16_t *)unit));
}

static inline qg_integers qg_unpack_q6_k_run(const qg_q6_k *block, size_t apart, int run)
{
    int place = run % 4;
    qg_integers low = qg_read_each(qg_read_bytes, block->low[run / 4 * 2 + place % 2], apart);
    qg_integers high = qg_read_each(qg_read_bytes, block->high[run / 4], apart);
    low = QG_VECTOR(srli_epi16)(low, place / 2 * 4);
    high = place < 3 ? QG_VECTOR(slli_epi16)(high, 4 - 2 * place) : QG_VECTOR(srli_epi16)(high, 2);
    return (low & QG_VECTOR(set1_epi8)(0x0f)) | (high & QG_VECTOR(set1_epi8)(0x30));
}

static inline void qg_unpack_q6_k(qg_weights *out, const void *stored, size_t apart)
{
    const qg_q6_k *block = stored;
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        qg_integers first = qg_unpack_q6_k_run(block, apart, qg_first_run(pair));
        qg_integers second = qg_unpack_q6_k_run(block, apart, qg_first_run(pair) + 2);
        out->values[2 * pair] = QG_VECTOR(unpacklo_epi64)(first, second);
        out->values[2 * pair + 1] = QG_VECTOR(unpackhi_epi64)(first, second);
    }
    out->offsets = qg_read_each(qg_read_q6_k_scales, block->scales, apart);
    qg_spread_scales(out, out->offsets);
    out->unit = (qg_floats)qg_read_each(qg_read_q6_k_unit, &block->unit, apart);
    out->offset_unit = out->unit * 32;
}

/* Rounds to the same eight bits as llama.cpp does. */
static inline void qg_pack_inputs(qg_inputs *out, const float given[QG_BLOCK])
{
    __m256 highest = _mm256_setzero_ps();
    for (int i = 0; i < QG_BLOCK; i += 8)
        highest = _mm256_max_ps(highest, _mm256_andnot_ps(_mm256_set1_ps(-0.0F), _mm256_loadu_ps(given + i)));
    float largest = 0;
    for (int i = 0; i < 8; i++)
        largest = highest[i] > largest ? highest[i] : largest;
    float factor = largest > 0 ? INT8_MAX / largest : 0;
    out->unit = largest / INT8_MAX;

    __m256i runs[QG_RUNS];
    __m256i sums[QG_RUNS];
    for (int run = 0; run < QG_RUNS; run++) {
        __m256i whole[4];
        for (int i = 0; i < 4; i++)
            whole[i] = _mm256_cvtps_epi32(_mm256_loadu_ps(given + 32 * run + 8 * i) * factor);
        __m256i bytes = _mm256_packs_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                           _mm256_packs_epi32(whole[2], whole[3]));
        runs[run] = _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
        sums[run] = _mm256_maddubs_epi16(_mm256_set1_epi8(1), runs[run]);
    }
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        const __m256i *first = &runs[qg_first_run(pair)];
        out->values[2 * pair] = _mm256_unpacklo_epi64(first[0], first[2]);
        out->values[2 * pair + 1] = _mm256_unpackhi_epi64(first[0], first[2]);
    }
    for (int count = QG_RUNS / 2; count > 0; count /= 2)
        for (int i = 0; i < count; i++)
            sums[i] = _mm256_hadd_epi16(sums[2 * i], sums[2 * i + 1]);
    out->sums = sums[0];
}
