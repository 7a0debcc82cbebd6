/*
 * The tokens that the model has evaluated, as llama.cpp sequences that share their common beginnings.
 * A finished reply's sequence stays for reuse. Anyone's prompt may reuse its fixed prefix, but only a
 * prompt that names the reply may reuse the rest: else a caller could time what others have asked.
 */
#pragma once

#include "model/llama/job.h"
#include "model/llama/prefix_files.h"

/* The most tokens in one step. */
enum { QG_BATCH_SIZE = 256 };

typedef struct qg_sequence {
    llama_seq_id id;
    qg_tokens *tokens; /* evaluated */
    size_t fixed;      /* of the prompt; they may not all be evaluated yet */
    guint64 job_id;    /* of its latest job; later jobs have larger ones */
    size_t inherited;  /* of the fixed tokens, how many came from elsewhere or have been saved */
    bool is_busy;
    gint64 last_busy; /* monotonic time */
} qg_sequence;

typedef struct qg_memory {
    struct llama_model *model;
    struct llama_context_params settings;
    struct llama_context *context; /* made on first use, and replaced as it fills */
    size_t context_length;
    size_t largest_size;
    bool can_rewind; /* false for recurrent models, which get neither reuse nor speculation */
    qg_sequence *sequences;
    size_t sequence_count;
    qg_prefix_files *files;
} qg_memory;

/* `options` has all its defaults filled in. */
void qg_memory_init(qg_memory *memory, struct llama_model *model, const qg_model_options *options);
void qg_memory_clear(qg_memory *memory);

/* A sequence that holds as much of the job's prompt as can be reused, or NULL if memory ran out. */
qg_sequence *qg_memory_claim(qg_memory *memory, const qg_llama_job *job);
/* Forgets all but the sequence's first `length` tokens. */
void qg_memory_rewind(qg_memory *memory, qg_sequence *sequence, size_t length);
/*
 * Saves a new fixed prefix once it is evaluated, or as much as was if its job has left. Otherwise a command
 * that times out over a long prefix would do so every time.
 */
void qg_memory_save(qg_memory *memory, qg_sequence *sequence);
/* Forgets the questions and replies that no correction came for. Every step would pass over them. */
void qg_memory_tidy(qg_memory *memory);
/* Forgets an idle sequence or grows. False if it can do neither. */
bool qg_memory_make_room(qg_memory *memory);
