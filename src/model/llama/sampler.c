/*
 * Asking the grammar about a whole vocabulary takes longer than a step of the model. So it is asked about
 * the best few tokens, and about more only when it allows none of those.
 */
#include "model/llama/sampler.h"

#include <math.h>

enum { TOP_K = 40, WIDENING = 32 };

static void keep_best(llama_token_data_array *candidates, size_t count)
{
    struct llama_sampler *top_k = llama_sampler_init_top_k((int)count);
    llama_sampler_apply(top_k, candidates);
    llama_sampler_free(top_k);
}

/* The candidates come best first. */
static llama_token draw(llama_token_data_array *candidates, float temperature)
{
    llama_token_data *all = candidates->data;
    if (temperature == 0)
        return all[0].id;
    size_t count = MIN(candidates->size, TOP_K);
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        all[i].p = expf((all[i].logit - all[0].logit) / temperature);
        total += all[i].p;
    }
    double point = g_random_double() * total;
    for (size_t i = 0; i < count; i++) {
        point -= all[i].p;
        if (point < 0)
            return all[i].id;
    }
    return all[0].id;
}

llama_token qg_sample(const float *logits, size_t vocabulary_size, const qg_grammar *grammar,
                      float temperature)
{
    g_autofree llama_token_data *all = g_new(llama_token_data, vocabulary_size);
    for (size_t width = temperature == 0 ? 1 : TOP_K;; width *= WIDENING) {
        for (size_t i = 0; i < vocabulary_size; i++)
            all[i] = (llama_token_data){.id = (llama_token)i, .logit = logits[i]};
        llama_token_data_array candidates = {.data = all, .size = vocabulary_size, .selected = -1};
        keep_best(&candidates, MIN(width, vocabulary_size));
        qg_grammar_filter(grammar, &candidates);
        if (candidates.size > 0)
            return draw(&candidates, temperature);
        if (width >= vocabulary_size)
            return LLAMA_TOKEN_NULL;
    }
}
