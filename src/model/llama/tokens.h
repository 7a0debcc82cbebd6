/* Text as the model's tokens. */
#pragma once

#include <glib.h>
#include <llama.h>

/* A GArray of llama_token. */
typedef GArray qg_tokens;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_tokens, g_array_unref)

enum { QG_PIECE_SIZE = 512 };

static inline qg_tokens *qg_tokens_new(void)
{
    return g_array_new(false, false, sizeof(llama_token));
}

static inline llama_token *qg_token_at(const qg_tokens *tokens, size_t index)
{
    return &g_array_index(tokens, llama_token, index);
}

/* Appends `text`, in which a control token's spelling is only text. */
void qg_tokens_add_text(qg_tokens *tokens, const struct llama_vocab *vocab, const char *text, size_t length);
/* Appends part of a chat template, in which it is that token. */
void qg_tokens_add_markup(qg_tokens *tokens, const struct llama_vocab *vocab, const char *text,
                          size_t length);
/* How many tokens both start with, up to `most`. */
size_t qg_tokens_common(const qg_tokens *a, const qg_tokens *b, size_t most);
/* Writes the token's bytes, unterminated, and returns their count. */
size_t qg_token_piece(char piece[QG_PIECE_SIZE], const struct llama_vocab *vocab, llama_token token);
