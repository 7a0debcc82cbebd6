/* The kernels, as compiled for each instruction set. */
#pragma once

#include <ggml.h>

/* Computes one thread's share of the node. */
typedef void qg_kernel(struct ggml_tensor *node, int thread, int thread_count, void *data);

qg_kernel qg_attend_avx2, qg_attend_avx512, qg_multiply_avx2, qg_multiply_avx512;

typedef struct qg_kernel_set {
    const char *name;
    qg_kernel *attend;
    qg_kernel *multiply;
} qg_kernel_set;

/* Those that this processor can run, the fastest first. The list ends with a set that has no name. */
const qg_kernel_set *qg_kernel_sets(void);
