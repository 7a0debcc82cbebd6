#include "model/llama/scheduler.h"

#include "model/llama/step.h"

struct qg_scheduler {
    GThread *thread;
    GMutex lock; /* for what follows, and for each job's news */
    GCond has_work;
    GCond has_news;
    GQueue waiting;
    guint64 last_id;
    bool is_closing;

    /* The thread's own. */
    qg_memory memory;
    qg_lane lanes[QG_MODEL_MAX_PARALLEL]; /* oldest first */
    size_t lane_count;
    size_t parallel;
    bool speculates;
};

/* Whether a running job is about to evaluate a prefix that this one can then share. */
static bool had_better_wait(const qg_scheduler *s, const qg_llama_job *job)
{
    for (size_t i = 0; i < s->lane_count && s->memory.can_rewind; i++) {
        const qg_lane *lane = &s->lanes[i];
        if (qg_tokens_common(lane->job->tokens, job->tokens, MIN(lane->job->fixed, job->fixed)) >
            lane->sequence->tokens->len)
            return true;
    }
    return false;
}

static qg_llama_job *next_job(qg_scheduler *s)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&s->lock);
    const qg_llama_job *job = g_queue_peek_head(&s->waiting);
    return job && s->lane_count < s->parallel && !had_better_wait(s, job) ? g_queue_pop_head(&s->waiting)
                                                                          : NULL;
}

/* Shows the requester what the job has so far. `failure` may be NULL. */
static void publish(qg_scheduler *s, qg_llama_job *job, const char *failure)
{
    g_mutex_lock(&s->lock);
    size_t shown = job->prompt_length + job->news.tokens->len;
    g_array_append_vals(job->news.tokens, qg_token_at(job->tokens, shown), job->tokens->len - shown);
    job->news.is_over = job->is_over || failure;
    if (failure)
        qg_fail(&job->news.error, QG_UNAVAILABLE, "model_error", "%s", failure);
    g_cond_broadcast(&s->has_news);
    g_mutex_unlock(&s->lock);
}

static void admit_jobs(qg_scheduler *s)
{
    for (qg_llama_job *job; (job = next_job(s));) {
        qg_sequence *sequence = job->is_over ? NULL : qg_memory_claim(&s->memory, job);
        if (sequence) {
            job->reused = MIN(sequence->tokens->len, job->prompt_length);
            s->lanes[s->lane_count++] = (qg_lane){job, sequence};
        } else {
            publish(s, job, job->is_over ? NULL : "llama.cpp could not make a context; memory may be short");
            qg_llama_job_unref(job);
        }
    }
}

static void release_lanes(qg_scheduler *s)
{
    size_t kept = 0;
    for (size_t i = 0; i < s->lane_count; i++) {
        qg_lane lane = s->lanes[i];
        lane.sequence->is_busy = !lane.job->news.is_over && !lane.job->abandoned;
        qg_memory_save(&s->memory, lane.sequence);
        if (lane.sequence->is_busy)
            s->lanes[kept++] = lane;
        else
            qg_llama_job_unref(lane.job);
    }
    s->lane_count = kept;
}

static bool wait_for_work(qg_scheduler *s)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&s->lock);
    while (s->lane_count == 0 && g_queue_is_empty(&s->waiting)) {
        if (s->is_closing)
            return false;
        g_cond_wait(&s->has_work, &s->lock);
    }
    return true;
}

static void *run(void *data)
{
    qg_scheduler *s = data;
    while (wait_for_work(s)) {
        admit_jobs(s);
        bool worked = s->lane_count == 0 || qg_step(&s->memory, s->lanes, s->lane_count, s->speculates);
        for (size_t i = 0; i < s->lane_count; i++)
            publish(s, s->lanes[i].job,
                    worked ? NULL : "llama.cpp could not run the model; memory may be short");
        qg_memory_tidy(&s->memory);
        release_lanes(s);
    }
    return NULL;
}

qg_scheduler *qg_scheduler_new(struct llama_model *model, const qg_model_options *options)
{
    qg_scheduler *s = g_new0(qg_scheduler, 1);
    g_mutex_init(&s->lock);
    g_cond_init(&s->has_work);
    g_cond_init(&s->has_news);
    qg_memory_init(&s->memory, model, options);
    s->parallel = options->parallel;
    s->speculates = !options->no_speculation;
    s->thread = g_thread_new("qg-model", run, s);
    return s;
}

void qg_scheduler_free(qg_scheduler *scheduler)
{
    g_mutex_lock(&scheduler->lock);
    scheduler->is_closing = true;
    g_cond_signal(&scheduler->has_work);
    g_mutex_unlock(&scheduler->lock);
    g_thread_join(scheduler->thread);
    qg_memory_clear(&scheduler->memory);
    g_cond_clear(&scheduler->has_news);
    g_cond_clear(&scheduler->has_work);
    g_mutex_clear(&scheduler->lock);
    g_free(scheduler);
}

void qg_scheduler_submit(qg_scheduler *scheduler, qg_llama_job *job)
{
    g_mutex_lock(&scheduler->lock);
    job->id = ++scheduler->last_id;
    g_queue_push_tail(&scheduler->waiting, qg_llama_job_ref(job));
    g_cond_signal(&scheduler->has_work);
    g_mutex_unlock(&scheduler->lock);
}

bool qg_scheduler_wait(qg_scheduler *scheduler, const qg_llama_job *job, qg_tokens *reply, gint64 deadline)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&scheduler->lock);
    const qg_tokens *news = job->news.tokens;
    while (!job->news.is_over && news->len == reply->len)
        if (!g_cond_wait_until(&scheduler->has_news, &scheduler->lock, deadline))
            break;
    if (news->len > reply->len)
        g_array_append_vals(reply, qg_token_at(news, reply->len), news->len - reply->len);
    return job->news.is_over;
}

void qg_scheduler_abandon(qg_scheduler *scheduler, qg_llama_job *job)
{
    job->abandoned = true;
    g_mutex_lock(&scheduler->lock);
    if (g_queue_remove(&scheduler->waiting, job))
        qg_llama_job_unref(job);
    g_mutex_unlock(&scheduler->lock);
}
