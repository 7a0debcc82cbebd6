/*
 * Attention for a few new tokens over a long prefix. llama.cpp reads the context again for each head and
 * token, and this reads it once, in order. It needs AVX2, FMA and F16C.
 */
#pragma once

#include <ggml.h>

/* Whether the node is plain attention, with no sinks, ALiBi or cap on scores. */
bool qg_can_attend(const struct ggml_tensor *node);
/* What qg_attend needs of the node's own parameters. */
void *qg_attention_data(const struct ggml_tensor *node);
/* Computes one thread's share of the node. */
void qg_attend(struct ggml_tensor *node, int thread, int thread_count, void *data);
