/* Checks of a set-up, each with its remedy. */
#pragma once

#include "engine/engine.h"

typedef enum { QG_HEALTH_OK, QG_HEALTH_WARNING, QG_HEALTH_FAILED, QG_HEALTH_SKIPPED } qg_health;

typedef struct qg_finding {
    const char *check; /* such as "database" */
    qg_health health;
    const char *detail;
    const char *remedy; /* or NULL; may be several lines */
} qg_finding;

/* Receives each finding as it is made. */
typedef struct qg_report {
    void (*add)(void *data, const qg_finding *finding);
    void *data;
} qg_report;

/* Runs every check, and returns the worst status among the failures. A warning is no failure. */
qg_status qg_doctor(qg_engine *engine, const qg_report *report);
