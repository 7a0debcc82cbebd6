/* "Did you mean": offer it every valid name, then read `best`. */
#pragma once

#include <stdbool.h>

typedef struct qg_nearest {
    const char *wanted;
    const char *best; /* NULL until a name is offered */
    unsigned cost;    /* of `best`; lower is closer */
} qg_nearest;

/* Returns true if `name` is now the best. The name is borrowed. */
bool qg_nearest_offer(qg_nearest *nearest, const char *name);
/* Whether two names differ only in case and punctuation. */
bool qg_is_same_word(const char *a, const char *b);
/* Whether `best` looks like a slip for `wanted`, and not merely the least distant name. */
bool qg_nearest_is_close(const qg_nearest *nearest);
