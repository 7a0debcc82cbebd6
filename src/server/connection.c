#include "server/connection.h"

#include <errno.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "mcp/remote.h"

enum { READ_BYTES = 32 * 1024, SLOWEST_BYTES_PER_MS = 64, POLL_MS = 100 };

qg_connection *qg_connection_new(int fd)
{
    qg_connection *connection = g_new0(qg_connection, 1);
    connection->fd = fd;
    connection->link.data = connection;
    connection->unread = QG_BUF(2 * (size_t)READ_BYTES);
    connection->output = QG_BUF(2 * QG_MAX_RESPONSE_BYTES);
    qg_http_request_init(&connection->request);
    return connection;
}

void qg_connection_free(qg_connection *connection)
{
    close(connection->fd);
    qg_http_request_clear(&connection->request);
    qg_buf_free(&connection->unread);
    qg_buf_free(&connection->output);
    g_free(connection);
}

/* Frees the memory too, so that an idle connection holds none. */
static void release(qg_buf *buf)
{
    size_t limit = buf->limit;
    qg_buf_free(buf);
    *buf = QG_BUF(limit);
}

static size_t receive(qg_connection *connection, char bytes[READ_BYTES])
{
    size_t held = connection->unread.length;
    if (held) {
        memcpy(bytes, connection->unread.data, held);
        release(&connection->unread);
        return held;
    }
    ssize_t count = recv(connection->fd, bytes, READ_BYTES, 0);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        connection->is_broken = true;
    return MAX(count, 0);
}

bool qg_connection_read(qg_connection *connection)
{
    qg_http_request *request = &connection->request;
    char bytes[READ_BYTES];
    size_t count = receive(connection, bytes);
    if (!count)
        return false;

    size_t taken = qg_http_request_feed(request, bytes, count);
    if (taken < count && !request->fault)
        qg_buf_add(&connection->unread, bytes + taken, count - taken);
    if (request->wants_continue && !request->is_complete) {
        request->wants_continue = false;
        qg_buf_puts(&connection->output, "HTTP/1.1 100 Continue\r\n\r\n");
        qg_connection_flush(connection);
    }
    return request->is_complete;
}

void qg_connection_discard(qg_connection *connection)
{
    char bytes[READ_BYTES];
    receive(connection, bytes);
}

bool qg_connection_flush(qg_connection *connection)
{
    qg_buf *output = &connection->output;
    connection->is_broken |= output->overflowed;
    while (!connection->is_broken && connection->sent < output->length) {
        ssize_t count = send(connection->fd, output->data + connection->sent,
                             output->length - connection->sent, MSG_NOSIGNAL);
        if (count >= 0)
            connection->sent += count;
        else if (errno == EAGAIN)
            return false;
        else
            connection->is_broken = true;
    }
    release(output);
    connection->sent = 0;
    return true;
}

void qg_connection_probe(qg_connection *connection)
{
    if (poll(&(struct pollfd){.fd = connection->fd, .events = POLLRDHUP}, 1, 0) > 0)
        connection->is_broken = true;
}

int64_t qg_connection_write_deadline(const qg_connection *connection, int timeout_ms)
{
    int64_t transfer_ms = (int64_t)(connection->output.length - connection->sent) / SLOWEST_BYTES_PER_MS;
    return g_get_monotonic_time() + (timeout_ms + transfer_ms) * 1000;
}

void qg_connection_send(qg_connection *connection, int timeout_ms, const atomic_bool *give_up)
{
    if (qg_connection_flush(connection))
        return;
    int64_t deadline_us = qg_connection_write_deadline(connection, timeout_ms);
    int64_t progress_us = g_get_monotonic_time();
    do {
        bool is_writable = poll(&(struct pollfd){.fd = connection->fd, .events = POLLOUT}, 1, POLL_MS) > 0;
        int64_t now_us = g_get_monotonic_time();
        if (is_writable)
            progress_us = now_us;
        if (now_us > MIN(deadline_us, progress_us + timeout_ms * (int64_t)1000) || *give_up)
            connection->is_broken = true;
    } while (!qg_connection_flush(connection));
}
