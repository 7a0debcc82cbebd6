#include "model/llama/tokens.h"

static void tokenize(qg_tokens *tokens, const struct llama_vocab *vocab, const char *text, size_t length,
                     bool is_markup)
{
    size_t start = tokens->len;
    int count = -(int)(length / 2 + 1);
    while (count < 0) {
        g_array_set_size(tokens, start - count);
        count =
            llama_tokenize(vocab, text, (int)length, qg_token_at(tokens, start), -count, false, is_markup);
    }
    g_array_set_size(tokens, start + count);
}

void qg_tokens_add_text(qg_tokens *tokens, const struct llama_vocab *vocab, const char *text, size_t length)
{
    tokenize(tokens, vocab, text, length, false);
}

void qg_tokens_add_markup(qg_tokens *tokens, const struct llama_vocab *vocab, const char *text, size_t length)
{
    tokenize(tokens, vocab, text, length, true);
}

size_t qg_tokens_common(const qg_tokens *a, const qg_tokens *b, size_t most)
{
    most = MIN(most, MIN(a->len, b->len));
    size_t count = 0;
    while (count < most && *qg_token_at(a, count) == *qg_token_at(b, count))
        count++;
    return count;
}

size_t qg_token_piece(char piece[QG_PIECE_SIZE], const struct llama_vocab *vocab, llama_token token)
{
    int length = llama_token_to_piece(vocab, token, piece, QG_PIECE_SIZE, 0, true);
    return MAX(length, 0);
}
