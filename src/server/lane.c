#include "server/lane.h"

#include <string.h>

#include "base/share.h"

/* One tenant's part of a lane. It exists only while the tenant has requests there. */
typedef struct qg_share {
    int running;
    GQueue waiting; /* of tickets */
    GList turn;     /* its link in the lane's `turns`; the data is NULL while it is not there */
    char tenant[];
} qg_share;

struct qg_lane {
    qg_lane_limits limits;
    GMutex lock;
    qg_lane_load load;
    GHashTable *shares;
    GQueue turns; /* the shares that have a request waiting */
};

qg_lane *qg_lane_new(qg_lane_limits limits)
{
    qg_lane *lane = g_new0(qg_lane, 1);
    lane->limits = limits;
    lane->shares = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    return lane;
}

void qg_lane_free(qg_lane *lane)
{
    g_hash_table_unref(lane->shares);
    g_free(lane);
}

static qg_share *share_of(qg_lane *lane, const char *tenant)
{
    qg_share *share = g_hash_table_lookup(lane->shares, tenant);
    if (!share) {
        size_t size = strlen(tenant) + 1;
        share = g_malloc0(sizeof *share + size);
        g_hash_table_insert(lane->shares, memcpy(share->tenant, tenant, size), share);
    }
    return share;
}

static void give_up_turn(qg_lane *lane, qg_share *share)
{
    g_queue_unlink(&lane->turns, &share->turn);
    share->turn.data = NULL;
}

/* After any change to a share, puts it in or out of the turns. Returns false if it is no longer needed. */
static bool settle(qg_lane *lane, qg_share *share)
{
    bool wants_turn = share->waiting.length > 0;
    if (wants_turn && !share->turn.data) {
        share->turn.data = share;
        g_queue_push_tail_link(&lane->turns, &share->turn);
    } else if (!wants_turn && share->turn.data) {
        give_up_turn(lane, share);
    }
    return share->running || share->waiting.length;
}

static bool has_room(const qg_lane *lane, const qg_share *share)
{
    int free_places = lane->limits.places - lane->load.running;
    return qg_share_has_room(share->running, free_places, lane->limits.tenant_percent);
}

static void take_place(qg_lane *lane, qg_share *share)
{
    share->running++;
    lane->load.running++;
}

qg_entry qg_lane_enter(qg_lane *lane, qg_ticket *ticket, const char *tenant)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lane->lock);
    qg_share *share = share_of(lane, tenant);
    if (share->running + (int)share->waiting.length >= lane->limits.tenant_open)
        return QG_LANE_FULL;

    ticket->share = share;
    if (has_room(lane, share)) {
        take_place(lane, share);
        return QG_LANE_ENTERED;
    }
    g_queue_push_tail_link(&share->waiting, &ticket->link);
    lane->load.waiting++;
    settle(lane, share);
    return QG_LANE_WAITING;
}

/* Only shares that hold a place are passed over, so the search is short. */
static qg_share *next_in_turn(const qg_lane *lane)
{
    for (GList *turn = lane->turns.head; turn && lane->load.running < lane->limits.places; turn = turn->next)
        if (has_room(lane, turn->data))
            return turn->data;
    return NULL;
}

static void *admit_first(qg_lane *lane, qg_share *share)
{
    void *request = g_queue_pop_head_link(&share->waiting)->data;
    lane->load.waiting--;
    take_place(lane, share);
    give_up_turn(lane, share);
    settle(lane, share);
    return request;
}

void qg_lane_leave(qg_lane *lane, qg_ticket *ticket, void (*admit)(void *request))
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lane->lock);
    qg_share *share = g_steal_pointer(&ticket->share);
    share->running--;
    lane->load.running--;
    if (share->turn.data) /* those who waited while it ran go first */
        give_up_turn(lane, share);
    if (!settle(lane, share))
        g_hash_table_remove(lane->shares, share->tenant);
    for (qg_share *next; (next = next_in_turn(lane));)
        admit(admit_first(lane, next));
}

void qg_lane_sweep(qg_lane *lane, bool (*may_stay)(void *request), void (*drop)(void *request))
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lane->lock);
    GHashTableIter shares;
    g_hash_table_iter_init(&shares, lane->shares);
    for (qg_share *share; g_hash_table_iter_next(&shares, NULL, (void **)&share);) {
        for (GList *link = share->waiting.head, *next; link; link = next) {
            next = link->next;
            if (may_stay(link->data))
                continue;
            g_queue_unlink(&share->waiting, link);
            lane->load.waiting--;
            ((qg_ticket *)link)->share = NULL;
            drop(link->data);
        }
        if (!settle(lane, share))
            g_hash_table_iter_remove(&shares);
    }
}

qg_lane_load qg_lane_measure(qg_lane *lane)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lane->lock);
    return lane->load;
}
