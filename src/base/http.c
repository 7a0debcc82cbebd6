#include "base/http.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <pthread.h>

#include "base/observer.h"

enum { POLL_MS = 25, CONNECT_TIMEOUT_MS = 10000 };

#define CURL_FUNCTIONS(X)  \
    X(global_init)         \
    X(easy_init)           \
    X(easy_setopt)         \
    X(easy_getinfo)        \
    X(easy_strerror)       \
    X(easy_cleanup)        \
    X(multi_init)          \
    X(multi_add_handle)    \
    X(multi_perform)       \
    X(multi_poll)          \
    X(multi_info_read)     \
    X(multi_remove_handle) \
    X(slist_append)        \
    X(slist_free_all)

#define DECLARE(name) __typeof__(curl_##name) *name;
static struct {
    CURL_FUNCTIONS(DECLARE)
} curl;

/* Multi handles that no thread is using. Each keeps its own connections open. */
static GAsyncQueue *idle_clients;

typedef struct transfer {
    const qg_fetch *fetch;
    qg_buf *body;
    CURL *easy;
    bool hung_up;
} transfer;

/* Also run in a forked child, which would otherwise read its parent's replies from the sockets they share. */
static void forget_clients(void)
{
    idle_clients = g_async_queue_new();
}

/* Returns NULL, or why it failed. */
static void *load_curl(void *unused)
{
    (void)unused;
    void *library = dlopen("libcurl.so.4", RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return g_strdup(dlerror());
#define RESOLVE(name)                                 \
    if (!(curl.name = dlsym(library, "curl_" #name))) \
        return g_strdup(dlerror());
    CURL_FUNCTIONS(RESOLVE)
    forget_clients();
    pthread_atfork(NULL, NULL, forget_clients);
    return curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? NULL : "it did not start";
}

static GUri *parse_url(const char *url)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED | G_URI_FLAGS_SCHEME_NORMALIZE, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri))
        return NULL;
    const char *scheme = g_uri_get_scheme(uri);
    return g_str_equal(scheme, "http") || g_str_equal(scheme, "https") ? g_steal_pointer(&uri) : NULL;
}

bool qg_http_is_url(const char *url)
{
    g_autoptr(GUri) uri = parse_url(url);
    return uri != NULL;
}

static bool is_loopback(const char *host)
{
    return g_str_equal(host, "localhost") || g_str_equal(host, "::1") ||
           (g_str_has_prefix(host, "127.") && g_hostname_is_ip_address(host));
}

static int response_code(const transfer *t)
{
    long code = 0;
    curl.easy_getinfo(t->easy, CURLINFO_RESPONSE_CODE, &code);
    return (int)code;
}

static int retry_after(const transfer *t)
{
    curl_off_t seconds = 0;
    curl.easy_getinfo(t->easy, CURLINFO_RETRY_AFTER, &seconds);
    return (int)CLAMP(seconds, 0, G_MAXINT);
}

static size_t receive(char *bytes, size_t size, size_t count, void *data)
{
    transfer *t = data;
    if (t->fetch->on_body && response_code(t) / 100 == 2)
        t->hung_up = !t->fetch->on_body(t->fetch->data, bytes, size * count);
    else
        qg_buf_add(t->body, bytes, size * count);
    return t->hung_up || t->body->overflowed ? 0 : size * count;
}

static struct curl_slist *list_headers(const qg_fetch *fetch)
{
    struct curl_slist *list = curl.slist_append(NULL, "Expect:");
    if (fetch->json)
        list = curl.slist_append(list, "Content-Type: application/json");
    for (const char *const *header = fetch->headers; header && *header; header++)
        list = curl.slist_append(list, *header);
    return list;
}

static void configure(transfer *t, GUri *uri, struct curl_slist *headers)
{
    curl.easy_setopt(t->easy, CURLOPT_URL, t->fetch->url);
    curl.easy_setopt(t->easy, CURLOPT_HTTPHEADER, headers);
    curl.easy_setopt(t->easy, CURLOPT_USERAGENT, "querygate/" QG_VERSION);
    curl.easy_setopt(t->easy, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(t->easy, CURLOPT_TIMEOUT_MS, (long)t->fetch->timeout_ms);
    curl.easy_setopt(t->easy, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl.easy_setopt(t->easy, CURLOPT_WRITEFUNCTION, receive);
    curl.easy_setopt(t->easy, CURLOPT_WRITEDATA, t);
    if (t->fetch->json)
        curl.easy_setopt(t->easy, CURLOPT_POSTFIELDS, t->fetch->json);
    /* What was meant for this machine must not leave it because http_proxy is set. */
    if (is_loopback(g_uri_get_host(uri)))
        curl.easy_setopt(t->easy, CURLOPT_PROXY, "");
}

static CURLcode perform(const transfer *t, CURLM *client)
{
    curl.multi_add_handle(client, t->easy);
    CURLcode result = CURLE_ABORTED_BY_CALLBACK;
    while (!qg_is_cancelled(t->fetch->observer)) {
        int count = 0;
        curl.multi_perform(client, &count);
        if (count == 0) {
            const CURLMsg *done = curl.multi_info_read(client, &count);
            result = done ? done->data.result : CURLE_FAILED_INIT;
            break;
        }
        curl.multi_poll(client, NULL, 0, POLL_MS, NULL);
    }
    curl.multi_remove_handle(client, t->easy);
    return result;
}

static qg_status explain(const transfer *t, CURLcode result, GUri *uri, qg_error *err)
{
    const char *host = g_uri_get_host(uri);
    int port = g_uri_get_port(uri);
    if (result == CURLE_OK || t->hung_up)
        return QG_OK;
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return qg_fail(err, QG_CANCELLED, "cancelled", "the request was cancelled");
    if (t->body->overflowed)
        return qg_fail(err, QG_UNAVAILABLE, "http_too_large", "%s:%d sent more than %zu bytes", host, port,
                       t->body->limit);
    double connected = 0;
    curl.easy_getinfo(t->easy, CURLINFO_PRETRANSFER_TIME, &connected);
    if (result == CURLE_OPERATION_TIMEDOUT && connected > 0)
        return qg_fail(err, QG_UNAVAILABLE, "http_timeout", "%s:%d did not answer within %d ms", host, port,
                       t->fetch->timeout_ms);
    return qg_fail(err, QG_UNAVAILABLE, "http_unreachable", "%s %s:%d: %s",
                   connected > 0 ? "lost the connection to" : "cannot reach", host, port,
                   curl.easy_strerror(result));
}

qg_status qg_http_fetch(int *http_status, qg_buf *body, const qg_fetch *fetch, qg_error *err)
{
    static GOnce loading = G_ONCE_INIT;
    const char *failure = g_once(&loading, load_curl, NULL);
    if (failure)
        return qg_fail(err, QG_UNAVAILABLE, "http_unreachable", "cannot load libcurl: %s", failure);
    g_autoptr(GUri) uri = parse_url(fetch->url);
    if (!uri)
        return qg_fail(err, QG_UNAVAILABLE, "http_unreachable", "the address is not an http or https URL");

    CURLM *client = g_async_queue_try_pop(idle_clients);
    if (!client)
        client = curl.multi_init();
    transfer t = {.fetch = fetch, .body = body, .easy = curl.easy_init()};
    struct curl_slist *headers = list_headers(fetch);
    configure(&t, uri, headers);
    qg_status status = explain(&t, perform(&t, client), uri, err);
    *http_status = response_code(&t);
    if (fetch->retry_after_s)
        *fetch->retry_after_s = retry_after(&t);
    curl.easy_cleanup(t.easy);
    curl.slist_free_all(headers);
    if (client)
        g_async_queue_push_front(idle_clients, client);
    return status;
}
