#include "base/trim.h"

#include <glib.h>
#include <stdbool.h>

static bool is_blank(const char *at)
{
    enum { NEXT_LINE = 0x85, BYTE_ORDER_MARK = 0xFEFF };
    gunichar character = g_utf8_get_char(at);
    return g_unichar_isspace(character) || character == '\v' || character == NEXT_LINE ||
           character == BYTE_ORDER_MARK;
}

const char *qg_trim(size_t *length, const char *text)
{
    const char *end = text + *length;
    while (text < end && is_blank(text))
        text = g_utf8_next_char(text);
    while (text < end && is_blank(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);
    *length = end - text;
    return text;
}
