/* Standard input, as people save it. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Far more than any SQL or question may be, even as JSON. */
enum { QG_MAX_INPUT_BYTES = 1 << 20 };

/* Start with it zeroed. */
typedef struct qg_lines {
    char *buffer;
    size_t start;
    size_t end;
    bool has_ended;
    size_t number; /* of the last line, from 1 */
} qg_lines;

/* Whether qg_lines_next can return without waiting for input. */
bool qg_lines_is_ready(const qg_lines *lines);
/*
 * Lends the next line without its ending or a byte-order mark, terminated and writable; or NULL at the end.
 * QG_REFUSED skips a line that is too long, and QG_INVALID means that the input cannot be read at all.
 */
qg_status qg_lines_next(char **out, size_t *length, qg_lines *lines, qg_error *err);
void qg_lines_clear(qg_lines *lines);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_lines, qg_lines_clear)
