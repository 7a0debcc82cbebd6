/*
 * What a model writes: a server's stream, reasoning, SQL among prose, rewritten queries and citations. And
 * what other servers answer: signing keys and web results.
 */
#include "ask/extract.h"
#include "auth/jwks.h"
#include "base/http.h"
#include "contract/reply.h"
#include "fuzz.h"
#include "model/openai_reply.h"
#include "search/citations.h"
#include "search/parse.h"
#include "search/searxng.h"
#include "search/source.h"

enum { SOURCES = 3 };

static const uint8_t *served;
static size_t served_size;

/* The linker puts this in place of qg_http_fetch, so that every server answers with the input. */
qg_status serve_input(int *http_status, qg_buf *body, const qg_fetch *fetch,
                      qg_error *err) __asm__("__wrap_qg_http_fetch");
qg_status serve_input(int *http_status, qg_buf *body, G_GNUC_UNUSED const qg_fetch *fetch,
                      G_GNUC_UNUSED qg_error *err)
{
    *http_status = 200;
    qg_buf_add(body, (const char *)served, served_size);
    return QG_OK;
}

/* The reply's text, or NULL if it failed, after the bytes arrive `step` at a time. */
static char *read_stream(const uint8_t *data, size_t size, size_t step)
{
    qg_error err;
    qg_prompt prompt = {.max_tokens = 512};
    qg_sink sink = {.prompt = &prompt, .text = QG_BUF(QG_REPLY_LIMIT)};
    qg_reply reply = {0};
    qg_openai_reply reader = qg_openai_reply_start(&reply, &sink, &err);
    for (size_t at = 0; at < size; at += step)
        if (!qg_openai_reply_feed(&reader, (const char *)data + at, MIN(step, size - at)))
            break;
    char *text = succeeded(qg_openai_reply_end(&reader), &err) ? g_strdup(qg_buf_text(&sink.text)) : NULL;
    qg_openai_reply_clear(&reader);
    qg_buf_free(&sink.text);
    return text;
}

static void stream_ignores_how_it_is_split(const uint8_t *data, size_t size)
{
    g_autofree char *whole = read_stream(data, size, size);
    g_autofree char *split = read_stream(data, size, 1 + size % 5);
    REQUIRE(g_strcmp0(whole, split) == 0);
    REQUIRE(!whole || is_utf8(whole));
}

static void answer_starts_within_the_reply(const char *reply)
{
    qg_answer_start start = {0};
    size_t length = strlen(reply);
    for (size_t seen = length % 64; seen <= length; seen += 64) {
        g_autofree char *part = g_strndup(reply, seen);
        qg_find_answer_start(&start, part, seen);
        REQUIRE(start.offset <= seen);
    }
}

static void sql_is_never_invented(const char *answer)
{
    qg_error err;
    g_autofree char *sql = NULL;
    if (succeeded(qg_extract_sql(&sql, answer, &err), &err))
        REQUIRE(*sql && is_utf8(sql) &&
                (strstr(answer, sql) || strchr(answer, '\\'))); /* or it was in JSON */
}

static bool is_plain_line(const char *text)
{
    return is_utf8(text) && !strpbrk(text, "\n\r\033");
}

static void queries_are_distinct_lines(const char *answer, bool is_cut_off)
{
    const char *intent = NULL;
    g_auto(GStrv) queries = qg_parse_queries(&intent, answer, is_cut_off, QG_MOST_QUERIES);
    REQUIRE(intent && g_strv_length(queries) <= QG_MOST_QUERIES);
    for (char **query = queries; *query; query++) {
        REQUIRE(**query && is_plain_line(*query));
        REQUIRE(!g_strv_contains((const char *const *)query + 1, *query));
    }
}

static void only_real_sources_are_cited(const char *answer)
{
    g_auto(qg_citation_filter) filter = qg_citation_filter_new(SOURCES);
    qg_citation_filter_add(&filter, answer);
    qg_citation_filter_finish(&filter);
    const char *shown = filter.text->str;
    REQUIRE(is_utf8(shown));
    if (strchr(answer, '`'))
        return; /* code may hold a subscript */
    for (const char *at = strchr(shown, '['); at; at = strchr(at + 1, '[')) {
        char *end = NULL;
        unsigned long source = g_ascii_isdigit(at[1]) ? strtoul(at + 1, &end, 10) : 0;
        if (end && *end == ']' && end - at < 10)
            REQUIRE(source >= 1 && source <= SOURCES);
    }
}

/* Its signature has the right length, so that it reaches the keys. */
static void no_key_signed_a_forgery(const char *algorithm, size_t signature_characters)
{
    g_autofree char *json = g_strdup_printf("{\"alg\":\"%s\"}", algorithm);
    g_autofree char *header = g_base64_encode((const guchar *)json, strlen(json));
    g_autofree char *signature = g_strnfill(signature_characters, 'Q');
    g_autofree char *token = g_strjoin(".", header, "e30", signature, NULL);
    cjose_jws_t *jws = cjose_jws_import(token, strlen(token), NULL);
    REQUIRE(jws);

    qg_error err;
    uint64_t generation = 0;
    qg_jwks *jwks = qg_jwks_new("http://127.0.0.1/", 1);
    REQUIRE(!succeeded(qg_jwks_verify(&generation, jwks, jws, algorithm, NULL, &err), &err));
    qg_jwks_free(jwks);
    cjose_jws_release(jws);
}

static void web_results_are_plain_links(void)
{
    qg_error err;
    qg_searxng server = {.url = "http://127.0.0.1/", .timeout_ms = 1};
    qg_request request = {0};
    qg_job job = {.request = &request};
    qg_queries queries = {.question = "a", .rewrites = (char *[]){NULL}};
    g_auto(qg_retrieval) found = {.hits = g_ptr_array_new_with_free_func(qg_hit_free)};
    succeeded(qg_source_web.retrieve(&found, &server, &job, &queries, SOURCES, &err), &err);
    REQUIRE(found.hits->len <= SOURCES);
    for (guint i = 0; i < found.hits->len; i++) {
        const qg_hit *hit = found.hits->pdata[i];
        REQUIRE(is_plain_line(hit->title) && is_plain_line(hit->text) && is_plain_line(hit->url));
        REQUIRE(g_ascii_strncasecmp(hit->url, "http", strlen("http")) == 0);
    }
}

/* Signatures and threads are slow, so only an input that may reach them pays. */
static void read_as_served(const uint8_t *data, size_t size, const char *text)
{
    served = data;
    served_size = size;
    if (strstr(text, "\"keys\"")) {
        no_key_signed_a_forgery("RS256", 342);
        no_key_signed_a_forgery("ES256", 86);
    }
    if (strstr(text, "\"results\""))
        web_results_are_plain_links();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    stream_ignores_how_it_is_split(data, size);

    g_autofree char *bytes = terminated(data, size);
    read_as_served(data, size, bytes);
    g_autofree char *reply = g_utf8_make_valid(bytes, -1);
    answer_starts_within_the_reply(reply);
    g_autofree char *answer = qg_strip_reasoning(reply);
    REQUIRE(is_utf8(answer));
    sql_is_never_invented(answer);
    queries_are_distinct_lines(answer, size % 2);
    only_real_sources_are_cited(answer);
    return 0;
}
