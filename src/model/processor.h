/* What Linux says that this machine's processor can do. */
#pragma once

#include <glib.h>

/* Words among which are all its flags, such as avx2, for g_strfreev. Empty if Linux does not say. */
GStrv qg_processor_flags(void);
