/* Bounds on how many tokens a text takes, for a model whose tokenizer we lack. */
#pragma once

#include <stddef.h>

/* Zeroed, it has seen no text. */
typedef struct qg_estimate {
    size_t words; /* runs of letters or of digits, which tokenizers do not join */
    size_t marks; /* punctuation and line breaks, which they may join to a word */
    size_t digits;
    size_t bytes;
    int last_kind;
} qg_estimate;

void qg_estimate_add(qg_estimate *estimate, const char *text, size_t length);
size_t qg_estimate_least(const qg_estimate *estimate);
size_t qg_estimate_most(const qg_estimate *estimate);
