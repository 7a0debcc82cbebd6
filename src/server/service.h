/* What every request shares. */
#pragma once

#include "auth/auth.h"
#include "engine/engine.h"
#include "server/lane.h"
#include "server/log.h"
#include "server/rate.h"
#include "server/settings.h"
#include "server/workers.h"

/* There is a worker for every place in every lane, so a full lane holds up no other. */
typedef enum {
    QG_LANE_READINESS,
    QG_LANE_IDENTITY,
    QG_LANE_MEMBERSHIP,
    QG_LANE_CHECK,
    QG_LANE_QUERY,
    QG_LANE_HISTORY,
    QG_LANE_MODEL,
    QG_LANE_COUNT
} qg_lane_kind;

typedef struct qg_service {
    qg_engine *engine;
    qg_server_settings settings;
    qg_auth *auth;
    qg_log *log;
    struct qg_metrics *metrics;
    qg_workers *workers;
    qg_lane *lanes[QG_LANE_COUNT];
    qg_rate *request_rate;
    qg_rate *question_rate;

    atomic_bool is_draining;
    atomic_bool is_aborting; /* the time for draining is over */

    /* The last probe's outcome, which only the one place in QG_LANE_READINESS touches. */
    int64_t probed_us;
    qg_error unreadiness;
} qg_service;

static inline bool qg_service_has(const qg_service *service, const char *section)
{
    return qg_config_section(qg_engine_config(service->engine), section) != NULL;
}
