#include "auth/jwt.h"

#include <arpa/inet.h>
#include <openssl/err.h>
#include <string.h>

#include "auth/jwks.h"
#include "auth/token_cache.h"
#include "base/http.h"

enum {
    MIN_SECRET_BYTES = 32,
    MAX_TOKEN_BYTES = 16 * 1024,
    SKEW_SECONDS = 30,
    HS256_SIGNATURE_CHARACTERS = 43
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cjose_jws_t, cjose_jws_release)

/* It has a secret or a key set, never both, so the configuration and not the token picks the algorithm. */
struct qg_jwt {
    cjose_jwk_t *secret;
    qg_jwks *jwks;
    const char *audience;
    const char *issuer;
    qg_claim_names names;
    qg_token_cache *cache;
    qg_arena arena;
};

/* The variable's name is not quoted back, in case the secret itself was written in its place. */
static qg_status read_secret(qg_jwt *jwt, const qg_yaml *setting, qg_error *err)
{
    const char *name = setting->text;
    const char *secret = g_getenv(name);
    bool is_name = name[strspn(name, G_CSET_A_2_Z G_CSET_DIGITS "_")] == '\0' && strchr(name, '_');
    if (secret && strlen(secret) >= MIN_SECRET_BYTES) {
        jwt->secret = cjose_jwk_create_oct_spec((const uint8_t *)secret, strlen(secret), NULL);
        return QG_OK;
    }
    qg_yaml_fail(
        setting, err, "the environment variable %s must hold a secret of at least %d bytes, and is %s",
        secret || is_name ? name : "that secret_env names", MIN_SECRET_BYTES, secret ? "shorter" : "not set");
    return qg_hint(err, "`openssl rand -hex 32` makes one.");
}

/* Whoever could change the keys on their way here could be any caller. */
static bool is_protected(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !qg_http_is_url(url))
        return false;
    const char *host = g_uri_get_host(uri);
    unsigned char address[4];
    return strcmp(g_uri_get_scheme(uri), "https") == 0 ||
           g_strv_contains(QG_KEYS("localhost", "::1"), host) ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
}

static qg_status read_keys(qg_jwt *jwt, const qg_yaml *section, qg_error *err)
{
    const char *secret_env = NULL;
    const char *url = NULL;
    int refresh_seconds = 300;
    QG_TRY(qg_yaml_string(&secret_env, section, "secret_env", err));
    QG_TRY(qg_yaml_string(&url, section, "jwks_url", err));
    QG_TRY(qg_yaml_int(&refresh_seconds, section, "jwks_refresh_seconds", 1, 86400, err));
    if (!secret_env == !url)
        return qg_yaml_fail(section, err, "auth.jwt takes exactly one of `secret_env` and `jwks_url`");
    if (!url)
        return read_secret(jwt, qg_yaml_get(section, "secret_env"), err);
    if (!is_protected(url))
        return qg_yaml_fail(qg_yaml_get(section, "jwks_url"), err,
                            "jwks_url must be an https URL, or an http one on loopback");
    if (!jwt->issuer)
        return qg_yaml_fail(section, err, "auth.jwt needs `issuer` with `jwks_url`");
    jwt->jwks = qg_jwks_new(url, refresh_seconds);
    return QG_OK;
}

static qg_status read_text(const char **out, qg_jwt *jwt, const qg_yaml *section, const char *key,
                           qg_error *err)
{
    QG_TRY(qg_yaml_string(out, section, key, err));
    *out = qg_arena_strdup(&jwt->arena, *out);
    return QG_OK;
}

qg_status qg_jwt_open(qg_jwt **out, const qg_yaml *section, qg_error *err)
{
    QG_TRY(qg_yaml_only(section,
                        QG_KEYS("secret_env", "jwks_url", "jwks_refresh_seconds", "audience", "issuer",
                                "tenant_claim", "groups_claim", "user_claim", "time_zone_claim"),
                        err));
    g_autoptr(qg_jwt) jwt = g_new0(qg_jwt, 1);
    jwt->names = qg_default_claims;
    QG_TRY(read_text(&jwt->audience, jwt, section, "audience", err));
    QG_TRY(read_text(&jwt->issuer, jwt, section, "issuer", err));
    QG_TRY(read_text(&jwt->names.tenant, jwt, section, "tenant_claim", err));
    QG_TRY(read_text(&jwt->names.groups, jwt, section, "groups_claim", err));
    QG_TRY(read_text(&jwt->names.user, jwt, section, "user_claim", err));
    QG_TRY(read_text(&jwt->names.time_zone, jwt, section, "time_zone_claim", err));
    QG_TRY(read_keys(jwt, section, err));
    if (!jwt->audience || !*jwt->audience)
        return qg_yaml_fail(section, err,
                            "auth.jwt needs `audience`, the `aud` of tokens meant for querygate");
    jwt->cache = qg_token_cache_new();
    *out = g_steal_pointer(&jwt);
    return QG_OK;
}

void qg_jwt_free(qg_jwt *jwt)
{
    if (!jwt)
        return;
    cjose_jwk_release(jwt->secret);
    qg_jwks_free(jwt->jwks);
    qg_token_cache_free(jwt->cache);
    qg_arena_free(&jwt->arena);
    g_free(jwt);
}

const qg_claim_names *qg_jwt_claim_names(const qg_jwt *jwt)
{
    return &jwt->names;
}

/* Three parts in base64url, none of them empty. */
static bool has_token_form(const char *token)
{
    const char *at = token;
    for (int part = 0; part < 3; part++) {
        size_t length = strspn(at, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_");
        if (length == 0 || at[length] != (part < 2 ? '.' : '\0'))
            return false;
        at += length + 1;
    }
    return true;
}

static qg_status check_signature(uint64_t *generation, qg_jwt *jwt, cjose_jws_t *jws, const char *signature,
                                 qg_error *err)
{
    const json_t *header = cjose_jws_get_protected(jws);
    const char *algorithm = json_string_value(json_object_get(header, "alg"));
    if (json_object_get(header, "crit"))
        return QG_REJECT(err, "the token's header demands an extension");
    if (!algorithm || !g_strv_contains(jwt->jwks ? QG_KEYS("RS256", "ES256") : QG_KEYS("HS256"), algorithm))
        return QG_REJECT(err, "the token must be signed with %s", jwt->jwks ? "RS256 or ES256" : "HS256");
    if (jwt->jwks)
        return qg_jwks_verify(generation, jwt->jwks, jws, algorithm,
                              json_string_value(json_object_get(header, "kid")), err);
    /* cjose compares the bytes before the lengths, and so would read past a short signature. */
    return strlen(signature) == HS256_SIGNATURE_CHARACTERS && cjose_jws_verify(jws, jwt->secret, NULL)
               ? QG_OK
               : QG_REJECT(err, "the token's signature is wrong");
}

static qg_status open_token(json_t **out, qg_jwt *jwt, const char *token, qg_error *err)
{
    g_autoptr(cjose_jws_t) jws = cjose_jws_import(token, strlen(token), NULL);
    uint64_t generation = 0;
    qg_status status = jws ? check_signature(&generation, jwt, jws, strrchr(token, '.') + 1, err)
                           : QG_REJECT(err, "the token is malformed");
    /* Or this thread's next TLS call would find cjose's errors, and take them for its own. */
    ERR_clear_error();
    QG_TRY(status);

    uint8_t *payload = NULL;
    size_t length = 0;
    cjose_jws_get_plaintext(jws, &payload, &length, NULL);
    json_auto_t *claims = json_loadb((const char *)payload, length, JSON_REJECT_DUPLICATES, NULL);
    if (!json_is_object(claims))
        return QG_REJECT(err, "the token's claims are not a well-formed JSON object");
    qg_token_cache_put(jwt->cache, token, generation, claims);
    *out = json_incref(claims);
    return QG_OK;
}

static bool names_audience(const json_t *claim, const char *audience)
{
    for (size_t i = 0; i < json_array_size(claim); i++)
        if (g_strcmp0(json_string_value(json_array_get(claim, i)), audience) == 0)
            return true;
    return g_strcmp0(json_string_value(claim), audience) == 0;
}

static qg_status check_claims(const qg_jwt *jwt, const json_t *claims, double now, qg_error *err)
{
    const json_t *expires = json_object_get(claims, "exp");
    const json_t *starts = json_object_get(claims, "nbf");
    if (!json_is_number(expires))
        return QG_REJECT(err, "the token has no expiry time (exp)");
    if (now >= json_number_value(expires) + SKEW_SECONDS)
        return QG_REJECT(err, "the token has expired");
    if (starts && (!json_is_number(starts) || now < json_number_value(starts) - SKEW_SECONDS))
        return QG_REJECT(err, "the token is not valid yet (nbf)");
    if (!names_audience(json_object_get(claims, "aud"), jwt->audience))
        return QG_REJECT(err, "the token is not meant for this service (aud)");
    if (jwt->issuer && g_strcmp0(json_string_value(json_object_get(claims, "iss")), jwt->issuer) != 0)
        return QG_REJECT(err, "the token is from another issuer (iss)");
    return QG_OK;
}

qg_status qg_jwt_verify(json_t **out, qg_jwt *jwt, const char *token, time_t now, qg_error *err)
{
    if (strnlen(token, MAX_TOKEN_BYTES + 1) > MAX_TOKEN_BYTES)
        return QG_REJECT(err, "the token is longer than %d bytes", MAX_TOKEN_BYTES);
    if (!has_token_form(token))
        return QG_REJECT(err, "the token is malformed");
    uint64_t generation = 0;
    if (jwt->jwks)
        QG_TRY(qg_jwks_generation(&generation, jwt->jwks, err));
    json_auto_t *claims = qg_token_cache_get(jwt->cache, token, generation);
    if (!claims)
        QG_TRY(open_token(&claims, jwt, token, err));
    QG_TRY(check_claims(jwt, claims, (double)now, err));
    *out = json_incref(claims);
    return QG_OK;
}

qg_status qg_jwt_mint(char **out, const qg_jwt *jwt, const qg_caller *caller, const char *scope,
                      time_t expires, qg_error *err)
{
    if (!jwt->secret)
        return qg_fail(err, QG_INVALID, "no_secret",
                       "with jwks_url, only your identity provider can sign tokens");
    json_auto_t *claims = qg_claims_new(caller, scope, &jwt->names);
    if (!claims)
        return qg_fail(err, QG_INVALID, "invalid_caller", "the caller is not valid UTF-8");
    json_object_update_new(claims, json_pack("{s:s, s:s*, s:I}", "aud", jwt->audience, "iss", jwt->issuer,
                                             "exp", (json_int_t)expires));
    g_autofree char *payload = json_dumps(claims, JSON_COMPACT);
    json_auto_t *header = json_pack("{s:s, s:s}", "alg", "HS256", "typ", "JWT");
    g_autoptr(cjose_jws_t) jws =
        cjose_jws_sign(jwt->secret, header, (const uint8_t *)payload, strlen(payload), NULL);
    const char *token = NULL;
    if (!jws || !cjose_jws_export(jws, &token, NULL))
        return qg_fail(err, QG_UNAVAILABLE, "signing_failed", "the token could not be signed");
    if (strlen(token) > MAX_TOKEN_BYTES)
        return qg_fail(err, QG_INVALID, "invalid_caller", "the token would be longer than %d bytes",
                       MAX_TOKEN_BYTES);
    *out = g_strdup(token);
    return QG_OK;
}
