/* Spelling out the characters that could drive a terminal or reorder what it shows. */
#pragma once

#include "base/buf.h"

/*
 * Appends the first `length` bytes of terminated text. Such characters, other than those in `kept`, appear as
 * in JSON, and bytes that are not UTF-8 become U+FFFD.
 */
void qg_buf_escaped(qg_buf *out, const char *text, size_t length, const char *kept);

/* How many leading bytes are printable ASCII, and so need no escaping. */
size_t qg_plain_prefix(const char *text, size_t length);

/* How many terminal columns escaped text takes. */
size_t qg_display_width(const char *text, size_t length);
