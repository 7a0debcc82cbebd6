#include "base/buf.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>

enum { FIRST_CAPACITY = 1000 };

bool qg_buf_reserve(qg_buf *buf, size_t extra)
{
    if (buf->overflowed || extra > buf->limit - buf->length) {
        qg_buf_free(buf);
        buf->overflowed = true;
        return false;
    }
    size_t needed = buf->length + extra;
    if (needed >= buf->capacity) {
        /* The byte past the limit is the terminator's. */
        buf->capacity = MIN(MAX(needed, MAX(2 * buf->capacity, FIRST_CAPACITY)), buf->limit) + 1;
        buf->data = g_realloc(buf->data, buf->capacity);
    }
    return true;
}

void qg_buf_int(qg_buf *buf, long long number)
{
    char digits[24];
    char *first = digits + sizeof digits;
    unsigned long long rest = number < 0 ? 0 - (unsigned long long)number : (unsigned long long)number;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--first = '-';
    qg_buf_add(buf, first, (size_t)(digits + sizeof digits - first));
}

void qg_buf_printf(qg_buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    qg_buf_puts(buf, text);
}

int qg_buf_add_file(qg_buf *buf, const char *path)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return errno;
    char chunk[BUFSIZ];
    while (!buf->overflowed && !feof(file) && !ferror(file))
        qg_buf_add(buf, chunk, fread(chunk, 1, sizeof chunk, file));
    int problem = ferror(file) ? errno : 0;
    (void)fclose(file);
    return problem;
}

static void add_json_escape(qg_buf *buf, unsigned char byte)
{
    static const char hex[] = "0123456789abcdef";
    switch (byte) {
    case '"': qg_buf_puts(buf, "\\\""); break;
    case '\\': qg_buf_puts(buf, "\\\\"); break;
    case '\n': qg_buf_puts(buf, "\\n"); break;
    case '\t': qg_buf_puts(buf, "\\t"); break;
    default: qg_buf_add(buf, (char[]){'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]}, 6);
    }
}

/* How many leading bytes stand for themselves in a JSON string. */
static size_t json_plain_prefix(const char *text, size_t length)
{
    /* Eight bytes at a time: subtracting sets the top bit of a control, or of a byte that XOR has made zero.
     */
    const uint64_t ones = 0x0101010101010101;
    size_t at = 0;
    for (uint64_t word; at + sizeof word <= length; at += sizeof word) {
        memcpy(&word, text + at, sizeof word);
        uint64_t borrows =
            (word - ones * ' ') | ((word ^ (ones * '"')) - ones) | ((word ^ (ones * '\\')) - ones);
        if (borrows & ~word & (ones * 0x80))
            break;
    }
    while (at < length && (unsigned char)text[at] >= ' ' && text[at] != '"' && text[at] != '\\')
        at++;
    return at;
}

void qg_buf_json_bytes(qg_buf *buf, const char *text, size_t length)
{
    qg_buf_putc(buf, '"');
    for (size_t at = 0; at < length;) {
        size_t plain = json_plain_prefix(text + at, length - at);
        qg_buf_add(buf, text + at, plain);
        at += plain;
        if (at < length)
            add_json_escape(buf, (unsigned char)text[at++]);
    }
    qg_buf_putc(buf, '"');
}

void qg_buf_json(qg_buf *buf, const char *text)
{
    if (text)
        qg_buf_json_bytes(buf, text, strlen(text));
    else
        qg_buf_puts(buf, "null");
}

const char *qg_buf_text(qg_buf *buf)
{
    if (!buf->data)
        return "";
    buf->data[buf->length] = '\0';
    return buf->data;
}

char *qg_buf_steal(qg_buf *buf)
{
    if (qg_buf_reserve(buf, 0))
        qg_buf_text(buf);
    char *text = buf->data;
    *buf = QG_BUF(buf->limit);
    return text;
}

void qg_buf_reset(qg_buf *buf)
{
    buf->length = 0;
    buf->overflowed = false;
}

void qg_buf_free(qg_buf *buf)
{
    g_free(buf->data);
    *buf = QG_BUF(buf->limit);
}
