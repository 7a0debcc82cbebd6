/*
 * Q4_K and Q6_K weights times any number of tokens. Each block of weights is unpacked once for all of them,
 * so a second token costs far less than the first. It needs AVX2, FMA and F16C.
 */
#pragma once

#include <ggml.h>

static inline bool qg_multiplies_type(enum ggml_type type)
{
    return type == GGML_TYPE_Q4_K || type == GGML_TYPE_Q6_K;
}

bool qg_can_multiply(const struct ggml_tensor *node);
/* Computes one thread's share of the node. */
void qg_multiply(struct ggml_tensor *node, int thread, int thread_count, void *unused);
