/*
 * The loop between a model and anything that acts on its output: generate, check, correct once, block.
 * Code decides whether a reply is acceptable, and the model is never called a third time.
 */
#pragma once

#include <stdint.h>

#include "querygate/model.h"

enum { QG_MAX_ATTEMPTS = 2 };

/* One reply, as a checker sees it. Its text lasts until `check` returns. */
typedef struct qg_candidate {
    const char *text;      /* without reasoning, and trimmed; may be empty */
    const char *body;      /* what the first code fence in `text` holds; all of `text` if it has none */
    bool is_cut_off;       /* only if the contract accepts such replies */
    const qg_reply *reply; /* as the model gave it */

    /* A checker that refuses may set these. Strings must last until it is next called. */
    bool is_final;        /* block now: a correction cannot help */
    const char *quote;    /* shown to the model as its own reply, in place of `text` */
    const char *feedback; /* told to the model, in place of the violation's message and hint */
} qg_candidate;

/* What a reply must be. Only `check` is required. */
typedef struct qg_contract {
    /*
     * QG_OK accepts the reply: keep what you parsed in `data`. QG_REFUSED, with `violation` filled in, asks
     * for a correction. Any other status ends the loop with that error.
     */
    qg_status (*check)(void *data, qg_candidate *candidate, qg_error *violation);
    /*
     * Streams each reply, less any reasoning that it opens with, in the manner of qg_prompt's `on_text`.
     * Nothing has checked this text yet.
     */
    bool (*on_text)(void *data, const char *text, size_t length, size_t added);
    void *data;

    bool no_correction;   /* the first violation blocks */
    bool accepts_cut_off; /* otherwise a reply that ran out of tokens is a violation, and is not checked */
    bool is_silent;       /* sends the observer no "generating" and "correcting" steps */
} qg_contract;

typedef struct qg_attempt {
    char *reply;        /* as the model gave it */
    qg_error violation; /* its status is QG_OK if the reply was accepted */
} qg_attempt;

/* What happened, for an audit. */
typedef struct qg_transcript {
    qg_attempt attempts[QG_MAX_ATTEMPTS];
    size_t attempt_count; /* replies received */
    int64_t model_us;
} qg_transcript;

/*
 * Returns QG_OK once `check` accepts a reply, QG_REFUSED with the last violation if the request is blocked,
 * or the model's or the checker's own failure. The prompt's `on_text` is not used.
 * `out` may be NULL. Otherwise it is filled whatever the status, and must be cleared.
 */
QG_API qg_status qg_contract_run(qg_transcript *out, qg_model *model, const qg_prompt *prompt,
                                 const qg_contract *contract, qg_error *err);
QG_API void qg_transcript_clear(qg_transcript *transcript);

/* Fills in a checker's violation and returns QG_REFUSED. `hint` may be NULL. */
QG_API qg_status qg_violation(qg_error *violation, const char *code, const char *message, const char *hint);
