/* How much of a fixed number of places, such as threads or connections, one party may hold. */
#pragma once

#include <stdbool.h>

enum { QG_TENANT_PERCENT = 75 };

/*
 * Whether a party that holds `held` places may take one of the `free_places`. It may have `percent` of those
 * that no other party holds, and always one.
 *
 * Every share grows when a place comes free, so one release may let several waiters in. A party that holds
 * more than one that is refused is refused too.
 */
bool qg_share_has_room(int held, int free_places, int percent);
