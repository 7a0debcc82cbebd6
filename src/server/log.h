/*
 * JSON lines on standard error. A thread of its own writes them in batches, so a reader that stalls costs
 * lines, which are counted, and never holds up a request.
 */
#pragma once

#include <stdint.h>

#include "base/buf.h"

typedef struct qg_log qg_log;

qg_log *qg_log_open(void);
/* Writes what is left, if the reader takes it within a second. */
void qg_log_close(qg_log *log);
uint64_t qg_log_dropped(qg_log *log);

/* A line is begun, given any number of fields, and then written, which frees it. */
qg_buf qg_log_line(const char *level, const char *event);
/* Adds nothing if `value` is NULL or empty. */
void qg_log_field(qg_buf *line, const char *name, const char *value);
void qg_log_number(qg_buf *line, const char *name, int64_t value);
void qg_log_write(qg_log *log, qg_buf *line);

/* All three steps, for a line with at most one field. */
void qg_log_event(qg_log *log, const char *level, const char *event, const char *name, const char *value);
