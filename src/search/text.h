/* Plain text from a model, a document or the web. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Valid UTF-8 on one line, trimmed, with each run of spaces and control characters as one space. For g_free.
 */
char *qg_one_line(const char *text);

/* Shortens `text` in place to at most `bytes`, between words if it can. */
void qg_shorten(char *text, size_t bytes);

bool qg_same_ignoring_case(const char *a, const char *b);
