/* Where the configuration file is. */
#pragma once

#include <glib.h>

/* `given` unless it is NULL; else $QUERYGATE_CONFIG; else querygate.yaml in the current folder. */
static inline const char *qg_config_default_path(const char *given)
{
    const char *variable = g_getenv("QUERYGATE_CONFIG");
    return given ? given : variable && *variable ? variable : "querygate.yaml";
}
