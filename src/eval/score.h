/* Scoring ask on one question, and adding the scores up. */
#pragma once

#include "engine/answer.h"
#include "eval/cases.h"

typedef enum {
    QG_OUTCOME_RIGHT,
    QG_OUTCOME_WRONG,    /* also any answer to a question that the data cannot answer */
    QG_OUTCOME_DECLINED, /* by the model, or because it was unsure */
    QG_OUTCOME_BLOCKED,
    QG_OUTCOME_FAILED,   /* the model gave no reply to judge */
    QG_OUTCOME_UNSCORED, /* the gold query is refused, fails or is truncated, so the model was not asked */
    QG_OUTCOME_COUNT
} qg_outcome;

extern const char *const qg_outcome_names[QG_OUTCOME_COUNT];

typedef struct qg_score {
    qg_outcome outcome;
    bool is_corrected; /* answered at the second attempt */
    char *sql;         /* the model's last, or NULL; for g_free */
    qg_error reason;   /* its status is QG_OK for right and wrong */
    int confidence;    /* in percent; negative if the model gives none */
    double seconds;
} qg_score;

/* `asker` gives the caller and observer. Fails only on what would fail every question, or on a cancellation.
 */
qg_status qg_score_case(qg_score *out, qg_engine *engine, const qg_request *asker, const qg_eval_case *item,
                        qg_error *err);

/* Zeroed, it is empty. */
typedef struct qg_tally {
    size_t questions;
    size_t outcomes[QG_OUTCOME_COUNT];
    size_t corrected;
    GArray *seconds; /* of the questions that were asked */
} qg_tally;

void qg_tally_add(qg_tally *tally, const qg_score *score);
/* The time within which this share of the questions was done; 0 with none. */
double qg_tally_seconds(qg_tally *tally, double share);
void qg_tally_clear(qg_tally *tally);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_tally, qg_tally_clear)
