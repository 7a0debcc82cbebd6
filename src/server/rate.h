/* A rate limit for each tenant, who may spend a minute's allowance at once. Threads may share it. */
#pragma once

#include <stdint.h>

typedef struct qg_rate qg_rate;

qg_rate *qg_rate_new(int per_minute);
void qg_rate_free(qg_rate *rate);

/* Counts a request and returns 0, or returns the seconds until there is room for one. */
int qg_rate_take(qg_rate *rate, const char *tenant, int64_t now_us);
/* Forgets the tenants whose allowance is whole again. */
void qg_rate_sweep(qg_rate *rate, int64_t now_us);
