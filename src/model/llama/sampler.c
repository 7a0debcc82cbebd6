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

/* Gives each candidate its probability. They come best first. */
static void weigh(llama_token_data *all, size_t count, float temperature)
{
    float total = 0;
    for (size_t i = 0; i < count; i++) {
        all[i].p = expf((all[i].logit - all[0].logit) / temperature);
        total += all[i].p;
    }
    for (size_t i = 0; i < count; i++)
        all[i].p /= total;
}

static llama_token_data draw(llama_token_data *all, size_t count, float temperature)
{
    size_t chosen = 0;
    if (temperature > 0) {
        weigh(all, count, temperature);
        for (double point = g_random_double() - all[0].p; point >= 0 && chosen + 1 < count;)
            point -= all[++chosen].p;
    }
    weigh(all, count, 1);
    return all[chosen];
}

llama_token_data qg_sample(const float *logits, size_t vocabulary_size, const qg_grammar *grammar,
                           float temperature)
{
    g_autofree llama_token_data *all = g_new(llama_token_data, vocabulary_size);
    for (size_t width = TOP_K;; width *= WIDENING) {
        for (size_t i = 0; i < vocabulary_size; i++)
            all[i] = (llama_token_data){.id = (llama_token)i, .logit = logits[i]};
        llama_token_data_array candidates = {.data = all, .size = vocabulary_size, .selected = -1};
        keep_best(&candidates, MIN(width, vocabulary_size));
        qg_grammar_filter(grammar, &candidates);
        if (candidates.size > 0)
            return draw(candidates.data, MIN(candidates.size, TOP_K), temperature);
        if (width >= vocabulary_size)
            return (llama_token_data){.id = LLAMA_TOKEN_NULL};
    }
}
