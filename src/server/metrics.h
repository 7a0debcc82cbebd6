/* Prometheus metrics. They are served without a credential, so no label names a tenant or a user. */
#pragma once

#include "server/routes.h"

typedef struct qg_metrics qg_metrics;

typedef enum { QG_TALLY_RELOADS, QG_TALLY_FAILED_RELOADS, QG_TALLY_TURNED_AWAY, QG_TALLY_COUNT } qg_tally;

/* For g_free. */
qg_metrics *qg_metrics_new(void);

/* `route` may be NULL. */
void qg_metrics_count_request(qg_metrics *metrics, const qg_route *route, int status, bool was_blocked,
                              int64_t duration_us);
void qg_metrics_add(qg_metrics *metrics, qg_tally tally, int count);

qg_status qg_serve_metrics(qg_exchange *exchange, qg_error *err);
