/* Texts that are costly to make. The least recently used goes first, and threads share one making of each. */
#pragma once

#include "base/error.h"

typedef struct qg_cache qg_cache;

/* With no capacity it keeps and shares nothing. */
qg_cache *qg_cache_new(size_t capacity);
void qg_cache_free(qg_cache *cache);

typedef struct qg_cache_lookup {
    const char *key;
    /* Gives text for g_free. A failure reaches those who waited for it, and is not kept. */
    qg_status (*make)(char **out, void *data, qg_error *err);
    void *data;
    const qg_observer *observer; /* may cancel a wait for another thread */
} qg_cache_lookup;

/* Gives a copy, for g_free. */
qg_status qg_cache_get(char **out, qg_cache *cache, const qg_cache_lookup *lookup, qg_error *err);
