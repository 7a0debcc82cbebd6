#include "model/llama/grammar.h"

#include <math.h>
#include <string.h>

/* A longer forced text is taken in several steps. */
enum { LONGEST_FORCED = 256, CHOICE = -1, END = -2 };

struct qg_grammar {
    const qg_alphabet *alphabet;
    struct llama_sampler *state;
};

void qg_alphabet_init(qg_alphabet *alphabet, const struct llama_vocab *vocab)
{
    alphabet->vocab = vocab;
    for (size_t i = 0; i < G_N_ELEMENTS(alphabet->tokens); i++)
        alphabet->tokens[i] = LLAMA_TOKEN_NULL;
    char piece[QG_PIECE_SIZE];
    for (llama_token token = llama_vocab_n_tokens(vocab) - 1; token >= 0; token--)
        if (qg_token_piece(piece, vocab, token) == 1 && !llama_vocab_is_eog(vocab, token))
            alphabet->tokens[(guchar)piece[0]] = token;
}

static qg_grammar *wrap(const qg_alphabet *alphabet, struct llama_sampler *state)
{
    return state ? g_memdup2(&(qg_grammar){alphabet, state}, sizeof(qg_grammar)) : NULL;
}

qg_grammar *qg_grammar_new(const qg_alphabet *alphabet, const char *gbnf)
{
    return *gbnf ? wrap(alphabet, llama_sampler_init_grammar(alphabet->vocab, gbnf, "root")) : NULL;
}

qg_grammar *qg_grammar_copy(const qg_grammar *grammar)
{
    return grammar ? wrap(grammar->alphabet, llama_sampler_clone(grammar->state)) : NULL;
}

void qg_grammar_free(qg_grammar *grammar)
{
    if (grammar)
        llama_sampler_free(grammar->state);
    g_free(grammar);
}

void qg_grammar_filter(const qg_grammar *grammar, llama_token_data_array *candidates)
{
    if (!grammar)
        return;
    llama_sampler_apply(grammar->state, candidates);
    size_t kept = 0;
    for (size_t i = 0; i < candidates->size; i++)
        if (candidates->data[i].logit != -INFINITY)
            candidates->data[kept++] = candidates->data[i];
    candidates->size = kept;
}

bool qg_grammar_accept(qg_grammar *grammar, llama_token token)
{
    if (!grammar)
        return true;
    /* llama.cpp ends the process when it is made to accept a token that the grammar forbids. */
    llama_token_data_array one = {.data = &(llama_token_data){.id = token}, .size = 1, .selected = -1};
    qg_grammar_filter(grammar, &one);
    if (one.size == 1)
        llama_sampler_accept(grammar->state, token);
    return one.size == 1;
}

/* The ASCII character that must come next, or else CHOICE or END. */
static int only_way_on(const qg_grammar *grammar)
{
    const qg_alphabet *alphabet = grammar->alphabet;
    llama_token end = llama_vocab_eos(alphabet->vocab);
    llama_token_data ways[G_N_ELEMENTS(alphabet->tokens) + 1];
    llama_token_data_array candidates = {.data = ways, .selected = -1};
    for (size_t byte = 0; byte < G_N_ELEMENTS(alphabet->tokens); byte++)
        if (alphabet->tokens[byte] != LLAMA_TOKEN_NULL)
            ways[candidates.size++] = (llama_token_data){.id = alphabet->tokens[byte]};
    if (end != LLAMA_TOKEN_NULL)
        ways[candidates.size++] = (llama_token_data){.id = end};
    qg_grammar_filter(grammar, &candidates);
    if (candidates.size != 1)
        return CHOICE;
    if (ways[0].id == end)
        return END;
    for (int byte = 0; byte < 0x80; byte++)
        if (alphabet->tokens[byte] == ways[0].id)
            return byte;
    return CHOICE;
}

/* Finds the text that must come next, and returns whether the reply must end after it. */
static bool read_forced_text(GString *text, const qg_grammar *grammar)
{
    int next = only_way_on(grammar);
    g_autoptr(qg_grammar) ahead = next >= 0 ? qg_grammar_copy(grammar) : NULL;
    for (; next >= 0 && text->len < LONGEST_FORCED; next = only_way_on(ahead)) {
        g_string_append_c(text, (char)next);
        llama_sampler_accept(ahead->state, grammar->alphabet->tokens[next]);
    }
    return next == END;
}

qg_forced qg_grammar_force(qg_grammar *grammar, qg_tokens *tokens)
{
    qg_forced forced = {.likely = LLAMA_TOKEN_NULL};
    if (!grammar)
        return forced;
    const struct llama_vocab *vocab = grammar->alphabet->vocab;
    g_autoptr(GString) text = g_string_new(NULL);
    bool ends = read_forced_text(text, grammar);
    g_autoptr(qg_tokens) spelling = qg_tokens_new();
    qg_tokens_add_text(spelling, vocab, text->str, text->len);
    size_t done = 0;
    for (size_t i = 0; i < spelling->len; i++) {
        llama_token token = *qg_token_at(spelling, i);
        char piece[QG_PIECE_SIZE];
        size_t length = qg_token_piece(piece, vocab, token);
        /* Some tokenizers put a space before the text. */
        if (length > text->len - done || memcmp(piece, text->str + done, length) != 0)
            break;
        /* The last piece may belong with what follows, as a space does with the next word. */
        if (i + 1 == spelling->len && !ends) {
            forced.likely = g_ascii_isspace(piece[length - 1]) ? LLAMA_TOKEN_NULL : token;
            break;
        }
        if (!qg_grammar_accept(grammar, token))
            break;
        g_array_append_val(tokens, token);
        done += length;
    }
    forced.is_complete = ends && done == text->len;
    return forced;
}
