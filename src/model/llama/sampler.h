/* Chooses the next token from the model's scores. */
#pragma once

#include "model/llama/grammar.h"

/* The token, with its probability; LLAMA_TOKEN_NULL if the grammar allows none. A temperature of 0 takes the
 * best. */
llama_token_data qg_sample(const float *logits, size_t vocabulary_size, const qg_grammar *grammar,
                           float temperature);
