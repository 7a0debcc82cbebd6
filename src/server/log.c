#include "server/log.h"

#include <pthread.h>
#include <time.h>
#include <unistd.h>

enum { MAX_PENDING_BYTES = 4 << 20, MAX_LINE_BYTES = 256 << 10, BATCH_US = 10000 };

struct qg_log {
    pthread_t writer;
    GMutex lock;
    GCond changed;
    qg_buf pending;
    qg_buf writing;
    uint64_t dropped;
    bool is_closing;
};

static void write_all(const qg_buf *text)
{
    for (size_t done = 0; done < text->length;) {
        ssize_t count = write(STDERR_FILENO, text->data + done, text->length - done);
        if (count < 0)
            return;
        done += count;
    }
}

static void *write_batches(void *data)
{
    qg_log *log = data;
    for (;;) {
        g_mutex_lock(&log->lock);
        while (!log->pending.length && !log->is_closing)
            g_cond_wait(&log->changed, &log->lock);
        qg_buf emptied = log->writing;
        log->writing = log->pending;
        log->pending = emptied;
        bool is_last = log->is_closing;
        g_mutex_unlock(&log->lock);

        write_all(&log->writing);
        qg_buf_reset(&log->writing);
        if (is_last)
            return NULL;
        g_usleep(BATCH_US);
    }
}

qg_log *qg_log_open(void)
{
    qg_log *log = g_new0(qg_log, 1);
    log->pending = log->writing = QG_BUF(MAX_PENDING_BYTES + 2 * MAX_LINE_BYTES);
    int problem = pthread_create(&log->writer, NULL, write_batches, log);
    if (problem)
        g_error("cannot start a thread: %s", g_strerror(problem));
    return log;
}

void qg_log_close(qg_log *log)
{
    g_mutex_lock(&log->lock);
    log->is_closing = true;
    g_cond_signal(&log->changed);
    g_mutex_unlock(&log->lock);

    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    if (pthread_timedjoin_np(log->writer, NULL, &deadline) != 0)
        return; /* the writer still uses the log, and ends with the process */
    qg_buf_free(&log->pending);
    qg_buf_free(&log->writing);
    g_free(log);
}

uint64_t qg_log_dropped(qg_log *log)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&log->lock);
    return log->dropped;
}

qg_buf qg_log_line(const char *level, const char *event)
{
    static _Thread_local time_t known_second;
    static _Thread_local char known_text[32];
    int64_t now_ms = g_get_real_time() / 1000;
    if (known_second != now_ms / 1000) {
        known_second = now_ms / 1000;
        strftime(known_text, sizeof known_text, "%FT%T", gmtime_r(&known_second, &(struct tm){0}));
    }
    qg_buf line = QG_BUF(MAX_LINE_BYTES);
    qg_buf_reserve(&line, 512);
    qg_buf_printf(&line, "{\"time\":\"%s.%03dZ\"", known_text, (int)(now_ms % 1000));
    qg_log_field(&line, "level", level);
    qg_log_field(&line, "event", event);
    return line;
}

static void add_name(qg_buf *line, const char *name)
{
    qg_buf_puts(line, ",\"");
    qg_buf_puts(line, name);
    qg_buf_puts(line, "\":");
}

void qg_log_field(qg_buf *line, const char *name, const char *value)
{
    if (value && *value) {
        add_name(line, name);
        qg_buf_json(line, value);
    }
}

void qg_log_number(qg_buf *line, const char *name, int64_t value)
{
    add_name(line, name);
    qg_buf_int(line, value);
}

void qg_log_write(qg_log *log, qg_buf *line)
{
    qg_buf_puts(line, "}\n");
    g_mutex_lock(&log->lock);
    bool was_empty = log->pending.length == 0;
    if (line->overflowed || log->pending.length > MAX_PENDING_BYTES)
        log->dropped++;
    else
        qg_buf_add(&log->pending, line->data, line->length);
    g_mutex_unlock(&log->lock);
    if (was_empty)
        g_cond_signal(&log->changed);
    qg_buf_free(line);
}

void qg_log_event(qg_log *log, const char *level, const char *event, const char *name, const char *value)
{
    qg_buf line = qg_log_line(level, event);
    qg_log_field(&line, name, value);
    qg_log_write(log, &line);
}
