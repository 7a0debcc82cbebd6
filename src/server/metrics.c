#include "server/metrics.h"

enum { FIRST_STATUS = 200, STATUS_COUNT = 400, OTHER_ROUTE = QG_ROUTE_COUNT };

static const struct {
    int64_t us;
    const char *label;
} buckets[] = {{1000, "0.001"},  {2500, "0.0025"}, {5000, "0.005"},  {10000, "0.01"},  {25000, "0.025"},
               {50000, "0.05"},  {100000, "0.1"},  {250000, "0.25"}, {500000, "0.5"},  {1000000, "1"},
               {2500000, "2.5"}, {5000000, "5"},   {10000000, "10"}, {30000000, "30"}, {INT64_MAX, "+Inf"}};

typedef struct {
    atomic_ullong by_status[STATUS_COUNT];
    atomic_ullong by_bucket[G_N_ELEMENTS(buckets)];
    atomic_ullong total_us;
    atomic_ullong blocked;
} route_counts;

struct qg_metrics {
    route_counts routes[QG_ROUTE_COUNT + 1];
    atomic_ullong tallies[QG_TALLY_COUNT];
};

qg_metrics *qg_metrics_new(void)
{
    return g_new0(qg_metrics, 1);
}

void qg_metrics_count_request(qg_metrics *metrics, const qg_route *route, int status, bool was_blocked,
                              int64_t duration_us)
{
    route_counts *counts = &metrics->routes[route ? route - qg_routes : OTHER_ROUTE];
    size_t bucket = 0;
    while (duration_us > buckets[bucket].us)
        bucket++;
    counts->by_status[CLAMP(status - FIRST_STATUS, 0, STATUS_COUNT - 1)]++;
    counts->by_bucket[bucket]++;
    counts->total_us += duration_us;
    counts->blocked += was_blocked;
}

void qg_metrics_add(qg_metrics *metrics, qg_tally tally, int count)
{
    metrics->tallies[tally] += count;
}

static void declare(qg_buf *out, const char *name, const char *type, const char *help)
{
    qg_buf_printf(out, "# HELP querygate_%s %s\n# TYPE querygate_%s %s\n", name, help, name, type);
}

static void write_single(qg_buf *out, const char *name, const char *type, const char *help,
                         unsigned long long value)
{
    declare(out, name, type, help);
    qg_buf_printf(out, "querygate_%s %llu\n", name, value);
}

static void write_statuses(qg_buf *out, const char *route, const route_counts *counts)
{
    for (int i = 0; i < STATUS_COUNT; i++)
        if (counts->by_status[i])
            qg_buf_printf(out, "querygate_requests_total{route=\"%s\",status=\"%d\"} %llu\n", route,
                          FIRST_STATUS + i, counts->by_status[i]);
}

static void write_blocked(qg_buf *out, const char *route, const route_counts *counts)
{
    qg_buf_printf(out, "querygate_blocked_total{route=\"%s\"} %llu\n", route, counts->blocked);
}

static void write_durations(qg_buf *out, const char *route, const route_counts *counts)
{
    unsigned long long so_far = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(buckets); i++) {
        so_far += counts->by_bucket[i];
        qg_buf_printf(out, "querygate_request_duration_seconds_bucket{route=\"%s\",le=\"%s\"} %llu\n", route,
                      buckets[i].label, so_far);
    }
    unsigned long long total_us = counts->total_us;
    qg_buf_printf(out, "querygate_request_duration_seconds_sum{route=\"%s\"} %llu.%06llu\n", route,
                  total_us / G_USEC_PER_SEC, total_us % G_USEC_PER_SEC);
    qg_buf_printf(out, "querygate_request_duration_seconds_count{route=\"%s\"} %llu\n", route, so_far);
}

static void write_used_routes(qg_buf *out, const qg_metrics *metrics,
                              void (*write)(qg_buf *out, const char *route, const route_counts *counts))
{
    for (int i = 0; i <= OTHER_ROUTE; i++)
        if (metrics->routes[i].total_us)
            write(out, i == OTHER_ROUTE ? "other" : qg_routes[i].path, &metrics->routes[i]);
}

static void write_lanes(qg_buf *out, const qg_service *service)
{
    static const char *const names[QG_LANE_COUNT] = {"readiness", "identity", "membership", "check",
                                                     "query",     "history",  "model"};
    declare(out, "lane_requests", "gauge", "Requests that are running or waiting their turn.");
    for (int kind = 0; kind < QG_LANE_COUNT; kind++) {
        qg_lane_load load = qg_lane_measure(service->lanes[kind]);
        qg_buf_printf(out, "querygate_lane_requests{lane=\"%s\",state=\"running\"} %d\n", names[kind],
                      load.running);
        qg_buf_printf(out, "querygate_lane_requests{lane=\"%s\",state=\"waiting\"} %d\n", names[kind],
                      load.waiting);
    }
}

qg_status qg_serve_metrics(qg_exchange *exchange, G_GNUC_UNUSED qg_error *err)
{
    const qg_service *service = exchange->service;
    const qg_metrics *metrics = service->metrics;
    g_auto(qg_buf) out = QG_BUF(QG_MAX_RESPONSE_BYTES);

    declare(&out, "requests_total", "counter",
            "Finished requests. A stream counts with the status of its error.");
    write_used_routes(&out, metrics, write_statuses);
    declare(&out, "blocked_total", "counter", "Requests that were refused or blocked, with the status 200.");
    write_used_routes(&out, metrics, write_blocked);
    declare(&out, "request_duration_seconds", "histogram", "From a request's last byte to its response's.");
    write_used_routes(&out, metrics, write_durations);
    write_lanes(&out, service);
    write_single(&out, "connections", "gauge", "Open connections.", qg_workers_connections(service->workers));
    write_single(&out, "refused_connections_total", "counter", "Connections past max_connections.",
                 metrics->tallies[QG_TALLY_TURNED_AWAY]);
    write_single(&out, "reloads_total", "counter", "Policies reloaded.", metrics->tallies[QG_TALLY_RELOADS]);
    write_single(&out, "failed_reloads_total", "counter", "Reloads that kept the old policy.",
                 metrics->tallies[QG_TALLY_FAILED_RELOADS]);
    write_single(&out, "dropped_log_lines_total", "counter",
                 "Lines lost because the log's reader fell behind.", qg_log_dropped(service->log));
    return qg_respond(exchange, 200, "text/plain; version=0.0.4; charset=utf-8", out.data, out.length);
}
