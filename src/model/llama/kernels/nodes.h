/* The nodes of llama.cpp's graph that the kernels fully understand. */
#pragma once

#include <ggml.h>

/* An attention's sources. QG_SRC_CELLS, if present, lists the cells that each slice of the tokens reads. */
enum { QG_SRC_QUERIES, QG_SRC_KEYS, QG_SRC_VALUES, QG_SRC_MASK, QG_SRC_SINKS, QG_SRC_CELLS };

enum {
    QG_CELL_BLOCK = 16, /* the context's length is a multiple of it */
    QG_HEAD_STEP = 64,  /* and a head's width of this */
    QG_WIDEST_HEAD = 256,
};

/* The start of `op_params`. A custom node has room for only a pointer, so the scale goes as one. */
typedef union qg_attention_parameters {
    struct {
        float scale;
        float slope; /* ALiBi's */
        float cap;
    };
    void *data;
} qg_attention_parameters;

/* Whether the node is plain attention, with no sinks, ALiBi or cap on scores. */
bool qg_can_attend(const struct ggml_tensor *node);
/* What the kernel needs of the node's own parameters. */
void *qg_attention_data(const struct ggml_tensor *node);

/* A product's sources. */
enum { QG_SRC_WEIGHTS, QG_SRC_INPUTS };

static inline bool qg_multiplies_type(enum ggml_type type)
{
    return type == GGML_TYPE_Q4_K || type == GGML_TYPE_Q6_K;
}

bool qg_can_multiply(const struct ggml_tensor *node);
