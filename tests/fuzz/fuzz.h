/* What the fuzz targets share. Each runs in tests/, and opens no connection. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Unlike assert, it stays in an optimised build. */
#define REQUIRE(condition)                                                \
    do {                                                                  \
        if (!(condition))                                                 \
            g_error("%s:%d: not so: %s", __FILE__, __LINE__, #condition); \
    } while (0)

static inline bool is_utf8(const char *text)
{
    return g_utf8_validate(text, -1, NULL);
}

/* A failure must explain itself, in text that can go into JSON. Returns whether the call succeeded. */
static inline bool succeeded(qg_status status, const qg_error *err)
{
    if (status == QG_OK)
        return true;
    REQUIRE(err->status == status && *err->code && *err->message);
    REQUIRE(is_utf8(err->message) && is_utf8(err->hint));
    return false;
}

/* The input up to any NUL, terminated, for g_free. It has no slack, so that reading past its end is caught.
 */
static inline char *terminated(const uint8_t *data, size_t size)
{
    return size ? g_strndup((const char *)data, strnlen((const char *)data, size)) : g_strdup("");
}

static void log_and_abort(const char *domain, GLogLevelFlags level, const char *message, void *data)
{
    (void)level;
    (void)data;
    g_printerr("%s: %s\n", domain ? domain : "error", message);
    abort();
}

/* A warning from GLib means that it was misused. And libFuzzer would not see the trap that g_error ends in.
 */
__attribute__((constructor)) static void abort_on_any_log(void)
{
    g_log_set_default_handler(log_and_abort, NULL);
}
