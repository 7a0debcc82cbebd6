#include "db/exchange.h"

#include <poll.h>

#include "base/observer.h"
#include "db/meter.h"

/* libpq never shrinks its input buffer, so a connection that may have grown it past this is not kept. */
enum { KEPT_BUFFER_BYTES = 2 << 20 };

static qg_status check_patience(const qg_exchange *exchange, qg_error *err)
{
    if (qg_is_cancelled(exchange->observer))
        return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
    if (g_get_monotonic_time() > exchange->deadline_us)
        return qg_fail(err, QG_UNAVAILABLE, "database_unavailable", "the database stopped answering");
    return QG_OK;
}

static qg_status send_all(qg_connection *connection, const qg_exchange *exchange, qg_error *err)
{
    PGconn *pg = connection->pg;
    for (size_t i = 0; i < exchange->count; i++) {
        const qg_statement *statement = &exchange->statements[i];
        if (!PQsendQueryParams(pg, statement->sql, statement->parameter_count, NULL, statement->parameters,
                               NULL, NULL, 0))
            return qg_connection_lost(connection, err);
    }
    if (!PQpipelineSync(pg))
        return qg_connection_lost(connection, err);
    int unsent;
    while ((unsent = PQflush(pg)) > 0) {
        QG_TRY(check_patience(exchange, err));
        poll(&(struct pollfd){.fd = PQsocket(pg), .events = POLLIN | POLLOUT}, 1, QG_DB_TICK_MS);
    }
    return unsent == 0 ? QG_OK : qg_connection_lost(connection, err);
}

static qg_status await_result(qg_connection *connection, qg_meter *meter, const qg_exchange *exchange,
                              qg_error *err)
{
    while (PQisBusy(connection->pg)) {
        QG_TRY(check_patience(exchange, err));
        if (!qg_meter_feed(meter, QG_DB_TICK_MS))
            return qg_connection_lost(connection, err);
        if (meter->received > exchange->max_bytes)
            return qg_fail_too_large(err, exchange->max_bytes);
    }
    return PQstatus(connection->pg) == CONNECTION_OK ? QG_OK : qg_connection_lost(connection, err);
}

static qg_status receive_all(qg_exchange_reply *reply, qg_connection *connection, qg_meter *meter,
                             const qg_exchange *exchange, qg_error *err)
{
    /* Each statement gives a result and then NULL, and the sync comes last. */
    for (size_t index = 0; index <= exchange->count;) {
        QG_TRY(await_result(connection, meter, exchange, err));
        g_autoptr(PGresult) result = PQgetResult(connection->pg);
        if (!result) {
            index++;
            continue;
        }
        ExecStatusType status = PQresultStatus(result);
        if (status == PGRES_PIPELINE_SYNC)
            return QG_OK;
        if (!reply->is_error && (status == PGRES_FATAL_ERROR || index == exchange->wanted)) {
            PQclear(reply->result);
            *reply = (qg_exchange_reply){g_steal_pointer(&result), index, status == PGRES_FATAL_ERROR};
        }
    }
    return qg_connection_lost(connection, err);
}

qg_status qg_exchange_run(qg_exchange_reply *out, qg_connection *connection, const qg_exchange *exchange,
                          qg_error *err)
{
    *out = (qg_exchange_reply){0};
    QG_TRY(check_patience(exchange, err));
    qg_meter meter = {.pg = connection->pg};
    qg_status status = send_all(connection, exchange, err);
    if (status == QG_OK)
        status = receive_all(out, connection, &meter, exchange, err);
    if (!qg_meter_finish(&meter) || meter.received > KEPT_BUFFER_BYTES)
        connection->is_spent = true;
    if (status != QG_OK) {
        qg_connection_abandon(connection);
        g_clear_pointer(&out->result, PQclear);
    }
    return status;
}
