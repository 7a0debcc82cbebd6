/* The claims of tokens whose signatures have been checked. Bounded and thread-safe. */
#pragma once

#include <jansson.h>
#include <stdint.h>

typedef struct qg_token_cache qg_token_cache;

qg_token_cache *qg_token_cache_new(void);
void qg_token_cache_free(qg_token_cache *cache);

/* A new reference, or NULL unless this very token was checked against that generation of keys. */
json_t *qg_token_cache_get(qg_token_cache *cache, const char *token, uint64_t generation);
void qg_token_cache_put(qg_token_cache *cache, const char *token, uint64_t generation, json_t *claims);
