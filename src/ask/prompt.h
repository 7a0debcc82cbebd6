/*
 * What the model is told. It comes from the caller's view alone and holds no row. What changes least comes
 * first, so that a local model evaluates it once: rules, schema, date and examples, then the question.
 */
#pragma once

#include "ask/history.h"
#include "ask/selection.h"
#include "base/arena.h"

typedef struct qg_ask_prompt {
    qg_prompt prompt;
    qg_selection schema;
    GArray *messages;
    char *grammar;
    qg_arena text;
} qg_ask_prompt;

/* `time_zone` says what today is. `out` starts zeroed, and borrows from the other arguments. */
qg_status qg_ask_prompt_build(qg_ask_prompt *out, const qg_view *view, qg_model *model,
                              const qg_history *history, const char *question, const char *time_zone,
                              qg_error *err);
void qg_ask_prompt_clear(qg_ask_prompt *prompt);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_ask_prompt, qg_ask_prompt_clear)
