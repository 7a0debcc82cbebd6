#include "mcp/pipe.h"

#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "mcp/response.h"

enum { WORKERS_PER_POOL = 8, MAX_OPEN_CALLS = 256 };

typedef struct {
    qg_remote remote;
    GThreadPool *queries;
    GThreadPool *generations;
    GMutex lock;
    GCond call_ended;
    GQueue calls;
} session;

typedef struct {
    qg_mcp_message *message;
    atomic_bool is_cancelled;
} call;

/* One fwrite, so that lines from several threads never mix. */
static void send_line(qg_buf *line)
{
    qg_buf_putc(line, '\n');
    fwrite(line->data, 1, line->length, stdout);
    fflush(stdout);
}

static void send_progress(void *data, const char *event, const char *json)
{
    call *c = data;
    g_auto(qg_buf) line = QG_BUF(QG_MAX_RESPONSE_BYTES);
    if (!c->is_cancelled && qg_mcp_write_progress(&line, c->message, event, json))
        send_line(&line);
}

/* The end of the input cancels nothing, so that `querygate mcp < file` works. A closed output does. */
static bool is_cancelled(void *data)
{
    call *c = data;
    return c->is_cancelled || poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, 0) > 0;
}

static void answer(call *c, const session *s)
{
    qg_observer observer = {send_progress, is_cancelled, c};
    qg_remote remote = s->remote;
    remote.request.observer = &observer;

    qg_error err;
    g_auto(qg_buf) line = QG_BUF(QG_MAX_RESPONSE_BYTES);
    qg_status status = c->is_cancelled ? QG_CANCELLED : qg_mcp_respond(&line, &remote, c->message, &err);
    if (status == QG_CANCELLED || c->is_cancelled)
        return;
    if (status != QG_OK) {
        fprintf(stderr, "querygate: %s\n", err.message);
        qg_conceal_service_fault(&err);
        qg_mcp_write_failure(&line, c->message, &err);
    }
    send_line(&line);
}

static void work(void *call_data, void *session_data)
{
    call *c = call_data;
    session *s = session_data;
    answer(c, s);

    g_mutex_lock(&s->lock);
    g_queue_remove(&s->calls, c);
    g_cond_signal(&s->call_ended);
    g_mutex_unlock(&s->lock);
    qg_mcp_message_free(c->message);
    g_free(c);
}

static void start_call(session *s, qg_mcp_message *message)
{
    call *c = g_new0(call, 1);
    c->message = message;

    g_mutex_lock(&s->lock);
    while (s->calls.length >= MAX_OPEN_CALLS)
        g_cond_wait(&s->call_ended, &s->lock);
    g_queue_push_tail(&s->calls, c);
    g_mutex_unlock(&s->lock);
    g_thread_pool_push(qg_mcp_needs(message) == QG_NEEDS_MODEL ? s->generations : s->queries, c, NULL);
}

static void cancel_call(session *s, const char *id)
{
    g_mutex_lock(&s->lock);
    for (GList *link = s->calls.head; link; link = link->next) {
        call *c = link->data;
        if (g_strcmp0(c->message->id, id) == 0)
            c->is_cancelled = true;
    }
    g_mutex_unlock(&s->lock);
}

static void take_message(session *s, const char *text, size_t length)
{
    qg_mcp_message *message = qg_mcp_read(s->remote.engine, text, length, NULL);
    if (message->kind == QG_MCP_CALL_TOOL) {
        start_call(s, message);
        return;
    }
    if (message->kind == QG_MCP_CANCEL)
        cancel_call(s, message->id);
    else if (qg_mcp_wants_response(message))
        answer(&(call){.message = message}, s);
    qg_mcp_message_free(message);
}

/* Keeps one byte more than a message may have, which is enough to refuse it. */
static bool read_line(qg_buf *line)
{
    qg_buf_reset(line);
    int byte;
    while ((byte = getc_unlocked(stdin)) != EOF && byte != '\n')
        if (line->length <= QG_MAX_REQUEST_BYTES)
            qg_buf_putc(line, (char)byte);
    return byte != EOF || line->length > 0;
}

void qg_mcp_serve_stdio(qg_engine *engine, const qg_caller *caller, bool may_inspect)
{
    signal(SIGPIPE, SIG_IGN);
    session s = {.remote = {.engine = engine, .request.caller = *caller, .may_inspect = may_inspect}};
    s.queries = g_thread_pool_new(work, &s, WORKERS_PER_POOL, true, NULL);
    s.generations = g_thread_pool_new(work, &s, WORKERS_PER_POOL, true, NULL);

    g_auto(qg_buf) line = QG_BUF(2 * (size_t)QG_MAX_REQUEST_BYTES);
    while (read_line(&line))
        if (strspn(qg_buf_text(&line), " \t\r") < line.length)
            take_message(&s, line.data, line.length);

    g_thread_pool_free(s.queries, false, true);
    g_thread_pool_free(s.generations, false, true);
}
