/* A token has one possible slot, so a chosen collision can only evict, and costs one more signature check. */
#include "auth/token_cache.h"

#include <glib.h>
#include <openssl/crypto.h>
#include <stdbool.h>
#include <string.h>

enum { SLOTS = 4096 };

typedef struct {
    char *token;
    size_t length;
    uint64_t generation;
    json_t *claims;
} slot;

struct qg_token_cache {
    GMutex lock;
    slot slots[SLOTS];
};

qg_token_cache *qg_token_cache_new(void)
{
    qg_token_cache *cache = g_new0(qg_token_cache, 1);
    g_mutex_init(&cache->lock);
    return cache;
}

static void clear_slot(const slot *entry)
{
    g_free(entry->token);
    json_decref(entry->claims);
}

void qg_token_cache_free(qg_token_cache *cache)
{
    if (!cache)
        return;
    for (size_t i = 0; i < SLOTS; i++)
        clear_slot(&cache->slots[i]);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

json_t *qg_token_cache_get(qg_token_cache *cache, const char *token, uint64_t generation)
{
    size_t length = strlen(token);
    const slot *entry = &cache->slots[g_str_hash(token) % SLOTS];
    g_mutex_lock(&cache->lock);
    bool is_hit = entry->token && entry->length == length && entry->generation == generation &&
                  CRYPTO_memcmp(entry->token, token, length) == 0;
    json_t *claims = is_hit ? json_incref(entry->claims) : NULL;
    g_mutex_unlock(&cache->lock);
    return claims;
}

void qg_token_cache_put(qg_token_cache *cache, const char *token, uint64_t generation, json_t *claims)
{
    slot fresh = {g_strdup(token), strlen(token), generation, json_incref(claims)};
    slot *entry = &cache->slots[g_str_hash(token) % SLOTS];
    g_mutex_lock(&cache->lock);
    slot evicted = *entry;
    *entry = fresh;
    g_mutex_unlock(&cache->lock);
    clear_slot(&evicted);
}
