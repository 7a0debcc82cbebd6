/* API keys. Only a key's SHA-256 is stored, beside the JSON claims of the caller that it stands for. */
#pragma once

#include "store/link.h"
#include "store/store.h"

#define QG_KEY_PREFIX "qg_"

/* Gives the new key, for g_free: the prefix, its id, an underscore and its secret. `name` may be NULL. */
qg_status qg_key_create(char **out, qg_store *store, const char *name, const char *claims, qg_error *err);

/* Gives the claims, for g_free, or NULL if the key is unknown or revoked. */
qg_status qg_key_find(char **out, qg_store *store, const char *key, qg_error *err);

/* Takes an id or a whole key. QG_INVALID, "not_found", if there is none. */
qg_status qg_key_revoke(qg_store *store, const char *id, qg_error *err);

enum { QG_KEY_ID, QG_KEY_NAME, QG_KEY_CLAIMS, QG_KEY_CREATED, QG_KEY_REVOKED };

/* Visits those values of each key, oldest first. */
qg_status qg_key_list(qg_store *store, const qg_row_visitor *visitor, qg_error *err);
