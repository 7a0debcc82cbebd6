#include "model/llama/step.h"

#include "model/llama/guess.h"

/* What each further row adds to a step, where a step of one row costs 1. */
static const float ROW_COST = 0.3F;

enum { MOST_GUESSES = 8, DECODE_FULL = 1, DECODE_ABORTED = 2 };

/* A lane's part of the batch: tokens[start..] lie in the rows from `first_row` on. */
typedef struct share {
    qg_lane lane;
    qg_tokens *tokens; /* what the sequence will hold, guesses included */
    size_t start;
    int first_row;
} share;

typedef struct batch {
    share shares[QG_MODEL_MAX_PARALLEL];
    size_t share_count;
    int row_count;
    llama_token tokens[QG_BATCH_SIZE];
    llama_pos positions[QG_BATCH_SIZE];
    llama_seq_id *sequences[QG_BATCH_SIZE];
    int32_t sequence_counts[QG_BATCH_SIZE];
    int8_t wants_logits[QG_BATCH_SIZE];
} batch;

static size_t unevaluated(const qg_lane *lane)
{
    return lane->job->tokens->len - lane->sequence->tokens->len;
}

/* Every lane gets a row, so that a long prompt holds nobody up. The rest go to the oldest first. */
static size_t deal_rows(batch *b, const qg_lane *lanes, size_t count)
{
    size_t spare = QG_BATCH_SIZE - count;
    for (size_t i = 0; i < count; i++) {
        size_t extra = MIN(unevaluated(&lanes[i]) - 1, spare);
        size_t start = lanes[i].sequence->tokens->len;
        qg_tokens *tokens =
            g_array_append_vals(qg_tokens_new(), lanes[i].job->tokens->data, start + 1 + extra);
        b->shares[b->share_count++] = (share){.lane = lanes[i], .tokens = tokens, .start = start};
        spare -= extra;
    }
    return QG_BATCH_SIZE - spare;
}

/* A right guess saves its lane's share of a later step, so the more lanes, the surer a guess must be. */
static void add_guesses(batch *b, size_t rows)
{
    float step_share = (1 + ROW_COST * (b->share_count - 1)) / b->share_count;
    for (share *s = b->shares; s < b->shares + b->share_count && rows < QG_BATCH_SIZE; s++) {
        size_t known = s->tokens->len;
        qg_guess(s->tokens, s->lane.job, MIN(MOST_GUESSES, QG_BATCH_SIZE - rows), ROW_COST / step_share);
        rows += s->tokens->len - known;
    }
}

static void add_rows(batch *b, share *s)
{
    s->first_row = b->row_count;
    for (size_t position = s->start; position < s->tokens->len; position++) {
        int row = b->row_count++;
        b->tokens[row] = *qg_token_at(s->tokens, position);
        b->positions[row] = (llama_pos)position;
        b->sequences[row] = &s->lane.sequence->id;
        b->sequence_counts[row] = 1;
        b->wants_logits[row] = position + 1 >= s->lane.job->tokens->len;
    }
}

static bool all_abandoned(void *data)
{
    const batch *b = data;
    for (size_t i = 0; i < b->share_count; i++)
        if (!b->shares[i].lane.job->abandoned)
            return false;
    return true;
}

static int decode(qg_memory *memory, batch *b)
{
    llama_batch rows = {.n_tokens = b->row_count,
                        .token = b->tokens,
                        .pos = b->positions,
                        .n_seq_id = b->sequence_counts,
                        .seq_id = b->sequences,
                        .logits = b->wants_logits};
    int result = 0;
    do {
        llama_set_abort_callback(memory->context, all_abandoned, b);
        /* Its successor is missing from the libllama that distributions ship. */
        G_GNUC_BEGIN_IGNORE_DEPRECATIONS
        result = llama_decode(memory->context, rows);
        G_GNUC_END_IGNORE_DEPRECATIONS
        llama_set_abort_callback(memory->context, NULL, NULL);
    } while (result == DECODE_FULL && qg_memory_make_room(memory));
    return result;
}

/* Samples for as long as the tokens that were evaluated turn out to be the job's own. */
static void take_results(qg_memory *memory, const share *s)
{
    qg_llama_job *job = s->lane.job;
    size_t known = MIN(job->tokens->len, s->tokens->len);
    while (!job->is_over && qg_tokens_common(job->tokens, s->tokens, G_MAXSIZE) == job->tokens->len)
        qg_llama_job_advance(
            job,
            llama_get_logits_ith(memory->context, s->first_row + (int)(job->tokens->len - 1 - s->start)));
    qg_sequence *sequence = s->lane.sequence;
    g_array_append_vals(sequence->tokens, qg_token_at(s->tokens, s->start), s->tokens->len - s->start);
    qg_memory_rewind(memory, sequence, qg_tokens_common(job->tokens, s->tokens, G_MAXSIZE));
    job->guessed += s->tokens->len - known;
    job->right_guesses += sequence->tokens->len - known;
}

bool qg_step(qg_memory *memory, const qg_lane *lanes, size_t count, bool speculates)
{
    batch b = {.share_count = 0};
    size_t rows = deal_rows(&b, lanes, count);
    if (speculates && memory->can_rewind)
        add_guesses(&b, rows);
    for (size_t i = 0; i < count; i++)
        add_rows(&b, &b.shares[i]);
    int result = decode(memory, &b);
    for (size_t i = 0; i < count; i++) {
        const share *s = &b.shares[i];
        if (result == 0)
            take_results(memory, s);
        else
            qg_memory_rewind(memory, s->lane.sequence, s->start);
        g_array_unref(s->tokens);
    }
    return result == 0 || result == DECODE_ABORTED;
}
