/* Reading a caller out of verified claims. */
#pragma once

#include <jansson.h>

#include "auth/auth.h"

/* Which claims hold the parts of a caller. */
typedef struct qg_claim_names {
    const char *tenant;
    const char *user;
    const char *groups;
    const char *time_zone;
} qg_claim_names;

/* Those of API keys, and of tokens unless the configuration says otherwise. */
extern const qg_claim_names qg_default_claims;

/* The claim of that very name, or else at that dotted path. NULL if it is absent or null. */
const json_t *qg_claim_find(const json_t *claims, const char *name);

/* A string or an integer as text; NULL for anything else. */
const char *qg_claim_text(qg_arena *arena, const json_t *value);

/* Adds the names in `value`, which is one name, a list of them or null. False if it is anything else. */
bool qg_claim_add_names(GPtrArray *names, qg_arena *arena, const json_t *value);
/* `names` are in the identity's arena. */
void qg_identity_set_groups(qg_identity *identity, const GPtrArray *names);

/* Fills in a zeroed identity. A claim of the wrong type makes the credential invalid. */
qg_status qg_claims_read(qg_identity *identity, const json_t *claims, const qg_claim_names *names,
                         qg_error *err);

/* The reverse, for json_decref. `scope` may be NULL. Returns NULL if any text is not UTF-8. */
json_t *qg_claims_new(const qg_caller *caller, const char *scope, const qg_claim_names *names);

#define QG_REJECT(err, ...) qg_fail((err), QG_REFUSED, QG_UNAUTHENTICATED, __VA_ARGS__)
#define QG_FORBID(err, ...) qg_fail((err), QG_REFUSED, QG_FORBIDDEN, __VA_ARGS__)
