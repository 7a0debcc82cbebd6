#include "model/llama/job.h"

#include <string.h>

#include "model/llama/chat.h"
#include "model/llama/sampler.h"

/* No text averages this many bytes a token, so a longer prompt is refused unread. */
enum { MOST_BYTES_PER_TOKEN = 32 };

static void clear_job(void *data)
{
    qg_llama_job *job = data;
    g_array_unref(job->tokens);
    g_array_unref(job->news.tokens);
    g_array_unref(job->probabilities);
    qg_grammar_free(job->grammar);
}

qg_llama_job *qg_llama_job_ref(qg_llama_job *job)
{
    return g_atomic_rc_box_acquire(job);
}

void qg_llama_job_unref(qg_llama_job *job)
{
    g_atomic_rc_box_release_full(job, clear_job);
}

static void end(qg_llama_job *job, qg_finish finish)
{
    job->is_over = true;
    job->finish = finish;
}

static void take_forced_tokens(qg_llama_job *job)
{
    qg_forced forced = qg_grammar_force(job->grammar, job->tokens);
    job->forced_guess = forced.likely;
    if (forced.is_complete && job->tokens->len <= job->length_limit) {
        end(job, QG_FINISH_ENDED);
    } else if (job->tokens->len >= job->length_limit) {
        g_array_set_size(job->tokens, job->length_limit);
        end(job, QG_FINISH_CUT_OFF);
    }
}

void qg_llama_job_advance(qg_llama_job *job, const float *logits)
{
    llama_token_data chosen =
        qg_sample(logits, llama_vocab_n_tokens(job->vocab), job->grammar, job->temperature);
    llama_token token = chosen.id;
    if (token != LLAMA_TOKEN_NULL && llama_vocab_is_eog(job->vocab, token)) {
        end(job, QG_FINISH_ENDED);
    } else if (token == LLAMA_TOKEN_NULL || !qg_grammar_accept(job->grammar, token)) {
        end(job, QG_FINISH_CUT_OFF);
    } else {
        g_array_set_size(job->probabilities, job->tokens->len - job->prompt_length);
        g_array_append_val(job->probabilities, chosen.p);
        g_array_append_val(job->tokens, token);
        take_forced_tokens(job);
    }
}

static size_t count_bytes(const qg_prompt *prompt)
{
    size_t bytes = prompt->system ? strlen(prompt->system) : 0;
    for (size_t i = 0; i < prompt->message_count; i++)
        bytes += strlen(prompt->messages[i].text);
    return bytes;
}

static qg_status read_prompt(qg_llama_job *job, const struct llama_model *model, size_t context_length,
                             const qg_prompt *prompt, qg_error *err)
{
    bool may_fit = count_bytes(prompt) / MOST_BYTES_PER_TOKEN < context_length;
    if (may_fit)
        QG_TRY(qg_chat_tokenize(job->tokens, &job->fixed, model, prompt, err));
    if (!may_fit || job->tokens->len >= context_length) {
        qg_fail(err, QG_INVALID, "prompt_too_long",
                "the prompt does not fit the model's context of %zu tokens", context_length);
        return qg_hint(err, "Raise the model's `context_length`, or shorten the prompt.");
    }
    job->prompt_length = job->tokens->len;
    job->length_limit = MIN(context_length, job->prompt_length + prompt->max_tokens);
    return QG_OK;
}

qg_status qg_llama_job_new(qg_llama_job **out, const struct llama_model *model, const qg_alphabet *alphabet,
                           size_t context_length, const qg_prompt *prompt, qg_error *err)
{
    g_autoptr(qg_llama_job) job = g_atomic_rc_box_new0(qg_llama_job);
    job->vocab = alphabet->vocab;
    job->tokens = qg_tokens_new();
    job->news.tokens = qg_tokens_new();
    job->probabilities = g_array_new(false, true, sizeof(float));
    job->continues = prompt->continues;
    job->temperature = prompt->temperature;
    QG_TRY(read_prompt(job, model, context_length, prompt, err));
    job->grammar = prompt->grammar ? qg_grammar_new(alphabet, prompt->grammar) : NULL;
    if (prompt->grammar && !job->grammar)
        return qg_fail(err, QG_INVALID, "invalid_grammar",
                       "the grammar is not valid GBNF with a `root` rule");
    take_forced_tokens(job);
    *out = g_steal_pointer(&job);
    return QG_OK;
}
