#include "unit.h"

#include "auth/jwt.h"

#define SECRET "0123456789abcdef0123456789abcdef"
#define HS256 "{\"alg\":\"HS256\"}"

enum { NOW = 1000000 };

static int open_jwt(void **state)
{
    static const char text[] = "auth: {jwt: {secret_env: TEST_SECRET, audience: qg}}";
    g_setenv("TEST_SECRET", SECRET, true);
    g_autoptr(qg_config) config = NULL;
    qg_error err;
    assert_int_equal(qg_config_parse(&config, "test.yaml", text, sizeof text - 1, &err), QG_OK);
    return qg_jwt_open((qg_jwt **)state, qg_yaml_get(qg_config_section(config, "auth"), "jwt"), &err);
}

static int close_jwt(void **state)
{
    qg_jwt_free(*state);
    return 0;
}

static char *base64url(const void *bytes, size_t length)
{
    char *text = g_strdelimit(g_strdelimit(g_base64_encode(bytes, length), "+", '-'), "/", '_');
    text[strcspn(text, "=")] = '\0';
    return text;
}

/* By GLib, so that the library under test does not mark its own work. */
static char *sign(const char *header, const char *claims)
{
    g_autofree char *first = base64url(header, strlen(header));
    g_autofree char *second = base64url(claims, strlen(claims));
    g_autofree char *text = g_strconcat(first, ".", second, NULL);
    g_autoptr(GHmac) hmac = g_hmac_new(G_CHECKSUM_SHA256, (const guchar *)SECRET, strlen(SECRET));
    g_hmac_update(hmac, (const guchar *)text, -1);
    guint8 digest[32];
    gsize length = sizeof digest;
    g_hmac_get_digest(hmac, digest, &length);
    g_autofree char *signature = base64url(digest, length);
    return g_strconcat(text, ".", signature, NULL);
}

static bool accepts_token(qg_jwt *jwt, const char *token, time_t now)
{
    json_auto_t *claims = NULL;
    qg_error err;
    qg_status status = qg_jwt_verify(&claims, jwt, token, now, &err);
    if (status != QG_OK)
        assert_string_equal(err.code, QG_UNAUTHENTICATED);
    return status == QG_OK;
}

static bool accepts(qg_jwt *jwt, const char *header, const char *claims, time_t now)
{
    g_autofree char *token = sign(header, claims);
    return accepts_token(jwt, token, now);
}

static void the_skew_is_thirty_seconds_even_for_a_cached_token(void **state)
{
    const char *claims = "{\"aud\":\"qg\",\"nbf\":1000000,\"exp\":1000100}";
    assert_false(accepts(*state, HS256, claims, NOW - 31));
    assert_true(accepts(*state, HS256, claims, NOW - 30));
    assert_true(accepts(*state, HS256, claims, NOW + 129));
    assert_false(accepts(*state, HS256, claims, NOW + 130));
}

static void claims_must_be_well_formed(void **state)
{
    assert_true(accepts(*state, HS256, "{\"aud\":[\"other\",\"qg\"],\"exp\":2e6}", NOW));
    const char *bad[] = {
        "{\"aud\":\"qg\"}",
        "{\"aud\":\"qg\",\"exp\":\"2000000\"}",
        "{\"exp\":2000000}",
        "{\"aud\":\"QG\",\"exp\":2000000}",
        "{\"aud\":[],\"exp\":2000000}",
        "{\"aud\":\"qg\",\"exp\":2000000,\"nbf\":\"soon\"}",
        "{\"aud\":\"qg\",\"exp\":2000000,\"sub\":\"a\",\"sub\":\"b\"}",
        "{\"aud\":\"qg\",\"exp\":2000000,\"sub\":\"a\\u0000b\"}",
        "[]",
        "not json",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(accepts(*state, HS256, bad[i], NOW));
}

static void the_header_cannot_choose_the_algorithm(void **state)
{
    const char *bad[] = {"{\"alg\":\"none\"}",
                         "{\"alg\":\"RS256\"}",
                         "{\"alg\":\"hs256\"}",
                         "{\"alg\":1}",
                         "{}",
                         "[]",
                         "x",
                         "{\"alg\":\"HS256\",\"crit\":[\"b64\"]}"};
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(accepts(*state, bad[i], "{\"aud\":\"qg\",\"exp\":2000000}", NOW));
}

static void no_damaged_token_passes(void **state)
{
    g_autofree char *token = sign(HS256, "{\"aud\":\"qg\",\"exp\":2000000}");
    assert_true(accepts_token(*state, token, NOW));
    /* The last character is left alone, since two of its bits carry nothing. */
    for (size_t i = 0; token[i + 1]; i++) {
        g_autofree char *cut = g_strndup(token, i);
        assert_false(accepts_token(*state, cut, NOW));
        for (const char *byte = "Az.= \xff"; *byte; byte++) {
            g_autofree char *changed = g_strdup(token);
            changed[i] = *byte;
            assert_true(*byte == token[i] || !accepts_token(*state, changed, NOW));
        }
    }
}

static void a_literal_claim_name_wins_over_a_path(G_GNUC_UNUSED void **state)
{
    json_auto_t *claims = json_loads("{\"a.b\":\"literal\",\"a\":{\"b\":\"nested\",\"c\":\"path\"},"
                                     "\"https://example.com/app\":{\"org\":\"under a URL\"},\"none\":null}",
                                     0, NULL);
    assert_string_equal(json_string_value(qg_claim_find(claims, "a.b")), "literal");
    assert_string_equal(json_string_value(qg_claim_find(claims, "a.c")), "path");
    assert_string_equal(json_string_value(qg_claim_find(claims, "https://example.com/app.org")),
                        "under a URL");
    for (const char *const *name = QG_KEYS("none", "a.d", "a.c.d", "a.", ".", ""); *name; name++)
        assert_null(qg_claim_find(claims, *name));
}

static bool may_inspect(const char *json)
{
    json_auto_t *claims = json_loads(json, 0, NULL);
    g_autoptr(qg_identity) identity = g_new0(qg_identity, 1);
    qg_error err;
    assert_int_equal(qg_claims_read(identity, claims, &qg_default_claims, &err), QG_OK);
    return identity->may_inspect;
}

static void a_scope_is_a_whole_word(G_GNUC_UNUSED void **state)
{
    assert_true(may_inspect("{\"scope\":\"openid querygate:inspect email\"}"));
    assert_true(may_inspect("{\"scp\":[\"openid\",\"querygate:inspect\"]}"));
    assert_false(may_inspect("{\"scope\":\"querygate:inspector not-querygate:inspect\"}"));
    assert_false(may_inspect("{\"groups\":[\"querygate:inspect\"]}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_skew_is_thirty_seconds_even_for_a_cached_token),
        cmocka_unit_test(claims_must_be_well_formed),
        cmocka_unit_test(the_header_cannot_choose_the_algorithm),
        cmocka_unit_test(no_damaged_token_passes),
        cmocka_unit_test(a_literal_claim_name_wins_over_a_path),
        cmocka_unit_test(a_scope_is_a_whole_word),
    };
    return cmocka_run_group_tests(tests, open_jwt, close_jwt);
}
