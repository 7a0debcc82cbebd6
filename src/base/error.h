/* Filling in a qg_error. Text that does not fit is cut between characters, and is always valid UTF-8. */
#pragma once

#include <glib.h>
#include <stdarg.h>

#include "querygate/types.h"

/* Returns from the calling function unless `call` gives QG_OK. */
#define QG_TRY(call)                 \
    do {                             \
        qg_status qg_tried = (call); \
        if (qg_tried != QG_OK)       \
            return qg_tried;         \
    } while (0)

/* Overwrites all of `err` and returns `status`. The arguments may point into `err`. */
qg_status qg_fail(qg_error *err, qg_status status, const char *code, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
qg_status qg_vfail(qg_error *err, qg_status status, const char *code, const char *format, va_list arguments)
    G_GNUC_PRINTF(4, 0);

/* Adds advice to a failure and returns its status. */
qg_status qg_hint(qg_error *err, const char *format, ...) G_GNUC_PRINTF(2, 3);
