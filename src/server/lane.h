/*
 * A fixed number of places for one kind of work. A request that finds none waits without a thread. Tenants
 * take turns at the places that come free, and none may hold them all. Any number of threads may share a
 * lane.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct qg_lane qg_lane;

typedef struct qg_lane_limits {
    int places;
    int tenant_percent; /* for qg_share_has_room */
    int tenant_open;    /* running and waiting */
} qg_lane_limits;

/* A request's standing in a lane. Set `link.data` to the request. */
typedef struct qg_ticket {
    GList link;
    struct qg_share *share; /* NULL unless it is running or waiting */
} qg_ticket;

typedef enum { QG_LANE_ENTERED, QG_LANE_WAITING, QG_LANE_FULL } qg_entry;

qg_lane *qg_lane_new(qg_lane_limits limits);
void qg_lane_free(qg_lane *lane);

/* Once a ticket is waiting it is the lane's, and another thread may be given it at any moment. */
qg_entry qg_lane_enter(qg_lane *lane, qg_ticket *ticket, const char *tenant);
/* Gives up a place. Passes each waiting request that now has one to `admit`, under the lane's lock. */
void qg_lane_leave(qg_lane *lane, qg_ticket *ticket, void (*admit)(void *request));

/* Shows each waiting request to `may_stay`, under the lane's lock, and passes those that may not to `drop`.
 */
void qg_lane_sweep(qg_lane *lane, bool (*may_stay)(void *request), void (*drop)(void *request));

typedef struct qg_lane_load {
    int running;
    int waiting;
} qg_lane_load;

qg_lane_load qg_lane_measure(qg_lane *lane);
