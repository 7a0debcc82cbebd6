/* The thread that runs the model. Jobs join its batch as they come, and leave as they finish. */
#pragma once

#include "model/llama/job.h"

typedef struct qg_scheduler qg_scheduler;

/* `options` has all its defaults filled in. */
qg_scheduler *qg_scheduler_new(struct llama_model *model, const qg_model_options *options);
void qg_scheduler_free(qg_scheduler *scheduler);

void qg_scheduler_submit(qg_scheduler *scheduler, qg_llama_job *job);
/*
 * Waits, until the monotonic time `deadline` at most, for the reply to grow past `reply` and extends that.
 * Returns true when the job is over, after which all of it may be read.
 */
bool qg_scheduler_wait(qg_scheduler *scheduler, const qg_llama_job *job, qg_tokens *reply, gint64 deadline);
/* Call it when leaving a job, over or not. */
void qg_scheduler_abandon(qg_scheduler *scheduler, qg_llama_job *job);
