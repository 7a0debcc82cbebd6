/* An identity provider's public keys, fetched on first use and again as they rotate. Thread-safe. */
#pragma once

#include <cjose/cjose.h>
#include <stdint.h>

#include "base/error.h"

typedef struct qg_jwks qg_jwks;

qg_jwks *qg_jwks_new(const char *url, int refresh_seconds);
void qg_jwks_free(qg_jwks *jwks);

/* Refreshes the keys if they are due, and gives a number that changes whenever they do. */
qg_status qg_jwks_generation(uint64_t *out, qg_jwks *jwks, qg_error *err);

/*
 * Checks an RS256 or ES256 signature, fetching the keys again if none of them made it. `key_id` may be NULL.
 * Gives the generation of the key that did.
 */
qg_status qg_jwks_verify(uint64_t *generation, qg_jwks *jwks, cjose_jws_t *jws, const char *algorithm,
                         const char *key_id, qg_error *err);
