/*
 * The scoped query while it is being written. Text is written as each node is checked, so nothing unchecked
 * can be printed. What depends on later parts of the query is deferred, and rendered at the end.
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"

typedef struct qg_binder qg_binder;
typedef void qg_renderer(qg_binder *b, qg_buf *out, const void *data);

typedef struct qg_passage {
    struct qg_piece *first;
    struct qg_piece *last;
} qg_passage;

typedef struct qg_draft {
    qg_arena *arena;
    qg_buf text;
    size_t loose; /* where the text that belongs to no piece yet begins */
    qg_passage passage;
} qg_draft;

/* Sets aside what is written so far. qg_draft_end takes it back, and returns what came in between. */
qg_passage qg_draft_begin(qg_draft *draft);
qg_passage qg_draft_end(qg_draft *draft, qg_passage set_aside);

/* Writes a passage here. It can be pasted or rendered, but only one of those, and pasted only once. */
void qg_draft_paste(qg_draft *draft, qg_passage passage);
void qg_draft_defer(qg_draft *draft, qg_renderer *render, const void *data);
/* Leaves a gap for text that is not known yet. It stays empty unless the caller fills it. */
const char **qg_draft_gap(qg_draft *draft);

void qg_draft_render(const qg_draft *draft, qg_passage passage, qg_binder *b, qg_buf *out);
