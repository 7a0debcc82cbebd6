#include "base/share.h"

#include <glib.h>

/* A share shrinks as the places fill, or a few parties together could hold all of them. */
bool qg_share_has_room(int held, int free_places, int percent)
{
    int allowed = (free_places + held) * percent / 100;
    return free_places > 0 && held < MAX(1, allowed);
}
