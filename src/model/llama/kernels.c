#include "model/llama/kernels.h"

#include <gguf.h>
#include <string.h>

#include "model/llama/kernels/nodes.h"
#include "model/llama/kernels/sets.h"

static bool are_wanted(const qg_model_options *options)
{
#ifdef __x86_64__
    /* A GPU or BLAS takes some nodes even with no layers of its own, and cannot run a custom one. */
    return qg_kernel_sets()->name && ggml_backend_dev_count() == 1 && !options->no_own_kernels;
#else
    (void)options;
    return false;
#endif
}

/* The layout of a custom node's parameters is private, so they are copied from one that ggml makes. */
static void make_custom(struct ggml_tensor *node, ggml_custom_op_t kernel, void *data)
{
    struct ggml_context *scratch =
        ggml_init((struct ggml_init_params){.mem_size = ggml_tensor_overhead(), .no_alloc = true});
    const struct ggml_tensor *custom =
        ggml_custom_4d(scratch, GGML_TYPE_F32, 1, 1, 1, 1, NULL, 0, kernel, GGML_N_TASKS_MAX, data);
    node->op = custom->op;
    memcpy(node->op_params, custom->op_params, sizeof node->op_params);
    ggml_free(scratch);
}

/* llama.cpp shows it each node before a graph runs. Answering false lets the graph run in one piece. */
static bool replace_node(struct ggml_tensor *node, bool is_asking, void *unused)
{
    (void)is_asking;
    (void)unused;
#ifdef __x86_64__
    if (qg_can_attend(node))
        make_custom(node, qg_kernel_sets()->attend, qg_attention_data(node));
    else if (qg_can_multiply(node))
        make_custom(node, qg_kernel_sets()->multiply, NULL);
#endif
    return false;
}

static bool is_mostly_ours(const char *path)
{
    struct gguf_context *file = gguf_init_from_file(path, (struct gguf_init_params){.no_alloc = true});
    if (!file)
        return false;
    int64_t balance = 0;
    for (int64_t i = 0; i < gguf_get_n_tensors(file); i++)
        balance += (qg_multiplies_type(gguf_get_tensor_type(file, i)) ? 1 : -1) *
                   (int64_t)gguf_get_tensor_size(file, i);
    gguf_free(file);
    return balance > 0;
}

void qg_kernels_prepare_model(struct llama_model_params *settings, const qg_model_options *options)
{
    /* Ours read the weights as the file has them, so no process spends a second rearranging its own copy. */
    if (are_wanted(options) && is_mostly_ours(options->path))
        settings->use_extra_bufts = false;
}

void qg_kernels_prepare_context(struct llama_context_params *settings, const qg_model_options *options)
{
    if (are_wanted(options))
        settings->cb_eval = replace_node;
    else if (options->gpu_layers == 0) /* there, flash attention makes each token about a fifth slower */
        settings->flash_attn_type = LLAMA_FLASH_ATTN_TYPE_DISABLED;
}
