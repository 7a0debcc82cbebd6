/*
 * Growing text with a ceiling. Past the ceiling it empties itself and stays empty, so that cut text never
 * passes as whole. Write freely, then look at `overflowed` once.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <string.h>

typedef struct qg_buf {
    char *data; /* not terminated: use qg_buf_text */
    size_t length;
    size_t capacity;
    size_t limit;
    bool overflowed;
} qg_buf;

#define QG_BUF(ceiling) ((qg_buf){.limit = (ceiling)})

/* Makes room for `extra` more bytes, or overflows and returns false. */
bool qg_buf_reserve(qg_buf *buf, size_t extra);

static inline void qg_buf_add(qg_buf *buf, const char *bytes, size_t length)
{
    if (G_UNLIKELY(length >= buf->capacity - buf->length) && !qg_buf_reserve(buf, length))
        return;
    memcpy(buf->data + buf->length, bytes, length);
    buf->length += length;
}

static inline void qg_buf_puts(qg_buf *buf, const char *text)
{
    qg_buf_add(buf, text, strlen(text));
}

static inline void qg_buf_putc(qg_buf *buf, char byte)
{
    qg_buf_add(buf, &byte, 1);
}

void qg_buf_int(qg_buf *buf, long long number);
void qg_buf_printf(qg_buf *buf, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Appends a file, stopping if it overflows. Returns 0 or an errno. */
int qg_buf_add_file(qg_buf *buf, const char *path);

/* Appends valid UTF-8 as a quoted JSON string. */
void qg_buf_json_bytes(qg_buf *buf, const char *text, size_t length);
/* The same for a terminated string; NULL becomes null. */
void qg_buf_json(qg_buf *buf, const char *text);

/* The text so far, terminated and borrowed. */
const char *qg_buf_text(qg_buf *buf);
/* Hands over the text, for g_free, and leaves the buffer empty. NULL if it overflowed. */
char *qg_buf_steal(qg_buf *buf);
/* Empties the buffer and forgets an overflow, but keeps its memory. */
void qg_buf_reset(qg_buf *buf);
void qg_buf_free(qg_buf *buf);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_buf, qg_buf_free)
