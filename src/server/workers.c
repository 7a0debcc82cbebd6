#include "server/workers.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

/* Idle connections outlast a balancer's usual 60 s, so that it is the one to close them. */
enum { IDLE_MS = 75000, LINGER_MS = 5000 };

struct qg_workers {
    qg_handler handler;
    void *data;
    int client_timeout_ms;
    GPtrArray *threads;
    int epoll;

    /* Holds resumed connections, or the qg_workers itself to end a thread. `wake` counts them. */
    GAsyncQueue *posted;
    int wake;

    GMutex lock;
    GQueue connections;
};

typedef enum { GO_ON, WAIT_TO_READ, WAIT_TO_WRITE, HANDED_OVER, CLOSE } next_move;

/* Reports `fd` to one thread, once. The caller must not touch `owner` afterwards. */
static bool arm(qg_workers *workers, int operation, int fd, uint32_t events, void *owner)
{
    struct epoll_event event = {.events = events | EPOLLONESHOT, .data.ptr = owner};
    return epoll_ctl(workers->epoll, operation, fd, &event) == 0;
}

static void allow(qg_connection *connection, int ms)
{
    connection->deadline_us = g_get_monotonic_time() + ms * (int64_t)1000;
}

static void await_request(qg_connection *connection, int ms)
{
    connection->phase = QG_READING;
    connection->is_idle = true;
    allow(connection, ms);
}

static next_move read_request(qg_workers *workers, qg_connection *connection)
{
    if (qg_connection_read(connection)) {
        connection->deadline_us = 0;
        connection->is_idle = false;
        connection->phase = QG_HANDLING;
        return GO_ON;
    }
    /* The time runs from a request's first byte, so that dripping it gains nothing. */
    if (atomic_exchange(&connection->is_idle, false))
        allow(connection, workers->client_timeout_ms);
    return connection->is_broken ? CLOSE : WAIT_TO_READ;
}

static next_move write_response(qg_workers *workers, qg_connection *connection)
{
    if (!qg_connection_flush(connection)) {
        if (!connection->deadline_us)
            connection->deadline_us = qg_connection_write_deadline(connection, workers->client_timeout_ms);
        return WAIT_TO_WRITE;
    }
    if (connection->is_broken)
        return CLOSE;
    if (connection->request.fault) {
        shutdown(connection->fd, SHUT_WR);
        connection->phase = QG_LINGERING;
        allow(connection, LINGER_MS);
        return WAIT_TO_READ;
    }
    if (!connection->request.keeps_alive)
        return CLOSE;
    qg_http_request_clear(&connection->request);
    qg_http_request_init(&connection->request);
    await_request(connection, IDLE_MS);
    return connection->unread.length ? GO_ON : WAIT_TO_READ;
}

static next_move advance(qg_workers *workers, qg_connection *connection)
{
    switch (connection->phase) {
    case QG_READING: return read_request(workers, connection);
    case QG_HANDLING:
        if (!workers->handler(workers->data, connection))
            return HANDED_OVER;
        connection->phase = QG_WRITING;
        return GO_ON;
    case QG_WRITING: return write_response(workers, connection);
    case QG_LINGERING: qg_connection_discard(connection); break;
    }
    return connection->is_broken ? CLOSE : WAIT_TO_READ;
}

static void close_connection(qg_workers *workers, qg_connection *connection)
{
    g_mutex_lock(&workers->lock);
    g_queue_unlink(&workers->connections, &connection->link);
    g_mutex_unlock(&workers->lock);
    qg_connection_free(connection);
}

static void serve(qg_workers *workers, qg_connection *connection)
{
    next_move move;
    do
        move = advance(workers, connection);
    while (move == GO_ON);
    if (move == HANDED_OVER)
        return;
    if (move == CLOSE ||
        !arm(workers, EPOLL_CTL_MOD, connection->fd, move == WAIT_TO_READ ? EPOLLIN : EPOLLOUT, connection))
        close_connection(workers, connection);
}

static void post(qg_workers *workers, void *item)
{
    g_async_queue_push(workers->posted, item);
    eventfd_write(workers->wake, 1);
}

static void *take_posted(qg_workers *workers)
{
    eventfd_t one;
    eventfd_read(workers->wake, &one);
    arm(workers, EPOLL_CTL_MOD, workers->wake, EPOLLIN, NULL);
    return g_async_queue_pop(workers->posted);
}

static void *work(void *data)
{
    qg_workers *workers = data;
    for (;;) {
        struct epoll_event event;
        if (epoll_wait(workers->epoll, &event, 1, -1) != 1)
            continue;
        void *item = event.data.ptr ? event.data.ptr : take_posted(workers);
        if (item == workers)
            return NULL;
        serve(workers, item);
    }
}

qg_workers *qg_workers_start(int count, int client_timeout_ms, qg_handler handler, void *data)
{
    qg_workers *workers = g_new(qg_workers, 1);
    *workers = (qg_workers){
        .handler = handler,
        .data = data,
        .client_timeout_ms = client_timeout_ms,
        .threads = g_ptr_array_new(),
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .posted = g_async_queue_new(),
        .wake = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE),
    };
    if (!arm(workers, EPOLL_CTL_ADD, workers->wake, EPOLLIN, NULL))
        g_error("cannot make an epoll set: %s", g_strerror(errno));
    for (int i = 0; i < count; i++)
        g_ptr_array_add(workers->threads, g_thread_new("worker", work, workers));
    return workers;
}

void qg_workers_stop(qg_workers *workers)
{
    for (guint i = 0; i < workers->threads->len; i++)
        post(workers, workers);
    for (guint i = 0; i < workers->threads->len; i++)
        g_thread_join(workers->threads->pdata[i]);
    g_ptr_array_unref(workers->threads);
    g_async_queue_unref(workers->posted);
    close(workers->wake);
    close(workers->epoll);
    g_free(workers);
}

void qg_workers_adopt(qg_workers *workers, int fd)
{
    qg_connection *connection = qg_connection_new(fd);
    await_request(connection, workers->client_timeout_ms);
    g_mutex_lock(&workers->lock);
    g_queue_push_tail_link(&workers->connections, &connection->link);
    g_mutex_unlock(&workers->lock);
    if (!arm(workers, EPOLL_CTL_ADD, fd, EPOLLIN, connection))
        close_connection(workers, connection);
}

void qg_workers_resume(qg_workers *workers, qg_connection *connection)
{
    post(workers, connection);
}

int qg_workers_connections(qg_workers *workers)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&workers->lock);
    return workers->connections.length;
}

void qg_workers_sweep(qg_workers *workers, qg_closing closing)
{
    int64_t now_us = g_get_monotonic_time();
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&workers->lock);
    for (GList *link = workers->connections.head; link; link = link->next) {
        qg_connection *connection = link->data;
        int64_t deadline_us = connection->deadline_us;
        /* Either shutdown wakes a worker, which frees it. Ending only the reading lets a late request finish.
         */
        if (deadline_us && (deadline_us < now_us || closing == QG_CLOSE_ALL_UNHANDLED))
            shutdown(connection->fd, SHUT_RDWR);
        else if (closing == QG_CLOSE_IDLE_TOO && connection->is_idle)
            shutdown(connection->fd, SHUT_RD);
    }
}
