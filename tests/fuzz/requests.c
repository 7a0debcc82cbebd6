/* What a client sends: HTTP, a request's body and query, an MCP message, a token and its claims; and stored
 * rows. */
#include <cjose/cjose.h>

#include "auth/auth.h"
#include "base/form.h"
#include "base/question.h"
#include "engine/engine.h"
#include "fuzz.h"
#include "mcp/message.h"
#include "server/request.h"
#include "store/rows.h"

#define SECRET "a secret that is long enough for HS256"

static const qg_form_field ask_fields[] = {
    {.name = "question", .is_required = true, .max_characters = 20}, {.name = "tenant_id"}, {0}};

static void read_http(qg_http_request *request, const uint8_t *data, size_t size, size_t step)
{
    qg_http_request_init(request);
    for (size_t at = 0; at < size && !request->is_complete; at += step)
        REQUIRE(qg_http_request_feed(request, (const char *)data + at, MIN(step, size - at)) <= step);
}

static bool is_readable(const qg_http_request *request)
{
    return request->is_complete && !request->fault;
}

static void http_ignores_how_it_is_split(const uint8_t *data, size_t size)
{
    qg_http_request whole;
    qg_http_request split;
    read_http(&whole, data, size, size);
    read_http(&split, data, size, 1 + size % 5);
    if (is_readable(&whole) && is_readable(&split)) {
        REQUIRE(g_strcmp0(whole.path, split.path) == 0 && g_strcmp0(whole.query, split.query) == 0);
        REQUIRE(g_strcmp0(qg_http_header(&whole, "Authorization"), qg_http_header(&split, "Authorization")) ==
                0);
        REQUIRE(whole.body.length == split.body.length);
    }
    qg_http_request_clear(&whole);
    qg_http_request_clear(&split);
}

static void fields_keep_the_contract(qg_form *fields)
{
    qg_error err;
    if (!succeeded(qg_form_check(fields, ask_fields, &err), &err))
        return;
    const char *question = qg_form_get(fields, "question");
    REQUIRE(*question && is_utf8(question) && g_utf8_strlen(question, -1) <= 20);
    REQUIRE(json_object_size(fields->json) == (json_object_get(fields->json, "tenant_id") ? 2 : 1));
}

static void read_fields(const uint8_t *data, size_t size, const char *text)
{
    qg_error err;
    g_auto(qg_form) body = {0};
    if (succeeded(qg_form_parse(&body, (const char *)data, size, &err), &err))
        fields_keep_the_contract(&body);
    g_auto(qg_form) query = {0};
    if (succeeded(qg_form_parse_query(&query, text, &err), &err))
        fields_keep_the_contract(&query);
    g_autofree char *question = NULL;
    if (succeeded(qg_question_clean(&question, text, &err), &err))
        REQUIRE(*question && is_utf8(question));
}

static void read_mcp(const qg_engine *engine, const uint8_t *data, size_t size)
{
    static const qg_mcp_headers headers = {QG_MCP_REVISION, "tools/call", "run_sql"};
    qg_mcp_message *message = qg_mcp_read(engine, (const char *)data, size, size % 2 ? &headers : NULL);
    REQUIRE(message->kind != QG_MCP_CALL_TOOL || (message->tool && message->id));
    qg_mcp_message_free(message);
}

/* The input as the claims of a token that is properly signed, so that it gets past the signature. */
static char *sign(const uint8_t *data, size_t size)
{
    cjose_jwk_t *key = cjose_jwk_create_oct_spec((const uint8_t *)SECRET, strlen(SECRET), NULL);
    cjose_header_t *header = cjose_header_new(NULL);
    cjose_header_set(header, CJOSE_HDR_ALG, CJOSE_HDR_ALG_HS256, NULL);
    cjose_jws_t *jws = cjose_jws_sign(key, header, data, size, NULL);
    const char *compact = NULL;
    char *token = g_strdup(jws && cjose_jws_export(jws, &compact, NULL) ? compact : "");
    cjose_jws_release(jws);
    cjose_header_release(header);
    cjose_jwk_release(key);
    return token;
}

static bool identifies(qg_auth *auth, const char *token)
{
    qg_error err;
    g_autoptr(qg_identity) identity = NULL;
    return succeeded(qg_auth_identify(&identity, auth, token, &err), &err);
}

static void only_signed_tokens_count(qg_auth *auth, const uint8_t *data, size_t size, const char *text)
{
    REQUIRE(!identifies(auth, text));
    if (*text != '{')
        return;
    g_autofree char *token = sign(data, size);
    if (identifies(auth, token)) {
        token[size * 7 % strlen(token)] ^= 0x20;
        REQUIRE(!identifies(auth, token));
    }
}

/* The audit compares results as text. What it stored is JSON, so that is all that it must read. */
static void rows_equal_themselves(const char *text)
{
    json_auto_t *rows = json_loads(text, 0, NULL);
    if (!json_is_array(rows) || *text != '[')
        return;
    g_autoptr(GArray) items = qg_json_items((qg_span){text, strlen(text)});
    g_auto(qg_buf) removed = QG_BUF(G_MAXINT);
    g_auto(qg_buf) added = QG_BUF(G_MAXINT);
    qg_rows_diff(&removed, &added, text, text);
    REQUIRE(items->len == json_array_size(rows) || strpbrk(text, " \t\r\n"));
    REQUIRE(g_str_equal(qg_buf_text(&removed), "[]") && g_str_equal(qg_buf_text(&added), "[]"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static qg_engine *engine;
    static qg_auth *auth;
    if (!engine) {
        qg_error err;
        g_setenv("FUZZ_SECRET", SECRET, TRUE);
        REQUIRE(qg_engine_open(&engine, "fuzz/requests.yaml", &err) == QG_OK);
        REQUIRE(qg_auth_open(&auth, qg_engine_config(engine), &err) == QG_OK);
    }
    g_autofree char *text = terminated(data, size);
    http_ignores_how_it_is_split(data, size);
    read_fields(data, size, text);
    read_mcp(engine, data, size);
    rows_equal_themselves(text);
    only_signed_tokens_count(auth, data, size, text);
    return 0;
}
