#include "base/arena.h"

#include <string.h>

enum { ALIGNMENT = 8, SMALLEST_BLOCK = 8 * 1024, LARGEST_BLOCK = 1024 * 1024 };

struct qg_arena_block {
    struct qg_arena_block *previous;
    char bytes[];
};

static void add_block(qg_arena *arena, size_t needed)
{
    size_t size = MAX(needed, CLAMP(arena->total, SMALLEST_BLOCK, LARGEST_BLOCK));
    struct qg_arena_block *block = g_malloc(sizeof *block + size);
    block->previous = arena->blocks;
    arena->blocks = block;
    arena->next = block->bytes;
    arena->room = size;
    arena->total += size;
}

void *qg_arena_alloc(qg_arena *arena, size_t size)
{
    size_t rounded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (rounded >= arena->room)
        add_block(arena, rounded);
    char *memory = arena->next;
    arena->next += rounded;
    arena->room -= rounded;
    return memset(memory, 0, rounded);
}

char *qg_arena_strndup(qg_arena *arena, const char *text, size_t length)
{
    return memcpy(qg_arena_alloc(arena, length + 1), text, length);
}

char *qg_arena_strdup(qg_arena *arena, const char *text)
{
    return text ? qg_arena_strndup(arena, text, strlen(text)) : NULL;
}

char *qg_arena_printf(qg_arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return qg_arena_strdup(arena, text);
}

void qg_arena_free(qg_arena *arena)
{
    while (arena->blocks) {
        struct qg_arena_block *block = arena->blocks;
        arena->blocks = block->previous;
        g_free(block);
    }
    *arena = (qg_arena){0};
}
