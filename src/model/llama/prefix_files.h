/*
 * Evaluated prompt prefixes on disk, so that a new process need not evaluate them again. They are only a
 * cache: a file that cannot be written or read is passed over.
 */
#pragma once

#include "model/llama/tokens.h"
#include "querygate/model.h"

typedef struct qg_prefix_files qg_prefix_files;

/* NULL if the options name no folder. */
qg_prefix_files *qg_prefix_files_new(const qg_model_options *options);
/* Waits for what is being written. */
void qg_prefix_files_free(qg_prefix_files *files);

typedef struct qg_saved_prefix {
    qg_tokens *tokens;
    GBytes *state; /* as llama_state_seq_get_data gives it */
} qg_saved_prefix;

void qg_saved_prefix_clear(qg_saved_prefix *prefix);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_saved_prefix, qg_saved_prefix_clear)

/* Finds the prefix that shares most of the first `fixed` tokens, and returns how many it shares. */
size_t qg_prefix_files_find(qg_saved_prefix *out, const qg_prefix_files *files, const qg_tokens *tokens,
                            size_t fixed);
/* Takes the prefix over, and writes it in the background. */
void qg_prefix_files_save(qg_prefix_files *files, qg_saved_prefix prefix);
