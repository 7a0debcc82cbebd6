#include "model/llama/memory.h"

#include "model/llama/kernels.h"

enum {
    IDLE_SEQUENCES = 8,
    FIRST_REPLY_ROOM = 192,
    /* Attention passes over every token held, so beyond this size idle prefixes go before it grows. */
    COMFORTABLE_SIZE = 4096,
    /* Evaluating fewer tokens than this is about as quick as reading their file. */
    WORTH_A_FILE = 8,
    /* A correction usually follows within milliseconds. A later one only has to read its question again. */
    CORRECTION_WAIT_US = 1000000,
};

void qg_memory_init(qg_memory *memory, struct llama_model *model, const qg_model_options *options)
{
    *memory = (qg_memory){
        .model = model,
        .settings = llama_context_default_params(),
        .context_length = options->context_length,
        .largest_size = (size_t)options->context_length * options->parallel,
        .can_rewind = !llama_model_is_recurrent(model) && !llama_model_is_hybrid(model),
        .sequence_count = options->parallel + IDLE_SEQUENCES,
    };
    memory->files = memory->can_rewind ? qg_prefix_files_new(options) : NULL;
    memory->sequences = g_new(qg_sequence, memory->sequence_count);
    for (size_t i = 0; i < memory->sequence_count; i++)
        memory->sequences[i] = (qg_sequence){.id = (llama_seq_id)i, .tokens = qg_tokens_new()};
    struct llama_context_params *settings = &memory->settings;
    settings->n_batch = settings->n_ubatch = QG_BATCH_SIZE;
    settings->n_seq_max = memory->sequence_count + 1; /* the last is for saving */
    settings->n_threads = settings->n_threads_batch = options->threads;
    settings->kv_unified = true; /* without it, sharing part of a sequence ends the process */
    qg_kernels_prepare_context(settings, options);
    settings->swa_full = true;
    settings->no_perf = true;
}

void qg_memory_clear(qg_memory *memory)
{
    llama_free(memory->context);
    qg_prefix_files_free(memory->files);
    for (size_t i = 0; i < memory->sequence_count; i++)
        g_array_unref(memory->sequences[i].tokens);
    g_free(memory->sequences);
}

/* llama.cpp clears all of a context when it makes one, so a small one saves both memory and time. */
static bool resize(qg_memory *memory, size_t size)
{
    memory->settings.n_ctx = MAX(size, QG_BATCH_SIZE);
    struct llama_context *larger = llama_init_from_model(memory->model, memory->settings);
    bool is_ready = larger != NULL;
    if (larger && memory->context) {
        size_t length = llama_state_get_size(memory->context);
        g_autofree uint8_t *state = g_try_malloc(length);
        is_ready = state && llama_state_get_data(memory->context, state, length) > 0 &&
                   llama_state_set_data(larger, state, length) > 0;
    }
    llama_free(is_ready ? memory->context : larger);
    if (is_ready)
        memory->context = larger;
    return is_ready;
}

void qg_memory_rewind(qg_memory *memory, qg_sequence *sequence, size_t length)
{
    llama_memory_seq_rm(llama_get_memory(memory->context), sequence->id, (llama_pos)length, -1);
    g_array_set_size(sequence->tokens, length);
}

void qg_memory_tidy(qg_memory *memory)
{
    gint64 now = g_get_monotonic_time();
    for (qg_sequence *each = memory->sequences; each < memory->sequences + memory->sequence_count; each++) {
        if (each->is_busy)
            each->last_busy = now;
        else if (memory->can_rewind && each->tokens->len > each->fixed &&
                 now - each->last_busy > CORRECTION_WAIT_US)
            qg_memory_rewind(memory, each, each->fixed);
    }
}

/* Whether a later sequence holds all of this one that others may reuse. */
static bool is_redundant(const qg_memory *memory, const qg_sequence *sequence)
{
    size_t reusable = MIN(sequence->fixed, sequence->tokens->len);
    for (size_t i = 0; i < memory->sequence_count; i++) {
        const qg_sequence *other = &memory->sequences[i];
        if (other->job_id > sequence->job_id &&
            qg_tokens_common(other->tokens, sequence->tokens, MIN(other->fixed, reusable)) == reusable)
            return true;
    }
    return false;
}

typedef enum { EMPTY, REDUNDANT, USEFUL } worth;

static worth worth_of(const qg_memory *memory, const qg_sequence *sequence)
{
    if (sequence->tokens->len == 0)
        return EMPTY;
    return is_redundant(memory, sequence) ? REDUNDANT : USEFUL;
}

static qg_sequence *oldest_idle(const qg_memory *memory, worth wanted)
{
    qg_sequence *oldest = NULL;
    for (size_t i = 0; i < memory->sequence_count; i++) {
        qg_sequence *sequence = &memory->sequences[i];
        if (!sequence->is_busy && (!oldest || sequence->job_id < oldest->job_id) &&
            worth_of(memory, sequence) == wanted)
            oldest = sequence;
    }
    return oldest;
}

static bool grow(qg_memory *memory, size_t limit)
{
    size_t size = llama_n_ctx(memory->context);
    return size < limit && resize(memory, MIN(2 * size, limit));
}

static bool forget_oldest(qg_memory *memory, worth wanted)
{
    qg_sequence *oldest = oldest_idle(memory, wanted);
    if (oldest)
        qg_memory_rewind(memory, oldest, 0);
    return oldest != NULL;
}

bool qg_memory_make_room(qg_memory *memory)
{
    return forget_oldest(memory, REDUNDANT) || grow(memory, MIN(COMFORTABLE_SIZE, memory->context_length)) ||
           forget_oldest(memory, USEFUL) || grow(memory, memory->largest_size);
}

/* How much of `source` the job may start from. Its last token is always evaluated, to get scores. */
static size_t reusable_length(const qg_memory *memory, const qg_sequence *source, const qg_llama_job *job)
{
    size_t most = source->job_id == job->continues ? G_MAXSIZE : source->fixed;
    return memory->can_rewind ? qg_tokens_common(source->tokens, job->tokens, MIN(most, job->tokens->len - 1))
                              : 0;
}

/* An upper bound, since shared tokens are counted for each sequence. */
static size_t tokens_held(const qg_memory *memory)
{
    size_t total = 0;
    for (size_t i = 0; i < memory->sequence_count; i++)
        total += memory->sequences[i].tokens->len;
    return total;
}

static void start_from_file(qg_memory *memory, qg_sequence *sequence, const qg_llama_job *job)
{
    g_auto(qg_saved_prefix) saved = {0};
    size_t shared =
        qg_prefix_files_find(&saved, memory->files, job->tokens, MIN(job->fixed, job->tokens->len - 1));
    if (shared < sequence->tokens->len + WORTH_A_FILE)
        return;
    /* Making room for a much longer prefix would cost more than its short start saves. */
    if (saved.tokens->len > shared + FIRST_REPLY_ROOM && saved.tokens->len > 2 * shared)
        return;
    qg_memory_rewind(memory, sequence, 0);
    while (tokens_held(memory) + saved.tokens->len > llama_n_ctx(memory->context))
        if (!qg_memory_make_room(memory))
            return;
    size_t size = 0;
    const uint8_t *state = g_bytes_get_data(saved.state, &size);
    bool is_loaded = llama_state_seq_set_data(memory->context, state, size, sequence->id) == size;
    g_array_append_vals(sequence->tokens, job->tokens->data, shared);
    qg_memory_rewind(memory, sequence, is_loaded ? shared : 0);
}

static void start_from_memory(qg_memory *memory, qg_sequence *sequence, const qg_llama_job *job)
{
    const qg_sequence *source = sequence;
    size_t length = reusable_length(memory, sequence, job);
    for (size_t i = 0; i < memory->sequence_count; i++) {
        size_t offered = reusable_length(memory, &memory->sequences[i], job);
        if (offered > length) {
            source = &memory->sequences[i];
            length = offered;
        }
    }
    qg_memory_rewind(memory, sequence, source == sequence ? length : 0);
    if (source != sequence) {
        llama_memory_seq_cp(llama_get_memory(memory->context), source->id, sequence->id, 0,
                            (llama_pos)length);
        g_array_append_vals(sequence->tokens, job->tokens->data, length);
    }
}

qg_sequence *qg_memory_claim(qg_memory *memory, const qg_llama_job *job)
{
    if (!memory->context && !resize(memory, MIN(job->length_limit, job->tokens->len + FIRST_REPLY_ROOM)))
        return NULL;
    /* There are more sequences than jobs can run, so one is idle. */
    qg_sequence *sequence = NULL;
    for (worth least = EMPTY; !sequence; least++)
        sequence = oldest_idle(memory, least);
    start_from_memory(memory, sequence, job);
    sequence->fixed = job->fixed;
    sequence->job_id = job->id;
    sequence->is_busy = true;
    if (memory->files && sequence->tokens->len < job->fixed)
        start_from_file(memory, sequence, job);
    sequence->inherited = sequence->tokens->len;
    return sequence;
}

void qg_memory_save(qg_memory *memory, qg_sequence *sequence)
{
    size_t length = MIN(sequence->tokens->len, sequence->fixed);
    bool is_growing = sequence->is_busy && length < sequence->fixed;
    if (!memory->files || is_growing || length <= sequence->inherited || length < WORTH_A_FILE)
        return;
    sequence->inherited = length;
    /* A state holds a whole sequence, so the prefix gets one of its own, free of the question. */
    llama_memory_t cells = llama_get_memory(memory->context);
    llama_seq_id spare = (llama_seq_id)memory->sequence_count;
    llama_memory_seq_cp(cells, sequence->id, spare, 0, (llama_pos)length);
    size_t size = llama_state_seq_get_size(memory->context, spare);
    g_autofree uint8_t *state = g_try_malloc(size);
    if (state && llama_state_seq_get_data(memory->context, state, size, spare) == size) {
        qg_tokens *tokens = g_array_append_vals(qg_tokens_new(), sequence->tokens->data, length);
        qg_prefix_files_save(memory->files,
                             (qg_saved_prefix){tokens, g_bytes_new_take(g_steal_pointer(&state), size)});
    }
    llama_memory_seq_rm(cells, spare, -1, -1);
}
