/* Talking to an observer that may be NULL. */
#pragma once

#include "querygate/types.h"

static inline bool qg_is_cancelled(const qg_observer *observer)
{
    return observer && observer->is_cancelled && observer->is_cancelled(observer->data);
}

static inline void qg_notify(const qg_observer *observer, const char *event, const char *json)
{
    if (observer && observer->on_event)
        observer->on_event(observer->data, event, json);
}

/* `step` is a string literal. */
#define QG_NOTIFY_STEP(observer, step) qg_notify((observer), "status", "{\"step\":\"" step "\"}")
