#include "db/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CANCEL_PATIENCE_MS = 2000 };

bool qg_socket_is_readable(int socket, int timeout_ms)
{
    return poll(&(struct pollfd){.fd = socket, .events = POLLIN}, 1, timeout_ms) > 0;
}

/* A notice may quote rows, and libpq would print it on standard error. */
static void ignore_notice(void *data G_GNUC_UNUSED, const PGresult *notice G_GNUC_UNUSED)
{
}

/* libpq says what happened on one line, and guesses why on the next ones. */
static qg_status fail_with_libpq(const PGconn *pg, const char *what, qg_error *err)
{
    const char *message = PQerrorMessage(pg);
    return qg_fail(err, QG_UNAVAILABLE, "database_unavailable", "%s: %.*s", what, (int)strcspn(message, "\n"),
                   message);
}

qg_status qg_connection_open(qg_connection **out, const char *url, qg_error *err)
{
    /* The URL overrides what stands before it, and not what follows. */
    const char *const keywords[] = {"connect_timeout", "keepalives_idle", "fallback_application_name",
                                    "dbname",          "client_encoding", NULL};
    const char *const values[] = {"5", "60", "querygate", url, "UTF8", NULL};
    PGconn *pg = PQconnectdbParams(keywords, values, true);
    if (PQstatus(pg) != CONNECTION_OK || PQsetnonblocking(pg, true) != 0 || !PQenterPipelineMode(pg)) {
        fail_with_libpq(pg, "cannot connect to the database", err);
        PQfinish(pg);
        return QG_UNAVAILABLE;
    }
    PQsetNoticeReceiver(pg, ignore_notice, NULL);
    *out = g_new0(qg_connection, 1);
    (*out)->pg = pg;
    (*out)->owner = getpid();
    return QG_OK;
}

void qg_connection_close(qg_connection *connection)
{
    if (connection->owner != getpid()) {
        /* libpq's goodbye would end the parent's session, so it goes nowhere. */
        int nowhere = open("/dev/null", O_RDWR | O_CLOEXEC);
        dup3(nowhere, PQsocket(connection->pg), O_CLOEXEC);
        close(nowhere);
    }
    PQfinish(connection->pg);
    g_free(connection);
}

bool qg_connection_is_reusable(const qg_connection *connection)
{
    return connection->owner == getpid() && !qg_socket_is_readable(PQsocket(connection->pg), 0);
}

static void *send_cancel(void *request)
{
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    return NULL;
}

/* PQcancel waits without limit on a server that hangs, so it gets a thread that we can leave behind. */
static bool cancel_by(PGconn *pg, int64_t real_time_us)
{
    PGcancel *request = PQgetCancel(pg);
    pthread_t thread;
    if (!request || pthread_create(&thread, NULL, send_cancel, request) != 0) {
        PQfreeCancel(request);
        return false;
    }
    struct timespec deadline = {real_time_us / G_USEC_PER_SEC, real_time_us % G_USEC_PER_SEC * 1000};
    if (pthread_timedjoin_np(thread, NULL, &deadline) == 0)
        return true;
    pthread_detach(thread);
    return false;
}

void qg_connection_abandon(qg_connection *connection)
{
    connection->is_spent = true;
    /* A server that is still reading the statement ignores a cancel, so we repeat it until the server reacts.
     */
    int64_t deadline = g_get_real_time() + CANCEL_PATIENCE_MS * G_TIME_SPAN_MILLISECOND;
    while (g_get_real_time() < deadline && cancel_by(connection->pg, deadline))
        if (qg_socket_is_readable(PQsocket(connection->pg), 2 * QG_DB_TICK_MS))
            return;
}

qg_status qg_connection_lost(qg_connection *connection, qg_error *err)
{
    connection->is_spent = true;
    return fail_with_libpq(connection->pg, "lost the connection to the database", err);
}
