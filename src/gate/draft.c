#include "gate/draft.h"

#include <stdint.h>

/* A stretch of the draft's text, followed by something deferred or nothing. */
typedef struct qg_piece {
    struct qg_piece *next;
    uint32_t start;
    uint32_t length;
    qg_renderer *render;
    const void *data;
} qg_piece;

static void append(qg_passage *passage, qg_passage more)
{
    if (!more.first)
        return;
    *(passage->last ? &passage->last->next : &passage->first) = more.first;
    passage->last = more.last;
}

static qg_piece *add_piece(qg_draft *draft)
{
    qg_piece *piece = QG_NEW(draft->arena, qg_piece, 1);
    piece->start = (uint32_t)draft->loose;
    piece->length = (uint32_t)(draft->text.length - draft->loose);
    draft->loose = draft->text.length;
    append(&draft->passage, (qg_passage){piece, piece});
    return piece;
}

static void gather(qg_draft *draft)
{
    if (draft->text.length != draft->loose)
        add_piece(draft);
}

qg_passage qg_draft_begin(qg_draft *draft)
{
    return qg_draft_end(draft, (qg_passage){0});
}

qg_passage qg_draft_end(qg_draft *draft, qg_passage set_aside)
{
    gather(draft);
    qg_passage written = draft->passage;
    draft->passage = set_aside;
    return written;
}

void qg_draft_paste(qg_draft *draft, qg_passage passage)
{
    gather(draft);
    append(&draft->passage, passage);
}

void qg_draft_defer(qg_draft *draft, qg_renderer *render, const void *data)
{
    qg_piece *piece = add_piece(draft);
    piece->render = render;
    piece->data = data;
}

static void render_gap(qg_binder *b, qg_buf *out, const void *data)
{
    (void)b;
    const char *const *gap = data;
    if (*gap)
        qg_buf_puts(out, *gap);
}

const char **qg_draft_gap(qg_draft *draft)
{
    const char **gap = QG_NEW(draft->arena, const char *, 1);
    qg_draft_defer(draft, render_gap, gap);
    return gap;
}

void qg_draft_render(const qg_draft *draft, qg_passage passage, qg_binder *b, qg_buf *out)
{
    for (const qg_piece *piece = passage.first; piece && !out->overflowed; piece = piece->next) {
        if (piece->length)
            qg_buf_add(out, draft->text.data + piece->start, piece->length);
        if (piece->render)
            piece->render(b, out, piece->data);
    }
}
