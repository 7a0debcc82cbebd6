/* A credential into a caller: the `auth` section. Any number of threads may share a qg_auth. */
#pragma once

#include "base/arena.h"
#include "base/config.h"
#include "base/observer.h"

typedef struct qg_auth qg_auth;

/* QG_INVALID unless the section sets up JWT or API keys. Does no I/O, and does not keep `config`. */
qg_status qg_auth_open(qg_auth **out, const qg_config *config, qg_error *err);
void qg_auth_free(qg_auth *auth);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_auth, qg_auth_free)

/* Has the database plan the membership lookup, if there is one. QG_INVALID if it rejects the SQL. */
qg_status qg_auth_try_membership(qg_auth *auth, qg_error *err);
/* How many membership lookups can run at once; 0 if there is none. */
int qg_auth_max_lookups(const qg_auth *auth);

#define QG_SCOPE_INSPECT "querygate:inspect"

typedef struct qg_identity {
    qg_caller caller;
    bool may_inspect; /* the credential has QG_SCOPE_INSPECT */
    qg_arena arena;   /* holds the caller's text */

    /* Both are NULL unless qg_auth_authorize has a membership to look up. */
    struct json_t *claims;
    const char *member; /* the same for all tokens that the lookup cannot tell apart */
} qg_identity;

/* The codes of the two refusals. */
#define QG_UNAUTHENTICATED "unauthenticated"
#define QG_FORBIDDEN "forbidden"

/*
 * A credential becomes a caller in two steps, which wait on different things. No error quotes it.
 *
 *   QG_REFUSED, QG_UNAUTHENTICATED   401  no valid credential
 *   QG_REFUSED, QG_FORBIDDEN         403  not this credential's tenant, or not a member
 *   QG_UNAVAILABLE                   503  the keys or the membership could not be read
 */

/* `credential` is what follows "Bearer ", or NULL. May wait on the store or the JWKS server. */
qg_status qg_auth_identify(qg_identity **out, qg_auth *auth, const char *credential, qg_error *err);
/*
 * Settles the caller, who must not be served before. `tenant` is the request's well-formed tenant_id, or
 * NULL. May wait on the database, until the observer cancels.
 */
qg_status qg_auth_authorize(qg_identity *identity, qg_auth *auth, const char *tenant,
                            const qg_observer *observer, qg_error *err);
void qg_identity_free(qg_identity *identity);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_identity, qg_identity_free)
