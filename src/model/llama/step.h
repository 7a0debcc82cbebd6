/* One pass of the model over a batch that holds the next tokens of every running job. */
#pragma once

#include "model/llama/memory.h"

typedef struct qg_lane {
    qg_llama_job *job;
    qg_sequence *sequence;
} qg_lane;

/* Advances the jobs. Gives up early if all are abandoned. False if the model failed. */
bool qg_step(qg_memory *memory, const qg_lane *lanes, size_t count, bool speculates);
