/* One reply in the making. The requester makes it; once it is queued, only the scheduler's thread uses it. */
#pragma once

#include <stdatomic.h>

#include "base/error.h"
#include "model/llama/grammar.h"
#include "querygate/model.h"

typedef struct qg_llama_job {
    const struct llama_vocab *vocab;
    qg_tokens *tokens; /* the prompt, then the reply so far */
    size_t fixed;
    size_t prompt_length;
    size_t length_limit;
    guint64 continues;
    qg_grammar *grammar;
    float temperature;

    GArray *probabilities; /* a float for each token of the reply; 0 or absent if it was forced */
    llama_token forced_guess;
    bool is_over;
    qg_finish finish;

    /* Shared with the requester, under the scheduler's lock. */
    struct {
        qg_tokens *tokens; /* of the reply */
        bool is_over;
        qg_error error;
    } news;
    guint64 id;
    atomic_size_t reused;
    atomic_size_t guessed;
    atomic_size_t right_guesses;
    atomic_bool abandoned;
} qg_llama_job;

qg_status qg_llama_job_new(qg_llama_job **out, const struct llama_model *model, const qg_alphabet *alphabet,
                           size_t context_length, const qg_prompt *prompt, qg_error *err);
qg_llama_job *qg_llama_job_ref(qg_llama_job *job);
void qg_llama_job_unref(qg_llama_job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_llama_job, qg_llama_job_unref)

/* Appends the next token, chosen by the scores after the last one, and whatever the grammar then forces. */
void qg_llama_job_advance(qg_llama_job *job, const float *logits);
