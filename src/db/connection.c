#include "db/connection.h"

#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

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
    return connection->owner == getpid() &&
           poll(&(struct pollfd){.fd = PQsocket(connection->pg), .events = POLLIN}, 1, 0) == 0;
}

static void *send_cancel(void *request)
{
    char ignored[256];
    PQcancel(request, ignored, sizeof ignored);
    PQfreeCancel(request);
    return NULL;
}

void qg_connection_abandon(qg_connection *connection)
{
    connection->is_spent = true;
    PGcancel *request = PQgetCancel(connection->pg);
    if (!request)
        return;
    /* PQcancel waits without limit on a server that hangs, so it gets a thread that we can leave behind. */
    pthread_t thread;
    if (pthread_create(&thread, NULL, send_cancel, request) != 0) {
        PQfreeCancel(request);
        return;
    }
    struct timespec patience;
    clock_gettime(CLOCK_REALTIME, &patience);
    patience.tv_sec += 2;
    if (pthread_timedjoin_np(thread, NULL, &patience) != 0)
        pthread_detach(thread);
}

qg_status qg_connection_lost(qg_connection *connection, qg_error *err)
{
    connection->is_spent = true;
    return fail_with_libpq(connection->pg, "lost the connection to the database", err);
}
