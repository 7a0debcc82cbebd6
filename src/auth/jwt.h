/* JSON Web Tokens: the `auth.jwt` section. */
#pragma once

#include "auth/claims.h"

typedef struct qg_jwt qg_jwt;

qg_status qg_jwt_open(qg_jwt **out, const qg_yaml *section, qg_error *err);
void qg_jwt_free(qg_jwt *jwt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_jwt, qg_jwt_free)

const qg_claim_names *qg_jwt_claim_names(const qg_jwt *jwt);

/* Gives the claims of a token that is signed, meant for us and valid at `now`, for json_decref. */
qg_status qg_jwt_verify(json_t **out, qg_jwt *jwt, const char *token, time_t now, qg_error *err);

/* Signs a token with the shared secret, for g_free. `scope` may be NULL. */
qg_status qg_jwt_mint(char **out, const qg_jwt *jwt, const qg_caller *caller, const char *scope,
                      time_t expires, qg_error *err);
