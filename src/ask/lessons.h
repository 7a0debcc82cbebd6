/*
 * Worked examples on the caller's own tables. A small model writes what it has just seen: shown only a
 * count, it counts whatever it is asked.
 */
#pragma once

#include "ask/knowledge.h"
#include "base/arena.h"

enum { QG_MOST_LESSONS = 8 };

typedef struct qg_lesson {
    const char *question;
    const char *sql;
} qg_lesson;

/* Writes those that the view has the columns for, and returns how many. Their text is kept in `text`. */
size_t qg_write_lessons(qg_lesson out[QG_MOST_LESSONS], qg_arena *text, const qg_view *view);
