/* Memory that is freed all at once. Like GLib's allocator, it ends the process when memory runs out. */
#pragma once

#include <glib.h>
#include <stddef.h>

/* Zeroed, it is empty. It may also start on the caller's own buffer: `{.next = buffer, .room = size}`. */
typedef struct qg_arena {
    char *next;
    size_t room;
    size_t total; /* bytes taken from the heap */
    struct qg_arena_block *blocks;
} qg_arena;

/* Returns zeroed memory, aligned for pointers and doubles. */
void *qg_arena_alloc(qg_arena *arena, size_t size);
#define QG_NEW(arena, type, count) ((type *)qg_arena_alloc((arena), sizeof(type) * (count)))

char *qg_arena_strndup(qg_arena *arena, const char *text, size_t length);
/* NULL stays NULL. */
char *qg_arena_strdup(qg_arena *arena, const char *text);
char *qg_arena_printf(qg_arena *arena, const char *format, ...) G_GNUC_PRINTF(2, 3);
void qg_arena_free(qg_arena *arena);
