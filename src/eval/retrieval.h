/* Scores search's retrieval on questions with relevance judgments. Nothing is audited, and no text is shown.
 */
#pragma once

#include "engine/engine.h"

enum { QG_RANKS_SCORED = 10 };

typedef enum { QG_QUESTION_ALONE, QG_REWRITES_ALONE, QG_FUSED, QG_RETRIEVAL_WAYS } qg_retrieval_way;

typedef struct qg_retrieval_trial {
    const char *folder;        /* see retrieval_collection.h */
    const char *rewrites_path; /* keeps what the model writes, for the next run; may be NULL */
    size_t limit;              /* score only the first so many questions; 0 for all */
    qg_request request;        /* the caller, and an observer that any thread may ask */
    void (*on_progress)(const char *label, size_t done, size_t total);
} qg_retrieval_trial;

/* Without a model, only the question alone is scored. */
typedef struct qg_retrieval_scores {
    const char *model; /* borrowed from the engine, or NULL */
    size_t questions;
    size_t fallbacks;
    double ndcg[QG_RETRIEVAL_WAYS];
    double recall[QG_RETRIEVAL_WAYS];
    double milliseconds[QG_RETRIEVAL_WAYS]; /* for one search, model aside */
} qg_retrieval_scores;

qg_status qg_score_retrieval(qg_retrieval_scores *out, qg_engine *engine, const qg_retrieval_trial *trial,
                             qg_error *err);
