/*
 * Speculation. A reply mostly repeats names and phrases from its prompt, and the model checks a few guessed
 * tokens in little more time than it takes to produce one. A wrong guess costs time and changes nothing.
 */
#pragma once

#include "model/llama/job.h"

/* `tokens` is a copy of the job's. Appends up to `most` that may come next. */
void qg_guess(qg_tokens *tokens, const qg_llama_job *job, size_t most);
