#include "model/sink.h"

static void add_byte(qg_sink *sink, char byte)
{
    bool continues = (byte & 0xC0) == 0x80;
    if (sink->partial_length > 0 && !continues) {
        qg_buf_puts(&sink->text, "\uFFFD");
        sink->partial_length = 0;
    }
    sink->partial[sink->partial_length++] = byte;
    size_t needed = (guchar)g_utf8_skip[(guchar)sink->partial[0]];
    if (sink->partial_length < MIN(needed, sizeof sink->partial))
        return;
    if (g_utf8_validate_len(sink->partial, sink->partial_length, NULL))
        qg_buf_add(&sink->text, sink->partial, sink->partial_length);
    else
        qg_buf_puts(&sink->text, "\uFFFD");
    sink->partial_length = 0;
}

bool qg_sink_add(qg_sink *sink, const char *bytes, size_t length)
{
    if (sink->stopped)
        return false;
    size_t before = sink->text.length;
    for (size_t i = 0; i < length && !sink->text.overflowed; i++)
        add_byte(sink, bytes[i]);
    if (sink->text.overflowed)
        return false;
    size_t after = sink->text.length;
    if (sink->prompt->on_text && after > before)
        sink->stopped =
            !sink->prompt->on_text(sink->prompt->data, qg_buf_text(&sink->text), after, after - before);
    return !sink->stopped;
}
