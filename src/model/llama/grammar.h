/* Where a reply stands in its grammar. A NULL grammar allows everything. */
#pragma once

#include "model/llama/tokens.h"

typedef struct qg_grammar qg_grammar;

/* For each byte, the token that spells just it, or LLAMA_TOKEN_NULL. */
typedef struct qg_alphabet {
    const struct llama_vocab *vocab;
    llama_token tokens[256];
} qg_alphabet;

void qg_alphabet_init(qg_alphabet *alphabet, const struct llama_vocab *vocab);

/* NULL if `gbnf` is malformed. */
qg_grammar *qg_grammar_new(const qg_alphabet *alphabet, const char *gbnf);
qg_grammar *qg_grammar_copy(const qg_grammar *grammar);
void qg_grammar_free(qg_grammar *grammar);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_grammar, qg_grammar_free)

/* Removes the candidates that may not come next, keeping the others' order. */
void qg_grammar_filter(const qg_grammar *grammar, llama_token_data_array *candidates);
/* Moves past `token`, unless it may not come next. */
bool qg_grammar_accept(qg_grammar *grammar, llama_token token);

typedef struct qg_forced {
    bool is_complete;   /* nothing more may follow */
    llama_token likely; /* spells the rest of the forced text, though a longer token might too; or null */
} qg_forced;

/* Accepts and appends the tokens of whatever text must come next. */
qg_forced qg_grammar_force(qg_grammar *grammar, qg_tokens *tokens);
