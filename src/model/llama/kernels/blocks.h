/*
 * Blocks of 256 weights, and of a token's 256 inputs, in the one layout that product.c multiplies.
 *
 * A block has eight runs of 32 values, and each half of a run has a small integer scale. Runs are paired (0
 * with 2, 1 with 3, 4 with 6, 5 with 7) and interleaved by eight bytes into two vectors, in which the same
 * lane has the same scale. Their products can then be added before they are scaled.
 */
#pragma once

#include <immintrin.h>
#include <stdint.h>

enum { QG_BLOCK = 256, QG_RUNS = 8, QG_PAIRS = 4 };

/* A weight is `unit * scale * value - offset_unit * offset`. */
typedef struct qg_weights {
    __m256i values[QG_RUNS];  /* unsigned bytes, below 64 */
    __m256i scales[QG_PAIRS]; /* 16 bits each, lane for lane with a pair's products */
    __m256i offsets;          /* 16 bits each: the runs' first halves, then their second halves */
    __m256 unit;
    __m256 offset_unit;
} qg_weights;

/* An input is `unit * value`. */
typedef struct qg_inputs {
    __m256i values[QG_RUNS]; /* signed bytes */
    __m256i sums;            /* of each half run, in the order of `offsets` */
    float unit;
} qg_inputs;

static inline __m256i qg_load(const uint8_t *bytes)
{
    return _mm256_loadu_si256((const __m256i *)bytes);
}

static inline void qg_interleave(__m256i out[QG_RUNS], const __m256i runs[QG_RUNS])
{
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        int run = pair + (pair & 2);
        out[2 * pair] = _mm256_unpacklo_epi64(runs[run], runs[run + 2]);
        out[2 * pair + 1] = _mm256_unpackhi_epi64(runs[run], runs[run + 2]);
    }
}

/* `scales` is in the order of `offsets`. */
static inline void qg_spread_scales(qg_weights *out, __m256i scales)
{
    for (int pair = 0; pair < QG_PAIRS; pair++) {
        int64_t first = 0x0100010001000100 + (pair + (pair & 2)) * 0x0202020202020202;
        int64_t second = first + 0x0404040404040404;
        out->scales[pair] = _mm256_shuffle_epi8(scales, _mm256_setr_epi64x(first, second, first, second));
    }
}

/* As in a GGUF file. */
typedef struct qg_q4_k {
    uint16_t units[2];     /* half floats: for scales, and for offsets */
    uint8_t scales[12];    /* eight scales and eight offsets, of six bits each */
    uint8_t values[4][32]; /* an even run in the low four bits, and the next in the high four */
} qg_q4_k;

static inline void qg_unpack_q4_k(qg_weights *out, const void *stored)
{
    const qg_q4_k *block = stored;
    __m256i nibble = _mm256_set1_epi8(0x0f);
    for (int half = 0; half < 2; half++) {
        __m256i first = qg_load(block->values[2 * half]);
        __m256i second = qg_load(block->values[2 * half + 1]);
        __m256i mixed[] = {_mm256_unpacklo_epi64(first, second), _mm256_unpackhi_epi64(first, second)};
        for (int i = 0; i < 2; i++) {
            out->values[4 * half + i] = mixed[i] & nibble;
            out->values[4 * half + 2 + i] = _mm256_srli_epi16(mixed[i], 4) & nibble;
        }
    }

    /* Words 1 and 2 start with four scales and four offsets. The rest are in word 3 and those words' top
     * bits. */
    __m256i words = _mm256_broadcastsi128_si256(_mm_loadu_si128(stored));
    __m256i low = _mm256_srlv_epi32(_mm256_shuffle_epi32(words, _MM_SHUFFLE(3, 2, 3, 1)),
                                    _mm256_setr_epi32(0, 0, 0, 4, 0, 0, 0, 4));
    __m256i high = _mm256_srli_epi32(_mm256_shuffle_epi32(words, _MM_SHUFFLE(2, 0, 1, 0)), 2);
    __m256i bytes =
        (low & _mm256_set1_epi64x(0x0f0f0f0f3f3f3f3f)) | (high & _mm256_set1_epi64x(0x3030303000000000));
    qg_spread_scales(out, _mm256_unpacklo_epi8(bytes, _mm256_setzero_si256()));
    out->offsets = _mm256_unpackhi_epi8(bytes, _mm256_setzero_si256());

    __m256 units = _mm256_cvtph_ps(_mm_shuffle_epi32(_mm256_castsi256_si128(words), 0));
    out->unit = _mm256_moveldup_ps(units);
    out->offset_unit = _mm256_movehdup_ps(units);
}

/* As in a GGUF file. A weight is `unit * scale * (value - 32)`. */
typedef struct qg_q6_k {
    uint8_t low[4][32];  /* four bits each of runs 0 and 2, 1 and 3, 4 and 6, 5 and 7 */
    uint8_t high[2][32]; /* two bits each of four runs */
    int8_t scales[16];
    uint16_t unit;
} qg_q6_k;

static inline void qg_unpack_q6_k(qg_weights *out, const void *stored)
{
    const qg_q6_k *block = stored;
    __m256i runs[QG_RUNS];
    for (int run = 0; run < QG_RUNS; run++) {
        int place = run % 4;
        __m256i low = _mm256_srli_epi16(qg_load(block->low[run / 4 * 2 + place % 2]), place / 2 * 4);
        __m256i high = qg_load(block->high[run / 4]);
        high = place < 3 ? _mm256_slli_epi16(high, 4 - 2 * place) : _mm256_srli_epi16(high, 2);
        runs[run] = (low & _mm256_set1_epi8(0x0f)) | (high & _mm256_set1_epi8(0x30));
    }
    qg_interleave(out->values, runs);

    __m128i by_halves = _mm_setr_epi8(0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15);
    out->offsets =
        _mm256_cvtepi8_epi16(_mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)block->scales), by_halves));
    qg_spread_scales(out, out->offsets);
    out->unit = _mm256_cvtph_ps(_mm_set1_epi16((short)block->unit));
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
    qg_interleave(out->values, runs);
    for (int count = QG_RUNS / 2; count > 0; count /= 2)
        for (int i = 0; i < count; i++)
            sums[i] = _mm256_hadd_epi16(sums[2 * i], sums[2 * i + 1]);
    out->sums = sums[0];
}
