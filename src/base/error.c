#include "base/error.h"

#include <stdio.h>

static G_GNUC_PRINTF(3, 0) void format_text(char *out, size_t size, const char *format, va_list arguments)
{
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    g_strlcpy(out, valid, size);

    const char *end = NULL;
    g_utf8_validate(out, -1, &end);
    out[end - out] = '\0';
}

qg_status qg_vfail(qg_error *err, qg_status status, const char *code, const char *format, va_list arguments)
{
    qg_error filled = {.status = status, .position = -1};
    g_strlcpy(filled.code, code, sizeof filled.code);
    format_text(filled.message, sizeof filled.message, format, arguments);
    *err = filled;
    return status;
}

qg_status qg_fail(qg_error *err, qg_status status, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    qg_vfail(err, status, code, format, arguments);
    va_end(arguments);
    return status;
}

qg_status qg_hint(qg_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    format_text(err->hint, sizeof err->hint, format, arguments);
    va_end(arguments);
    return err->status;
}
