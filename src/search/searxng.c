#include "search/searxng.h"

#include "base/http.h"
#include "base/observer.h"

enum { LONGEST_REPLY = 4 << 20, FIRST_PAUSE_MS = 250, POLL_MS = 25 };
enum { HTTP_OK = 200, HTTP_FORBIDDEN = 403, HTTP_TOO_MANY_REQUESTS = 429 };

static gint64 now_ms(void)
{
    return g_get_monotonic_time() / G_TIME_SPAN_MILLISECOND;
}

static char *query_url(const char *server, const char *query)
{
    /* SearXNG reads a word that starts with one of these as a command: to choose engines, or to redirect. */
    g_autoptr(GString) words = g_string_new(NULL);
    for (const char *at = query; *at; at++) {
        bool starts_word = !words->len || g_ascii_isspace(words->str[words->len - 1]);
        if (!starts_word || !strchr("!:<?", *at))
            g_string_append_c(words, *at);
    }
    g_autofree char *escaped = g_uri_escape_string(words->str, NULL, FALSE);
    int length = (int)strlen(server) - g_str_has_suffix(server, "/");
    const char *path = g_str_has_suffix(server, "/search") ? "" : "/search";
    return g_strdup_printf("%.*s%s?format=json&q=%s", length, server, path, escaped);
}

static qg_status pause_until(gint64 moment_ms, const qg_observer *observer, qg_error *err)
{
    while (now_ms() < moment_ms) {
        if (qg_is_cancelled(observer))
            return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
        g_usleep(POLL_MS * G_TIME_SPAN_MILLISECOND);
    }
    return QG_OK;
}

static qg_status read_reply(json_t **out, int http_status, qg_buf *body, qg_error *err)
{
    if (http_status != HTTP_OK) {
        qg_fail(err, QG_UNAVAILABLE, "search_unavailable", "the search server answered HTTP %d", http_status);
        if (http_status == HTTP_FORBIDDEN)
            qg_hint(err, "Add json to search.formats in its settings.yml.");
        return QG_UNAVAILABLE;
    }
    json_t *reply =
        json_loadb(qg_buf_text(body), body->length, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
    if (!json_is_array(json_object_get(reply, "results"))) {
        json_decref(reply);
        return qg_fail(err, QG_UNAVAILABLE, "search_unavailable",
                       "the search server's reply is not SearXNG's JSON");
    }
    *out = reply;
    return QG_OK;
}

qg_status qg_searxng_query(json_t **out, const qg_searxng *server, const char *query,
                           const qg_observer *observer, qg_error *err)
{
    g_autofree char *url = query_url(server->url, query);
    gint64 deadline = now_ms() + server->timeout_ms;
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms *= 2) {
        g_auto(qg_buf) body = QG_BUF(LONGEST_REPLY);
        int http_status = 0;
        int retry_after_s = 0;
        qg_fetch fetch = {.url = url,
                          .timeout_ms = (int)MAX(deadline - now_ms(), 1),
                          .observer = observer,
                          .retry_after_s = &retry_after_s};
        qg_status status = qg_http_fetch(&http_status, &body, &fetch, err);
        if (status == QG_UNAVAILABLE)
            return qg_fail(err, status, "search_unavailable", "the search server failed: %s", err->message);
        QG_TRY(status);

        /* The jitter keeps a search's queries from all coming back at one moment. */
        gint64 retry_at =
            now_ms() + MAX((gint64)retry_after_s * 1000, pause_ms) + g_random_int_range(0, pause_ms / 2);
        if (http_status != HTTP_TOO_MANY_REQUESTS || retry_at >= deadline)
            return read_reply(out, http_status, &body, err);
        QG_TRY(pause_until(retry_at, observer, err));
    }
}
