#include "base/escape.h"

#include <stdint.h>

size_t qg_plain_prefix(const char *text, size_t length)
{
    /* Eight bytes at a time: taking 0x20 sets the top bit of a control, and adding 1 that of DEL. */
    const uint64_t ones = 0x0101010101010101;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        if ((word | (word - ones * ' ') | (word + ones)) & (ones * 0x80))
            break;
    }
    while (at < length && g_ascii_isprint(text[at]))
        at++;
    return at;
}

static bool is_hazard(gunichar c)
{
    bool is_control = c < ' ' || (c >= 0x7F && c <= 0x9F);
    bool breaks_or_reorders = (c >= 0x2028 && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    return is_control || breaks_or_reorders;
}

static void add_escape(qg_buf *out, gunichar c)
{
    char escape[8];
    g_snprintf(escape, sizeof escape, "\\u%04x", c);
    qg_buf_puts(out, c == '\n' ? "\\n" : c == '\t' ? "\\t" : c == '\r' ? "\\r" : escape);
}

void qg_buf_escaped(qg_buf *out, const char *text, size_t length, const char *kept)
{
    for (const char *end = text + length;;) {
        size_t plain = qg_plain_prefix(text, (size_t)(end - text));
        qg_buf_add(out, text, plain);
        text += plain;
        if (text == end)
            return;
        gunichar c = g_utf8_get_char_validated(text, end - text);
        bool is_valid = c <= 0x10FFFF;
        size_t size = is_valid ? (size_t)g_utf8_skip[(unsigned char)*text] : 1;
        if (!is_valid)
            qg_buf_puts(out, "\xEF\xBF\xBD");
        else if (is_hazard(c) && !strchr(kept, *text))
            add_escape(out, c);
        else
            qg_buf_add(out, text, size);
        text += size;
    }
}

size_t qg_display_width(const char *text, size_t length)
{
    size_t width = qg_plain_prefix(text, length);
    for (const char *at = text + width; at < text + length; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        width += g_unichar_iszerowidth(c) ? 0 : g_unichar_iswide(c) ? 2 : 1;
    }
    return width;
}
