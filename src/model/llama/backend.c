/* The llama.cpp back end: loads the model, and follows each reply on the requester's thread. */
#include "model/backend.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/observer.h"
#include "model/llama/cpu.h"
#include "model/llama/kernels.h"
#include "model/llama/scheduler.h"

enum { POLL_US = 50000 };

typedef struct local_model {
    qg_model_options options;
    struct llama_model *model;
    qg_alphabet alphabet;
    qg_scheduler *scheduler;
} local_model;

/* llama.cpp says why it failed only in its log. The first line has the cause. */
static _Thread_local char first_error[256];

static void keep_first_error(enum ggml_log_level level, const char *text, void *data)
{
    (void)data;
    if (level == GGML_LOG_LEVEL_ERROR && !*first_error)
        g_strlcpy(first_error, text, sizeof first_error);
}

static void *start_llama(void *unused)
{
    llama_log_set(keep_first_error, NULL);
    llama_backend_init();
    return unused;
}

static qg_status check_file(const char *path, qg_error *err)
{
    char magic[4] = "";
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    int problem = file < 0 || read(file, magic, sizeof magic) < 0 ? errno : 0;
    if (file >= 0)
        close(file);
    if (!problem && memcmp(magic, "GGUF", sizeof magic) == 0)
        return QG_OK;
    qg_fail(err, QG_UNAVAILABLE, "model_unavailable", "cannot load the model %s: %s", path,
            problem ? g_strerror(problem) : "it is not a GGUF file");
    return qg_hint(err, "scripts/get-model downloads a model and prints its path.");
}

static qg_status load(struct llama_model **out, const qg_model_options *options, qg_error *err)
{
    QG_TRY(check_file(options->path, err));
    static GOnce starting = G_ONCE_INIT;
    (void)g_once(&starting, start_llama, NULL);
    struct llama_model_params settings = llama_model_default_params();
    settings.n_gpu_layers = options->gpu_layers;
    qg_kernels_prepare_model(&settings, options);
    *first_error = '\0';
    *out = llama_model_load_from_file(options->path, settings);
    if (!*out)
        return qg_fail(err, QG_UNAVAILABLE, "model_unavailable", "cannot load the model %s: %s",
                       options->path, g_strchomp(first_error));
    return QG_OK;
}

static qg_status open_model(void **state, const qg_model_options *options, qg_error *err)
{
    struct llama_model *model = NULL;
    QG_TRY(load(&model, options, err));
    local_model *local = g_new(local_model, 1);
    *local = (local_model){.options = *options, .model = model};
    /* Past the length that it was trained on, a model writes nonsense. */
    local->options.context_length =
        MIN(llama_model_n_ctx_train(model),
            options->context_length ? options->context_length : QG_DEFAULT_CONTEXT_LENGTH);
    local->options.threads = options->threads ? options->threads : qg_cpu_cores();
    qg_alphabet_init(&local->alphabet, llama_model_get_vocab(model));
    local->scheduler = qg_scheduler_new(model, &local->options);
    *state = local;
    return QG_OK;
}

static void close_model(void *state)
{
    local_model *local = state;
    qg_scheduler_free(local->scheduler);
    llama_model_free(local->model);
    g_free(local);
}

/* Token by token, so that where `on_text` stops does not depend on how many a step gave. */
static bool show_tokens(qg_reply *reply, qg_sink *sink, const qg_tokens *tokens,
                        const struct llama_vocab *vocab)
{
    char piece[QG_PIECE_SIZE];
    while ((size_t)reply->reply_tokens < tokens->len)
        if (!qg_sink_add(sink, piece,
                         qg_token_piece(piece, vocab, *qg_token_at(tokens, reply->reply_tokens++))))
            return false;
    return true;
}

/* The job is over. Its text is shorter than its tokens if they end within a character. */
static void list_choices(qg_reply *reply, const qg_llama_job *job, size_t text_length)
{
    reply->choices = g_new(qg_choice, job->probabilities->len);
    char piece[QG_PIECE_SIZE];
    size_t offset = 0;
    for (size_t i = 0; i < MIN(job->probabilities->len, job->news.tokens->len); i++) {
        size_t length = qg_token_piece(piece, job->vocab, *qg_token_at(job->news.tokens, i));
        float probability = g_array_index(job->probabilities, float, i);
        if (probability > 0 && offset + length <= text_length)
            reply->choices[reply->choice_count++] = (qg_choice){offset, length, probability};
        offset += length;
    }
}

static qg_status follow(qg_reply *reply, qg_sink *sink, const local_model *local, const qg_llama_job *job,
                        qg_error *err)
{
    const qg_prompt *prompt = sink->prompt;
    gint64 deadline = g_get_monotonic_time() + prompt->timeout_ms * G_TIME_SPAN_MILLISECOND;
    g_autoptr(qg_tokens) tokens = qg_tokens_new();
    for (bool is_over = false; !is_over;) {
        gint64 now = g_get_monotonic_time();
        if (qg_is_cancelled(prompt->observer))
            return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
        if (now >= deadline)
            return qg_model_timed_out(prompt, err);
        is_over = qg_scheduler_wait(local->scheduler, job, tokens, MIN(deadline, now + POLL_US));
        if (!show_tokens(reply, sink, tokens, local->alphabet.vocab))
            return QG_OK;
    }
    reply->finish = job->finish;
    list_choices(reply, job, sink->text.length);
    if (job->news.error.status != QG_OK)
        *err = job->news.error;
    return job->news.error.status;
}

static qg_status generate(qg_reply *reply, qg_sink *sink, void *state, const qg_prompt *prompt, qg_error *err)
{
    const local_model *local = state;
    g_autoptr(qg_llama_job) job = NULL;
    QG_TRY(
        qg_llama_job_new(&job, local->model, &local->alphabet, local->options.context_length, prompt, err));
    qg_scheduler_submit(local->scheduler, job);
    qg_status status = follow(reply, sink, local, job, err);
    qg_scheduler_abandon(local->scheduler, job);
    reply->id = job->id;
    reply->prompt_tokens = (int)job->prompt_length;
    reply->reused_tokens = (int)job->reused;
    reply->guessed_tokens = (int)job->guessed;
    reply->right_guesses = (int)job->right_guesses;
    return status;
}

static int count_tokens(void *state, const char *text)
{
    g_autoptr(qg_tokens) tokens = qg_tokens_new();
    qg_tokens_add_text(tokens, ((const local_model *)state)->alphabet.vocab, text, strlen(text));
    return (int)tokens->len;
}

static int context_length(void *state)
{
    return ((const local_model *)state)->options.context_length;
}

QG_API const qg_backend qg_llama_backend = {
    .open = open_model,
    .close = close_model,
    .generate = generate,
    .count_tokens = count_tokens,
    .context_length = context_length,
    .list_instructions = qg_cpu_list_instructions,
};
