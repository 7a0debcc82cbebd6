/* A credential into a caller: the `auth` section. Any number of threads may share a qg_auth. */
#pragma once

#include "base/arena.h"
#include "base/config.h"

typedef struct qg_auth qg_auth;

/* QG_INVALID unless the section sets up JWT or API keys. Does no I/O, and does not keep `config`. */
qg_status qg_auth_open(qg_auth **out, const qg_config *config, qg_error *err);
void qg_auth_free(qg_auth *auth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_auth, qg_auth_free)

/* Has the database plan the membership lookup, if there is one. QG_INVALID if it rejects the SQL. */
qg_status qg_auth_try_membership(qg_auth *auth, qg_error *err);

#define QG_SCOPE_INSPECT "querygate:inspect"

typedef struct qg_identity {
    qg_caller caller;
    bool may_inspect; /* the credential has QG_SCOPE_INSPECT */
    qg_arena arena;   /* holds the caller's text */
} qg_identity;

/* The codes of the two refusals. */
#define QG_UNAUTHENTICATED "unauthenticated"
#define QG_FORBIDDEN "forbidden"

/*
 * `credential` is what follows "Bearer ", and `tenant` is the request's well-formed tenant_id; either may be
 * NULL. May wait on the store, the JWKS server or the database. No error quotes the credential.
 *
 *   QG_REFUSED, QG_UNAUTHENTICATED   401  no valid credential
 *   QG_REFUSED, QG_FORBIDDEN         403  not this credential's tenant, or not a member
 *   QG_UNAVAILABLE                   503  the keys or the membership could not be read
 */
qg_status qg_auth_identify(qg_identity **out, qg_auth *auth, const char *credential, const char *tenant,
                           qg_error *err);
void qg_identity_free(qg_identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_identity, qg_identity_free)
