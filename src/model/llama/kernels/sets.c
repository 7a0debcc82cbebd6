#include "model/llama/kernels/sets.h"

const qg_kernel_set *qg_kernel_sets(void)
{
    static const qg_kernel_set sets[] = {
        {"AVX-512", qg_attend_avx512, qg_multiply_avx512}, {"AVX2", qg_attend_avx2, qg_multiply_avx2}, {0}};
    /* Every processor with these two has F16C as well. */
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
        return &sets[2];
    return __builtin_cpu_supports("avx512bw") ? &sets[0] : &sets[1];
}
