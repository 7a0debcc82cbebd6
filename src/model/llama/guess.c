#include "model/llama/guess.h"

#include <math.h>

enum { LONGEST_MATCH = 6, MOST_CANDIDATES = 64 };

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

/* It fits recorded replies: a lone match of one token is right half the time, and of three, three times in
 * four. */
static float chance_of(float votes, float all_votes)
{
    float length = MIN(1 + log2f(votes) / 2, LONGEST_MATCH);
    return votes / all_votes * length / (length + 1);
}

/* The token, with its chance of being right. */
static llama_token_data guess_next(const qg_tokens *tokens, const qg_grammar *grammar)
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
    best.p = total > 0 ? chance_of(best.logit, total) : 0;
    return best;
}

void qg_guess(qg_tokens *tokens, const qg_llama_job *job, size_t most, float least_chance)
{
    size_t limit = MIN(tokens->len + most, job->length_limit - 1);
    g_autoptr(qg_grammar) grammar = qg_grammar_copy(job->grammar);
    qg_forced forced = {.likely = job->forced_guess};
    for (float chance = 1; tokens->len < limit && !forced.is_complete;) {
        llama_token_data next = forced.likely != LLAMA_TOKEN_NULL
                                    ? (llama_token_data){.id = forced.likely, .p = 1}
                                    : guess_next(tokens, grammar);
        chance *= next.p;
        if (chance < least_chance || llama_vocab_is_eog(job->vocab, next.id) ||
            !qg_grammar_accept(grammar, next.id))
            break;
        g_array_append_val(tokens, next.id);
        forced = qg_grammar_force(grammar, tokens);
    }
    g_array_set_size(tokens, MIN(tokens->len, limit));
}
