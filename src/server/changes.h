/* What a reload leaves out. */
#pragma once

#include "base/config.h"

/*
 * The names of the sections that need a restart and now differ in `running`'s file, with commas between. NULL
 * if there are none, or the file cannot be read. Free it with g_free.
 */
char *qg_sections_needing_restart(const qg_config *running);
