#include "server/server.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/share.h"
#include "server/changes.h"
#include "server/dispatch.h"
#include "server/health.h"
#include "server/listener.h"
#include "server/metrics.h"
#include "store/store.h"

enum { SWEEP_MS = 200, DRAIN_POLL_MS = 20 };
enum { IDENTITY_PLACES = 24, MAX_MEMBERSHIP_PLACES = 32, CHECK_PLACES = 8, SPARE_WORKERS = 4 };
enum { MEMBER_PERCENT = 25 };
/* One reader is kept back for follow-up questions, which read their earlier answer from the model's lane. */
enum { HISTORY_PLACES = QG_STORE_READERS - 1 };

/* What the main thread owns. It accepts, sweeps and takes signals, and so never waits on anything else. */
typedef struct {
    qg_service *service;
    qg_listener listener;
    int signals;
    GThreadPool *reloader;
    int64_t swept_us;
    int64_t drain_started_us;
} server;

static qg_lane_limits shared_fairly(int places, int tenant_open)
{
    return (qg_lane_limits){places, QG_TENANT_PERCENT, tenant_open};
}

/* More places than connections would only wait in the pool, where members take no turns. */
static qg_lane_limits membership_limits(const qg_service *service)
{
    int places = MIN(qg_auth_max_lookups(service->auth), MAX_MEMBERSHIP_PLACES);
    return (qg_lane_limits){places, MEMBER_PERCENT, service->settings.open_requests};
}

static void start_service(qg_service *service)
{
    const qg_server_settings *settings = &service->settings;
    const qg_lane_limits limits[QG_LANE_COUNT] = {
        [QG_LANE_READINESS] = {1, 100, G_MAXINT},
        [QG_LANE_IDENTITY] = shared_fairly(IDENTITY_PLACES, G_MAXINT),
        [QG_LANE_MEMBERSHIP] = membership_limits(service),
        [QG_LANE_CHECK] = shared_fairly(CHECK_PLACES, settings->open_requests),
        [QG_LANE_QUERY] = shared_fairly(settings->max_queries, settings->open_requests),
        [QG_LANE_HISTORY] = shared_fairly(HISTORY_PLACES, settings->open_requests),
        [QG_LANE_MODEL] = shared_fairly(settings->max_generations, settings->open_requests),
    };
    int workers = SPARE_WORKERS;
    for (int kind = 0; kind < QG_LANE_COUNT; kind++) {
        service->lanes[kind] = qg_lane_new(limits[kind]);
        workers += limits[kind].places;
    }
    service->request_rate = qg_rate_new(settings->requests_per_minute);
    service->question_rate = qg_rate_new(settings->questions_per_minute);
    service->metrics = qg_metrics_new();
    service->log = qg_log_open();
    service->workers = qg_workers_start(workers, settings->client_timeout_ms, qg_dispatch, service);
}

static void stop_service(qg_service *service)
{
    qg_workers_stop(service->workers);
    qg_log_event(service->log, "info", "stopped", NULL, NULL);
    qg_log_close(service->log);
    g_free(service->metrics);
    qg_rate_free(service->question_rate);
    qg_rate_free(service->request_rate);
    for (int kind = 0; kind < QG_LANE_COUNT; kind++)
        qg_lane_free(service->lanes[kind]);
}

/* Or an operator who tightened another section would read "reloaded", and believe that it holds. */
static void report_ignored_changes(const qg_service *service)
{
    g_autofree char *sections = qg_sections_needing_restart(qg_engine_config(service->engine));
    if (sections)
        qg_log_event(service->log, "error", "restart_needed", "sections", sections);
}

static void reload(void *data, G_GNUC_UNUSED void *shared)
{
    qg_service *service = data;
    report_ignored_changes(service);
    qg_error err;
    bool is_reloaded = qg_engine_reload(service->engine, &err) == QG_OK;
    qg_metrics_add(service->metrics, is_reloaded ? QG_TALLY_RELOADS : QG_TALLY_FAILED_RELOADS, 1);
    if (is_reloaded)
        qg_log_event(service->log, "info", "reloaded", NULL, NULL);
    else
        qg_log_event(service->log, "error", "reload_failed", "message", err.message);
    /* A policy that closes a table must take effect, even if another section still names that table. */
    if (is_reloaded && qg_remote_prepare(service->engine, &err) != QG_OK)
        qg_log_event(service->log, "error", "misconfigured", "message", err.message);
}

static void accept_waiting(server *s)
{
    qg_metrics_add(s->service->metrics, QG_TALLY_TURNED_AWAY,
                   qg_listener_accept(&s->listener, s->service->workers));
}

static void take_signal(server *s)
{
    qg_service *service = s->service;
    struct signalfd_siginfo received;
    if (read(s->signals, &received, sizeof received) != sizeof received)
        return;
    if (received.ssi_signo == SIGHUP) {
        g_thread_pool_push(s->reloader, service, NULL);
    } else if (service->is_draining) {
        service->is_aborting = true;
    } else {
        service->is_draining = true;
        s->drain_started_us = s->swept_us = g_get_monotonic_time();
        accept_waiting(s);
        qg_listener_close(&s->listener);
        qg_log_event(service->log, "info", "draining", NULL, NULL);
    }
}

static void sweep(server *s, int64_t now_us)
{
    qg_service *service = s->service;
    qg_closing closing = service->is_aborting   ? QG_CLOSE_ALL_UNHANDLED
                         : service->is_draining ? QG_CLOSE_IDLE_TOO
                                                : QG_CLOSE_LATE;
    if (service->is_draining && now_us - s->drain_started_us >= service->settings.drain_ms * (int64_t)1000)
        service->is_aborting = true;
    qg_workers_sweep(service->workers, closing);
    qg_dispatch_sweep(service);
    qg_rate_sweep(service->request_rate, now_us);
    qg_rate_sweep(service->question_rate, now_us);
    s->swept_us = now_us;
}

static void run(server *s)
{
    qg_service *service = s->service;
    while (!service->is_draining || qg_workers_connections(service->workers) > 0) {
        struct pollfd watched[] = {{.fd = s->listener.fd, .events = POLLIN},
                                   {.fd = s->signals, .events = POLLIN}};
        poll(watched, G_N_ELEMENTS(watched), service->is_draining ? DRAIN_POLL_MS : SWEEP_MS);
        if (watched[0].revents)
            accept_waiting(s);
        if (watched[1].revents)
            take_signal(s);
        int64_t now_us = g_get_monotonic_time();
        if (now_us - s->swept_us >= SWEEP_MS * (int64_t)1000)
            sweep(s, now_us);
    }
}

/* Every thread inherits the mask, and so leaves these signals to the descriptor. */
static sigset_t hold_signals(void)
{
    sigset_t held;
    sigemptyset(&held);
    sigaddset(&held, SIGTERM);
    sigaddset(&held, SIGINT);
    sigaddset(&held, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &held, NULL);
    /* A closed log or a full quota is then a failed write, and not the end of the process. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return held;
}

qg_status qg_serve(qg_engine *engine, const char *listen, qg_error *err)
{
    sigset_t held = hold_signals();
    qg_service service = {.engine = engine};
    server s = {.service = &service};
    g_autoptr(qg_auth) auth = NULL;
    QG_TRY(qg_server_settings_read(&service.settings, qg_engine_config(engine), err));
    QG_TRY(qg_auth_open(&auth, qg_engine_config(engine), err));
    service.auth = auth;
    QG_TRY(qg_remote_prepare(engine, err));
    QG_TRY(qg_probe_dependencies(&service, err));
    QG_TRY(qg_auth_try_membership(auth, err));
    QG_TRY(qg_listener_open(&s.listener, listen ? listen : service.settings.listen,
                            service.settings.max_connections, err));

    s.signals = signalfd(-1, &held, SFD_CLOEXEC);
    s.reloader = g_thread_pool_new(reload, NULL, 1, true, NULL);
    start_service(&service);
    qg_log_event(service.log, "info", "listening", "url", s.listener.url);
    run(&s);
    g_thread_pool_free(s.reloader, true, true);
    stop_service(&service);
    close(s.signals);
    return QG_OK;
}
