/*
 * Speculation. A reply often repeats its question, and a correction most of its first attempt. The model
 * checks a few guessed tokens faster than it produces them. A wrong guess costs time and changes nothing.
 */
#pragma once

#include "model/llama/job.h"

/* `tokens` is a copy of the job's. Appends up to `most` that may come next, while all of them together
 * have at least this chance, which is above 0. */
void qg_guess(qg_tokens *tokens, const qg_llama_job *job, size_t most, float least_chance);
