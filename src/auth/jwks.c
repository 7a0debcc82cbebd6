#include "auth/jwks.h"

#include "auth/claims.h"
#include "base/http.h"

enum { FETCH_TIMEOUT_MS = 5000, MAX_DOCUMENT_BYTES = 1 << 20, MIN_RSA_BITS = 2048 };

/* Anyone can present an unknown key, so that must not become a way to flood the provider. */
#define FETCH_INTERVAL G_TIME_SPAN_SECOND
/* How long past their refresh the keys stay in use while the provider is down. */
#define GRACE G_TIME_SPAN_HOUR
/* Anyone can also wait for that fetch, and would hold a thread. Past this age it keeps only a few waiting. */
#define SLOW_FETCH (500 * G_TIME_SPAN_MILLISECOND)
enum { MAX_PATIENT_WAITERS = 4 };

typedef struct {
    cjose_jwk_t *jwk;
    const char *algorithm;
} signing_key;

/* Never changes once made, and is shared by reference count. */
typedef struct {
    char *document;
    GArray *keys;
    uint64_t generation;
} key_set;

struct qg_jwks {
    char *url;
    GTimeSpan lifetime;

    GMutex lock;
    GCond fetched;
    bool is_fetching;
    gint64 fetch_started_at;
    int patient_waiters;
    key_set *set;
    gint64 fetched_at;
    gint64 next_fetch_at; /* no sooner */
    qg_error failure;     /* of the last fetch */
};

static void clear_set(void *data)
{
    key_set *set = data;
    for (guint i = 0; i < set->keys->len; i++)
        cjose_jwk_release(g_array_index(set->keys, signing_key, i).jwk);
    g_array_unref(set->keys);
    g_free(set->document);
}

static void release_set(key_set *set)
{
    if (set)
        g_atomic_rc_box_release_full(set, clear_set);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(key_set, release_set)

qg_jwks *qg_jwks_new(const char *url, int refresh_seconds)
{
    qg_jwks *jwks = g_new0(qg_jwks, 1);
    jwks->url = g_strdup(url);
    jwks->lifetime = refresh_seconds * G_TIME_SPAN_SECOND;
    g_mutex_init(&jwks->lock);
    g_cond_init(&jwks->fetched);
    return jwks;
}

void qg_jwks_free(qg_jwks *jwks)
{
    if (!jwks)
        return;
    release_set(jwks->set);
    g_cond_clear(&jwks->fetched);
    g_mutex_clear(&jwks->lock);
    g_free(jwks->url);
    g_free(jwks);
}

static bool member_is(const json_t *key, const char *name, const char *value)
{
    return g_strcmp0(json_string_value(json_object_get(key, name)), value) == 0;
}

/* A key's type alone decides its algorithm. NULL for a key that is not ours to use. */
static const char *algorithm_of(const json_t *key)
{
    const char *algorithm = NULL;
    if (member_is(key, "kty", "RSA") && json_object_get(key, "n") && json_object_get(key, "e"))
        algorithm = "RS256";
    else if (member_is(key, "kty", "EC") && member_is(key, "crv", "P-256"))
        algorithm = "ES256";
    bool is_for_signing = member_is(key, "use", NULL) || member_is(key, "use", "sig");
    return is_for_signing && (member_is(key, "alg", NULL) || member_is(key, "alg", algorithm)) ? algorithm
                                                                                               : NULL;
}

static void add_key(key_set *set, json_t *member)
{
    signing_key key = {.algorithm = algorithm_of(member)};
    key.jwk = key.algorithm ? cjose_jwk_import_json(member, NULL) : NULL;
    if (!key.jwk)
        return;
    if (member_is(member, "kty", "RSA") && cjose_jwk_get_keysize(key.jwk, NULL) < MIN_RSA_BITS)
        cjose_jwk_release(key.jwk);
    else
        g_array_append_val(set->keys, key);
}

static qg_status fetch_set(key_set **out, const char *url, qg_error *err)
{
    g_auto(qg_buf) body = QG_BUF(MAX_DOCUMENT_BYTES);
    int http_status = 0;
    QG_TRY(qg_http_fetch(&http_status, &body, &(qg_fetch){.url = url, .timeout_ms = FETCH_TIMEOUT_MS}, err));
    if (http_status != 200)
        return qg_fail(err, QG_UNAVAILABLE, "http_status", "jwks_url answered with status %d", http_status);
    json_auto_t *document = json_loadb(qg_buf_text(&body), body.length, 0, NULL);
    const json_t *members = json_object_get(document, "keys");
    if (!json_is_array(members))
        return qg_fail(err, QG_UNAVAILABLE, "not_jwks", "jwks_url did not answer with a JSON key set");

    key_set *set = g_atomic_rc_box_new0(key_set);
    set->document = qg_buf_steal(&body);
    set->keys = g_array_new(false, false, sizeof(signing_key));
    for (size_t i = 0; i < json_array_size(members); i++)
        add_key(set, json_array_get(members, i));
    *out = set;
    return QG_OK;
}

/* Holds the lock, except during the request. */
static void refresh(qg_jwks *jwks, bool is_for_unknown_key)
{
    jwks->is_fetching = true;
    jwks->fetch_started_at = g_get_monotonic_time();
    g_mutex_unlock(&jwks->lock);
    key_set *set = NULL;
    qg_error failure = {0};
    qg_status status = fetch_set(&set, jwks->url, &failure);
    g_mutex_lock(&jwks->lock);

    gint64 now = g_get_monotonic_time();
    if (set) {
        const key_set *old = jwks->set;
        set->generation = old ? old->generation + (strcmp(old->document, set->document) != 0) : 1;
        release_set(jwks->set);
        jwks->set = set;
        jwks->fetched_at = now;
    }
    if (is_for_unknown_key || status != QG_OK)
        jwks->next_fetch_at = now + FETCH_INTERVAL;
    jwks->failure = failure;
    jwks->is_fetching = false;
    g_cond_broadcast(&jwks->fetched);
}

static bool is_younger_than(const qg_jwks *jwks, GTimeSpan age)
{
    return jwks->set && g_get_monotonic_time() - jwks->fetched_at < age;
}

/* Returns false if it gave up. */
static bool await_fetch(qg_jwks *jwks, bool is_for_unknown_key)
{
    if (is_for_unknown_key && jwks->patient_waiters >= MAX_PATIENT_WAITERS)
        return g_cond_wait_until(&jwks->fetched, &jwks->lock, jwks->fetch_started_at + SLOW_FETCH);
    jwks->patient_waiters++;
    g_cond_wait(&jwks->fetched, &jwks->lock);
    jwks->patient_waiters--;
    return true;
}

static qg_status take_set(key_set **out, qg_jwks *jwks, bool is_for_unknown_key, qg_error *err)
{
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&jwks->lock);
    bool is_wanted = is_for_unknown_key || !is_younger_than(jwks, jwks->lifetime);
    if (is_wanted && !jwks->is_fetching && g_get_monotonic_time() >= jwks->next_fetch_at)
        refresh(jwks, is_for_unknown_key);

    /* Only those who cannot do without it wait for another's fetch, and not for a provider that is down. */
    bool is_needed = is_for_unknown_key || !is_younger_than(jwks, jwks->lifetime + GRACE);
    while (is_needed && jwks->is_fetching && jwks->failure.status == QG_OK)
        if (!await_fetch(jwks, is_for_unknown_key))
            return qg_fail(err, QG_UNAVAILABLE, "jwks_unavailable",
                           "the signing keys are still being fetched");
    if (is_needed && jwks->failure.status != QG_OK)
        return qg_fail(err, QG_UNAVAILABLE, "jwks_unavailable", "the signing keys are unavailable: %s",
                       jwks->failure.message);
    *out = g_atomic_rc_box_acquire(jwks->set);
    return QG_OK;
}

qg_status qg_jwks_generation(uint64_t *out, qg_jwks *jwks, qg_error *err)
{
    g_autoptr(key_set) set = NULL;
    QG_TRY(take_set(&set, jwks, false, err));
    *out = set ? set->generation : 0;
    return QG_OK;
}

typedef enum { UNKNOWN_KEY, WRONG_SIGNATURE, SIGNED } verdict;

static verdict check(const key_set *set, cjose_jws_t *jws, const char *algorithm, const char *key_id)
{
    verdict result = UNKNOWN_KEY;
    for (guint i = 0; set && i < set->keys->len; i++) {
        const signing_key *key = &g_array_index(set->keys, signing_key, i);
        if (strcmp(key->algorithm, algorithm) != 0 ||
            (key_id && g_strcmp0(key_id, cjose_jwk_get_kid(key->jwk, NULL)) != 0))
            continue;
        if (cjose_jws_verify(jws, key->jwk, NULL))
            return SIGNED;
        result = WRONG_SIGNATURE;
    }
    return result;
}

qg_status qg_jwks_verify(uint64_t *generation, qg_jwks *jwks, cjose_jws_t *jws, const char *algorithm,
                         const char *key_id, qg_error *err)
{
    g_autoptr(key_set) set = NULL;
    QG_TRY(take_set(&set, jwks, false, err));
    verdict result = check(set, jws, algorithm, key_id);
    if (result != SIGNED) {
        /* A provider may also replace a key and keep its id. */
        key_set *newer = NULL;
        if (take_set(&newer, jwks, true, err) == QG_OK) {
            result = newer == set ? result : check(newer, jws, algorithm, key_id);
            release_set(set);
            set = newer;
        } else if (result == UNKNOWN_KEY) {
            return err->status;
        }
    }
    if (result != SIGNED)
        return QG_REJECT(err, result == UNKNOWN_KEY ? "the token's signing key is not among the issuer's"
                                                    : "the token's signature is wrong");
    *generation = set->generation;
    return QG_OK;
}
