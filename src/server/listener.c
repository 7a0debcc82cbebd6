#include "server/listener.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/resource.h>
#include <unistd.h>

/* Descriptors are kept back for the database, the model and the store. */
enum { RESERVED_FILES = 512, ACCEPTS_AT_ONCE = 1024 };

static qg_status resolve(struct addrinfo **out, const char *address, qg_error *err)
{
    const char *colon = strrchr(address, ':');
    if (!colon || colon == address || !g_ascii_string_to_unsigned(colon + 1, 10, 0, 65535, NULL, NULL))
        return qg_fail(err, QG_INVALID, "bad_config",
                       "cannot listen on \"%s\": write HOST:PORT, such as 127.0.0.1:8080 or [::1]:8080",
                       address);
    int brackets = address[0] == '[' && colon[-1] == ']';
    g_autofree char *host = g_strndup(address + brackets, colon - address - 2 * brackets);
    int problem = getaddrinfo(host, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, out);
    if (problem)
        return qg_fail(err, QG_INVALID, "bad_config", "cannot listen on %s: %s", address,
                       gai_strerror(problem));
    return QG_OK;
}

/* Accepted sockets inherit TCP_NODELAY. */
static bool listen_at(int fd, const struct addrinfo *place)
{
    int on = 1;
    return fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
           setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
           bind(fd, place->ai_addr, place->ai_addrlen) == 0 && listen(fd, SOMAXCONN) == 0;
}

static void find_url(qg_listener *listener)
{
    struct sockaddr_storage place = {0};
    socklen_t size = sizeof place;
    char host[100] = "";
    char port[8] = "";
    getsockname(listener->fd, (struct sockaddr *)&place, &size);
    getnameinfo((struct sockaddr *)&place, size, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    g_snprintf(listener->url, sizeof listener->url, strchr(host, ':') ? "http://[%s]:%s" : "http://%s:%s",
               host, port);
}

static int room_for_connections(int wanted)
{
    struct rlimit files;
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, (rlim_t)wanted + RESERVED_FILES));
    setrlimit(RLIMIT_NOFILE, &files);
    return MIN((rlim_t)wanted, files.rlim_cur - MIN(RESERVED_FILES, files.rlim_cur / 2));
}

qg_status qg_listener_open(qg_listener *out, const char *address, int max_connections, qg_error *err)
{
    struct addrinfo *place = NULL;
    qg_status status = resolve(&place, address, err);
    if (!place)
        return status;
    out->fd = socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int problem = listen_at(out->fd, place) ? 0 : errno;
    freeaddrinfo(place);
    if (problem) {
        qg_listener_close(out);
        return qg_fail(err, QG_INVALID, "bad_config", "cannot listen on %s: %s", address,
                       g_strerror(problem));
    }
    out->max_connections = room_for_connections(max_connections);
    find_url(out);
    return QG_OK;
}

void qg_listener_close(qg_listener *listener)
{
    if (listener->fd >= 0)
        close(listener->fd);
    listener->fd = -1;
}

static void turn_away(int fd)
{
    static const char response[] =
        "HTTP/1.1 503 Service Unavailable\r\nContent-Type: application/problem+json\r\nRetry-After: 1\r\n"
        "Connection: close\r\n\r\n{\"title\":\"Service Unavailable\",\"status\":503,"
        "\"code\":\"too_many_connections\",\"detail\":\"the server has reached server.max_connections\"}";
    char request[4096];
    recv(fd, request, sizeof request, 0); /* closing on unread input would destroy the response */
    send(fd, response, sizeof response - 1, MSG_NOSIGNAL);
    close(fd);
}

int qg_listener_accept(const qg_listener *listener, qg_workers *workers)
{
    int turned_away = 0;
    for (int i = 0; i < ACCEPTS_AT_ONCE; i++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (fd < 0) {
            if (errno == EMFILE || errno == ENFILE) /* the socket stays ready, and we would spin */
                g_usleep(10000);
            break;
        }
        if (qg_workers_connections(workers) < listener->max_connections) {
            qg_workers_adopt(workers, fd);
        } else {
            turn_away(fd);
            turned_away++;
        }
    }
    return turned_away;
}
