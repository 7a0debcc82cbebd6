/*
 * swapped-nodes MODEL COPY: quantises MODEL to a scratch COPY, runs one step of it, and prints how many
 * attentions and products of our types llama.cpp's graph had, and how many of them went to our kernels.
 */
#include <glib.h>
#include <stdio.h>

#include "model/llama/kernels.h"
#include "model/llama/kernels/nodes.h"

enum { SKIPPED = 77 };

typedef struct tally {
    int found;
    int swapped;
} tally;

static ggml_backend_sched_eval_callback swap;
static tally attentions;
static tally products;

static bool count_node(struct ggml_tensor *node, bool is_asking, void *data)
{
    tally *kind = node->op == GGML_OP_FLASH_ATTN_EXT ? &attentions : NULL;
    if (node->op == GGML_OP_MUL_MAT && qg_multiplies_type(node->src[0]->type))
        kind = &products;
    bool answer = swap && swap(node, is_asking, data);
    if (kind) {
        kind->found++;
        kind->swapped += node->op == GGML_OP_CUSTOM;
    }
    return answer;
}

static bool quantise(const char *from, const char *to)
{
    llama_model_quantize_params settings = llama_model_quantize_default_params();
    settings.ftype = LLAMA_FTYPE_MOSTLY_Q4_K_M;
    settings.allow_requantize = true;
    return llama_model_quantize(from, to, &settings) == 0;
}

static bool run_step(struct llama_model *model, const qg_model_options *options)
{
    struct llama_context_params settings = llama_context_default_params();
    settings.n_threads = settings.n_threads_batch = 1;
    qg_kernels_prepare_context(&settings, options);
    swap = settings.cb_eval;
    settings.cb_eval = count_node;
    struct llama_context *context = llama_init_from_model(model, settings);
    llama_batch rows = {.n_tokens = 3, .token = (llama_token[]){100, 101, 102}};
    G_GNUC_BEGIN_IGNORE_DEPRECATIONS
    bool has_run = context && llama_decode(context, rows) == 0;
    G_GNUC_END_IGNORE_DEPRECATIONS
    llama_free(context);
    return has_run;
}

int main(int argc, char **argv)
{
    llama_backend_init();
    if (ggml_backend_dev_count() > 1)
        return SKIPPED;
    if (argc != 3 || !quantise(argv[1], argv[2]))
        return 1;
    qg_model_options options = {.path = argv[2]};
    struct llama_model_params settings = llama_model_default_params();
    /* Few of a small model's rows are wide enough for our types, so it would be rearranged. */
    settings.use_extra_bufts = false;
    struct llama_model *model = llama_model_load_from_file(options.path, settings);
    bool has_run = model && run_step(model, &options);
    llama_model_free(model);
    (void)remove(options.path);
    printf("%d %d %d %d\n", attentions.found, attentions.swapped, products.found, products.swapped);
    return !has_run;
}
