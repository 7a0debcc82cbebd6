#include "model/llama/guess.h"

enum {
    LONGEST_MATCH = 6,
    MOST_CANDIDATES = 64,
    /* On a CPU a guess pays if it is right about two times in three, which takes a match of five tokens. */
    ENOUGH_VOTES = 256,
};

/* Tokens that came next where the text ended as it does now. A candidate's logit holds its votes. */
typedef struct ballot {
    llama_token_data candidates[MOST_CANDIDATES];
    size_t count;
} ballot;

static void vote(ballot *votes, llama_token token, float weight)
{
    size_t i = 0;
    while (i < votes->count && votes->candidates[i].id != token)
        i++;
    if (i == MOST_CANDIDATES)
        return;
    if (i == votes->count)
        votes->candidates[votes->count++] = (llama_token_data){.id = token};
    votes->candidates[i].logit += weight;
}

/* Each place in the text votes for its next token, the more strongly the longer it matches. */
static void collect_votes(ballot *votes, const qg_tokens *tokens)
{
    for (size_t next = tokens->len; next-- > 1;) {
        size_t most = MIN(LONGEST_MATCH, next);
        size_t length = 0;
        while (length < most &&
               *qg_token_at(tokens, next - 1 - length) == *qg_token_at(tokens, tokens->len - 1 - length))
            length++;
        if (length > 0)
            vote(votes, *qg_token_at(tokens, next), (float)(1 << 2 * (length - 1)));
    }
}

static llama_token guess_next(const qg_tokens *tokens, const qg_grammar *grammar)
{
    ballot votes = {.count = 0};
    collect_votes(&votes, tokens);
    llama_token_data_array allowed = {.data = votes.candidates, .size = votes.count, .selected = -1};
    qg_grammar_filter(grammar, &allowed);
    llama_token_data best = {.id = LLAMA_TOKEN_NULL};
    float total = 0;
    for (size_t i = 0; i < allowed.size; i++) {
        total += allowed.data[i].logit;
        if (allowed.data[i].logit > best.logit)
            best = allowed.data[i];
    }
    return best.logit >= ENOUGH_VOTES && 2 * best.logit > total ? best.id : LLAMA_TOKEN_NULL;
}

void qg_guess(qg_tokens *tokens, const qg_llama_job *job, size_t most)
{
    size_t limit = MIN(tokens->len + most, job->length_limit - 1);
    g_autoptr(qg_grammar) grammar = qg_grammar_copy(job->grammar);
    qg_forced forced = {.likely = job->forced_guess};
    while (tokens->len < limit && !forced.is_complete) {
        llama_token token = forced.likely != LLAMA_TOKEN_NULL ? forced.likely : guess_next(tokens, grammar);
        if (token == LLAMA_TOKEN_NULL || llama_vocab_is_eog(job->vocab, token) ||
            !qg_grammar_accept(grammar, token))
            break;
        g_array_append_val(tokens, token);
        forced = qg_grammar_force(grammar, tokens);
    }
    g_array_set_size(tokens, MIN(tokens->len, limit));
}
