#include "model/llama/kernels/nodes.h"

#include <string.h>

static qg_attention_parameters parameters_of(const struct ggml_tensor *node)
{
    qg_attention_parameters given;
    memcpy(&given, node->op_params, sizeof given);
    return given;
}

void *qg_attention_data(const struct ggml_tensor *node)
{
    return parameters_of(node).data;
}

static bool has_rows_of(const struct ggml_tensor *tensor, enum ggml_type type)
{
    return tensor && tensor->type == type && tensor->nb[0] == ggml_type_size(type);
}

static bool has_plain_sources(struct ggml_tensor *const *in)
{
    for (int i = QG_SRC_CELLS + 1; i < GGML_MAX_SRC; i++)
        if (in[i])
            return false;
    return has_rows_of(in[QG_SRC_QUERIES], GGML_TYPE_F32) && has_rows_of(in[QG_SRC_KEYS], GGML_TYPE_F16) &&
           has_rows_of(in[QG_SRC_VALUES], GGML_TYPE_F16) && has_rows_of(in[QG_SRC_MASK], GGML_TYPE_F16) &&
           !in[QG_SRC_SINKS] && (!in[QG_SRC_CELLS] || has_rows_of(in[QG_SRC_CELLS], GGML_TYPE_I32));
}

bool qg_can_attend(const struct ggml_tensor *node)
{
    if (node->op != GGML_OP_FLASH_ATTN_EXT || !has_plain_sources(node->src))
        return false;
    qg_attention_parameters given = parameters_of(node);
    const int64_t *keys = node->src[QG_SRC_KEYS]->ne;
    const int64_t *mask = node->src[QG_SRC_MASK]->ne;
    return given.slope == 0 && given.cap == 0 &&
           ggml_are_same_shape(node->src[QG_SRC_KEYS], node->src[QG_SRC_VALUES]) &&
           keys[0] % QG_HEAD_STEP == 0 && keys[0] <= QG_WIDEST_HEAD && keys[3] == 1 &&
           mask[0] % QG_CELL_BLOCK == 0 && mask[2] == 1 && mask[3] == node->ne[3];
}

bool qg_can_multiply(const struct ggml_tensor *node)
{
    if (node->op != GGML_OP_MUL_MAT)
        return false;
    const struct ggml_tensor *matrix = node->src[QG_SRC_WEIGHTS];
    const struct ggml_tensor *given = node->src[QG_SRC_INPUTS];
    /* Weights that llama.cpp has rearranged carry `extra`. */
    return qg_multiplies_type(matrix->type) && !matrix->extra && ggml_is_matrix(matrix) &&
           given->type == GGML_TYPE_F32 && ggml_is_contiguous(given) && node->type == GGML_TYPE_F32 &&
           ggml_is_contiguous(node);
}
