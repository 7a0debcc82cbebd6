/* Finding the answer in what a model wrote. All of it takes time linear in the reply. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/*
 * The reply without its reasoning, trimmed, for g_free. Reasoning is a tagged block, all that follows a tag
 * that never closes, or all that precedes a closing tag that never opened. A tag in quotes is just text.
 */
char *qg_strip_reasoning(const char *reply);

/* Where a growing reply's answer starts. Begin with it zeroed. */
typedef struct qg_answer_start {
    size_t offset;
    bool is_reasoning;
    bool is_found;
} qg_answer_start;

/* Looks at the reply so far, and returns whether `offset` is now past any opening reasoning. */
bool qg_find_answer_start(qg_answer_start *start, const char *reply, size_t length);

/* A Markdown code block. One that never closes runs to the end of the text. */
typedef struct qg_fence {
    const char *language; /* may be empty */
    size_t language_length;
    const char *body;
    size_t length;
    const char *rest; /* what follows the block */
} qg_fence;

/* Finds the first block in `text`. */
bool qg_find_fence(qg_fence *out, const char *text);
