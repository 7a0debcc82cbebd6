#include "server/dispatch.h"

#include "server/admission.h"
#include "server/problem.h"
#include "server/stream.h"

static void resume(void *data)
{
    qg_exchange *exchange = data;
    exchange->has_waited = true;
    qg_workers_resume(exchange->service->workers, exchange->connection);
}

static void run_step(qg_exchange *exchange, qg_step step)
{
    qg_error err;
    exchange->step = NULL;
    if (step(exchange, &err) != QG_OK) {
        exchange->failure = err;
        qg_respond_failure(exchange);
    }
}

static qg_status refuse_crowded(qg_exchange *exchange, qg_error *err)
{
    return qg_reject(exchange, err, 429, "too_many_open_requests",
                     "this tenant is at its limit of open_requests");
}

static qg_status refuse_dropped(qg_exchange *exchange, qg_error *err)
{
    if (exchange->connection->is_broken || exchange->service->is_aborting)
        return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled before its turn");
    return qg_reject(exchange, err, 503, "overloaded",
                     "the request's turn did not come within queue_timeout_ms");
}

/* A response is sent from within its place, so that the places also bound the memory in unread responses. */
static void run_in_place(qg_exchange *exchange)
{
    qg_service *service = exchange->service;
    qg_lane *lane = service->lanes[exchange->lane];
    bool is_tenants_place = exchange->identity != NULL;
    run_step(exchange, exchange->connection->is_broken ? refuse_dropped : exchange->step);
    if (is_tenants_place)
        qg_connection_send(exchange->connection, service->settings.client_timeout_ms, &service->is_aborting);
    qg_lane_leave(lane, &exchange->ticket, resume);
}

/* Returns false if the exchange has to wait, and then it is no longer this thread's. */
static bool take_step(qg_exchange *exchange)
{
    if (exchange->has_waited) {
        exchange->has_waited = false;
        qg_connection_probe(exchange->connection);
        if (exchange->ticket.share)
            run_in_place(exchange);
        else
            run_step(exchange, refuse_dropped);
        return true;
    }
    qg_entry entry =
        qg_lane_enter(exchange->service->lanes[exchange->lane], &exchange->ticket, exchange->party);
    if (entry == QG_LANE_ENTERED)
        run_in_place(exchange);
    else if (entry == QG_LANE_FULL)
        run_step(exchange, refuse_crowded);
    return entry != QG_LANE_WAITING;
}

bool qg_dispatch(void *service, qg_connection *connection)
{
    qg_exchange *exchange = connection->exchange;
    if (!exchange) {
        exchange = connection->exchange = qg_exchange_new(service, connection);
        run_step(exchange, qg_admit);
    }
    while (exchange->step)
        if (!take_step(exchange))
            return false;
    qg_exchange_end(g_steal_pointer(&connection->exchange));
    return true;
}

static bool may_wait(void *data)
{
    qg_exchange *exchange = data;
    int64_t waited_ms = (g_get_monotonic_time() - exchange->started_us) / 1000;
    return qg_stream_tend(exchange) && waited_ms < exchange->service->settings.queue_timeout_ms;
}

void qg_dispatch_sweep(qg_service *service)
{
    for (int kind = 0; kind < QG_LANE_COUNT; kind++)
        qg_lane_sweep(service->lanes[kind], may_wait, resume);
}
