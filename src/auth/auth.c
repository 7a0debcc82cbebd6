#include "auth/auth.h"

#include "auth/jwt.h"
#include "auth/membership.h"
#include "store/keys.h"

/* Each is NULL unless it is configured. */
struct qg_auth {
    qg_jwt *jwt;
    qg_membership *membership;
    qg_store *keys;
};

qg_status qg_auth_open(qg_auth **out, const qg_config *config, qg_error *err)
{
    const qg_yaml *section = qg_config_section(config, "auth");
    bool takes_keys = false;
    QG_TRY(qg_yaml_only(section, QG_KEYS("jwt", "api_keys", "membership"), err));
    QG_TRY(qg_yaml_bool(&takes_keys, section, "api_keys", err));
    const qg_yaml *jwt = qg_yaml_get(section, "jwt");
    const qg_yaml *membership = qg_yaml_get(section, "membership");
    if (!jwt && !takes_keys) {
        qg_fail(err, QG_INVALID, "no_authentication", "%s sets up no authentication", qg_config_path(config));
        return qg_hint(err,
                       "Add `auth: {api_keys: true}` and run `querygate key create`, or add `auth.jwt`.");
    }
    if (membership && !jwt)
        return qg_yaml_fail(membership, err,
                            "auth.membership looks up the claims of tokens, so it needs auth.jwt");

    g_autoptr(qg_auth) auth = g_new0(qg_auth, 1);
    if (jwt)
        QG_TRY(qg_jwt_open(&auth->jwt, jwt, err));
    if (membership)
        QG_TRY(qg_membership_open(&auth->membership, membership, qg_jwt_claim_names(auth->jwt)->user, err));
    if (takes_keys)
        QG_TRY(qg_store_open(&auth->keys, config, err));
    *out = g_steal_pointer(&auth);
    return QG_OK;
}

void qg_auth_free(qg_auth *auth)
{
    if (!auth)
        return;
    qg_jwt_free(auth->jwt);
    qg_membership_free(auth->membership);
    qg_store_free(auth->keys);
    g_free(auth);
}

/* Read afresh for every request, so that a revocation holds at once on every replica. */
static qg_status identify_key(qg_identity *identity, qg_auth *auth, const char *key, qg_error *err)
{
    if (!auth->keys)
        return QG_REJECT(err, "this service does not accept API keys");
    g_autofree char *stored = NULL;
    QG_TRY(qg_key_find(&stored, auth->keys, key, err));
    json_auto_t *claims = stored ? json_loads(stored, 0, NULL) : NULL;
    if (!claims)
        return QG_REJECT(err, "the API key is unknown or has been revoked");
    return qg_claims_read(identity, claims, &qg_default_claims, err);
}

static qg_status identify_token(qg_identity *identity, qg_auth *auth, const char *token, qg_error *err)
{
    if (!auth->jwt)
        return QG_REJECT(err, "the credential is not an API key");
    json_auto_t *claims = NULL;
    QG_TRY(qg_jwt_verify(&claims, auth->jwt, token, time(NULL), err));
    QG_TRY(qg_claims_read(identity, claims, qg_jwt_claim_names(auth->jwt), err));
    if (auth->membership) {
        identity->member = qg_membership_member(auth->membership, &identity->arena, claims);
        identity->claims = json_incref(claims);
    }
    return QG_OK;
}

qg_status qg_auth_identify(qg_identity **out, qg_auth *auth, const char *credential, qg_error *err)
{
    if (!credential || !*credential)
        return QG_REJECT(err, "the request has no bearer credential");
    g_autoptr(qg_identity) identity = g_new0(qg_identity, 1);
    QG_TRY(g_str_has_prefix(credential, QG_KEY_PREFIX) ? identify_key(identity, auth, credential, err)
                                                       : identify_token(identity, auth, credential, err));
    *out = g_steal_pointer(&identity);
    return QG_OK;
}

qg_status qg_auth_authorize(qg_identity *identity, qg_auth *auth, const char *tenant,
                            const qg_observer *observer, qg_error *err)
{
    /* A token that was issued for one tenant opens no other, whatever else its user belongs to. */
    const char *wanted = identity->caller.tenant ? identity->caller.tenant : tenant;
    if (identity->claims)
        QG_TRY(qg_membership_resolve(identity, auth->membership, wanted, observer, err));
    if (tenant && g_strcmp0(tenant, identity->caller.tenant) != 0)
        return QG_FORBID(err, "tenant_id is not this credential's tenant");
    return QG_OK;
}

int qg_auth_max_lookups(const qg_auth *auth)
{
    return auth->membership ? qg_membership_connections(auth->membership) : 0;
}

qg_status qg_auth_try_membership(qg_auth *auth, qg_error *err)
{
    return auth->membership ? qg_membership_try(auth->membership, err) : QG_OK;
}

void qg_identity_free(qg_identity *identity)
{
    if (!identity)
        return;
    json_decref(identity->claims);
    qg_arena_free(&identity->arena);
    g_free(identity);
}
