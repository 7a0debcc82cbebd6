/* What the model is told when it rewrites a question. */
#pragma once

#include "base/arena.h"
#include "querygate/model.h"

typedef struct qg_rewrite_task {
    const char *question;
    int max_queries;
    int year;
    bool is_local; /* a grammar holds it to bare lines, which take half the tokens of JSON */
} qg_rewrite_task;

/* The prompt lives in `arena`. */
qg_prompt qg_rewrite_prompt(qg_arena *arena, const qg_rewrite_task *task);

/* Asks for the opening of a document that would answer the question, to search with. */
qg_prompt qg_passage_prompt(qg_arena *arena, const char *question);
