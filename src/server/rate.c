#include "server/rate.h"

#include <glib.h>

#define SECOND_NS INT64_C(1000000000)
#define MINUTE_NS (60 * SECOND_NS)

/* Each request moves its tenant's clock on by one interval, and that may run at most a minute ahead. */
struct qg_rate {
    int64_t interval_ns;
    GMutex lock;
    GHashTable *clocks_ns;
};

qg_rate *qg_rate_new(int per_minute)
{
    qg_rate *rate = g_new0(qg_rate, 1);
    rate->interval_ns = MINUTE_NS / per_minute;
    rate->clocks_ns = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    return rate;
}

void qg_rate_free(qg_rate *rate)
{
    g_hash_table_unref(rate->clocks_ns);
    g_free(rate);
}

int qg_rate_take(qg_rate *rate, const char *tenant, int64_t now_us)
{
    int64_t now_ns = now_us * 1000;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&rate->lock);
    int64_t *clock_ns = g_hash_table_lookup(rate->clocks_ns, tenant);
    if (!clock_ns) {
        clock_ns = g_new0(int64_t, 1);
        g_hash_table_insert(rate->clocks_ns, g_strdup(tenant), clock_ns);
    }
    int64_t next_ns = MAX(*clock_ns, now_ns) + rate->interval_ns;
    int64_t excess_ns = next_ns - now_ns - MINUTE_NS;
    if (excess_ns > 0)
        return (int)((excess_ns + SECOND_NS - 1) / SECOND_NS);
    *clock_ns = next_ns;
    return 0;
}

static gboolean has_caught_up(G_GNUC_UNUSED void *tenant, void *clock_ns, void *now_us)
{
    return *(int64_t *)clock_ns <= *(int64_t *)now_us * 1000;
}

void qg_rate_sweep(qg_rate *rate, int64_t now_us)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&rate->lock);
    g_hash_table_foreach_remove(rate->clocks_ns, has_caught_up, &now_us);
}
