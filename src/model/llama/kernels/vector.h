/* The widest vectors that this compilation may use. The kernels are compiled once for each width. */
#pragma once

#include <immintrin.h>
#include <stdbool.h>
#include <stdint.h>

/* Makes 256 bits out of what is stored there. */
typedef __m256i qg_reader(const void *stored);

#ifdef __AVX512BW__

#define QG_KERNEL(name) name##_avx512
#define QG_VECTOR(operation) _mm512_##operation

typedef __m512 qg_floats;
typedef __m512i qg_integers;

/* glibc's expf on each lane. */
qg_floats qg_exponentials(qg_floats powers) __asm__("_ZGVeN16v_expf");

/* These two fill each 256 bits of a vector: with the same, or from places that lie so far apart. */
static inline qg_integers qg_repeat(__m256i part)
{
    return _mm512_broadcast_i64x4(part);
}

static inline qg_integers qg_read_each(qg_reader *read, const void *stored, size_t apart)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(read(stored)), read((const char *)stored + apart), 1);
}

static inline qg_floats qg_widen(const uint16_t *halves)
{
    return _mm512_cvtph_ps(_mm256_loadu_si256((const __m256i *)halves));
}

static inline bool qg_any_above(qg_floats values, float limit)
{
    return _mm512_cmp_ps_mask(values, _mm512_set1_ps(limit), _CMP_GT_OQ);
}

/* Lane i gets the sum of parts[i], and the parts are spoilt. */
static inline qg_floats qg_sum_each(qg_floats parts[16])
{
    __m512i even = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
    __m512i odd = even | _mm512_set1_epi32(1);
    for (int count = 8; count > 0; count /= 2)
        for (int i = 0; i < count; i++)
            parts[i] = _mm512_permutex2var_ps(parts[2 * i], even, parts[2 * i + 1]) +
                       _mm512_permutex2var_ps(parts[2 * i], odd, parts[2 * i + 1]);
    return parts[0];
}

#else

#define QG_KERNEL(name) name##_avx2
#define QG_VECTOR(operation) _mm256_##operation

typedef __m256 qg_floats;
typedef __m256i qg_integers;

qg_floats qg_exponentials(qg_floats powers) __asm__("_ZGVdN8v_expf");

static inline qg_integers qg_repeat(__m256i part)
{
    return part;
}

static inline qg_integers qg_read_each(qg_reader *read, const void *stored, size_t apart)
{
    (void)apart;
    return read(stored);
}

static inline qg_floats qg_widen(const uint16_t *halves)
{
    return _mm256_cvtph_ps(_mm_loadu_si128((const __m128i *)halves));
}

static inline bool qg_any_above(qg_floats values, float limit)
{
    return _mm256_movemask_ps(_mm256_cmp_ps(values, _mm256_set1_ps(limit), _CMP_GT_OQ));
}

static inline qg_floats qg_sum_each(qg_floats parts[8])
{
    __m256 low = _mm256_hadd_ps(_mm256_hadd_ps(parts[0], parts[1]), _mm256_hadd_ps(parts[2], parts[3]));
    __m256 high = _mm256_hadd_ps(_mm256_hadd_ps(parts[4], parts[5]), _mm256_hadd_ps(parts[6], parts[7]));
    return _mm256_permute2f128_ps(low, high, 0x20) + _mm256_permute2f128_ps(low, high, 0x31);
}

#endif
