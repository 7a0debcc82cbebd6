#include "db/meter.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "db/connection.h"

/* Always fits an empty socket pair, and a small thread's stack. */
enum { CHUNK_BYTES = 32 * 1024 };

static bool start_relay(qg_meter *meter)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, pair) != 0)
        return false;
    meter->is_relaying = true;
    meter->inlet = pair[1];
    meter->server = fcntl(PQsocket(meter->pg), F_DUPFD_CLOEXEC, 0);
    bool is_in_place = meter->server >= 0 && dup3(pair[0], PQsocket(meter->pg), O_CLOEXEC) >= 0;
    close(pair[0]);
    return is_in_place;
}

static bool relay_chunk(qg_meter *meter)
{
    char chunk[CHUNK_BYTES];
    ssize_t length = recv(meter->server, chunk, sizeof chunk, 0);
    if (length < 0 && (errno == EAGAIN || errno == EINTR))
        return true;
    if (length <= 0)
        return shutdown(meter->inlet, SHUT_WR) == 0; /* libpq meets the end too, and words the error */
    meter->received += (size_t)length;
    return send(meter->inlet, chunk, (size_t)length, MSG_NOSIGNAL) == length;
}

bool qg_meter_feed(qg_meter *meter, int timeout_ms)
{
    if (!meter->has_read) {
        meter->has_read = qg_socket_is_readable(PQsocket(meter->pg), timeout_ms);
        return !meter->has_read || PQconsumeInput(meter->pg);
    }
    if (!meter->is_relaying && !start_relay(meter))
        return false;
    bool is_drained = !qg_socket_is_readable(PQsocket(meter->pg), 0);
    if (is_drained && qg_socket_is_readable(meter->server, timeout_ms) && !relay_chunk(meter))
        return false;
    /* Even with nothing new, since the TLS library may still hold part of a record. */
    return PQconsumeInput(meter->pg);
}

bool qg_meter_finish(qg_meter *meter)
{
    if (!meter->is_relaying)
        return true;
    int socket = PQsocket(meter->pg); /* -1 once libpq has closed it */
    bool is_drained = socket >= 0 && !qg_socket_is_readable(socket, 0);
    bool is_restored = socket >= 0 && dup3(meter->server, socket, O_CLOEXEC) >= 0;
    if (meter->server >= 0)
        close(meter->server);
    close(meter->inlet);
    return is_drained && is_restored;
}
