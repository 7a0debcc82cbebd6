#include "server/request.h"

#include <limits.h>
#include <strings.h>

#include "mcp/remote.h"

enum { GO_ON = 0, STOP = -1 };

void qg_http_request_init(qg_http_request *request)
{
    /* Both buffers are checked against the limits before they grow. */
    *request = (qg_http_request){.head = QG_BUF(SIZE_MAX / 2), .body = QG_BUF(SIZE_MAX / 2)};
    http_parser_init(&request->parser, HTTP_REQUEST);
    request->parser.data = request;
}

void qg_http_request_clear(qg_http_request *request)
{
    qg_buf_free(&request->head);
    qg_buf_free(&request->body);
    g_free(request->path);
    g_free(request->query);
}

static int stop(qg_http_request *request, int fault)
{
    request->fault = fault;
    return STOP;
}

static void end_item(qg_buf *head)
{
    while (head->length && (head->data[head->length - 1] == ' ' || head->data[head->length - 1] == '\t'))
        head->length--;
    qg_buf_putc(head, '\0');
}

static int add_to_head(qg_http_request *request, bool is_name, const char *bytes, size_t length)
{
    if (request->has_head) /* a trailer, which a proxy in front would not have looked at */
        return GO_ON;
    if (request->head.length + length > QG_MAX_HEAD_BYTES)
        return stop(request, 431);
    if (memchr(bytes, '\0', length))
        return stop(request, 400);
    if (request->is_in_name != is_name)
        end_item(&request->head);
    request->is_in_name = is_name;
    qg_buf_add(&request->head, bytes, length);
    return GO_ON;
}

static int on_name(http_parser *parser, const char *bytes, size_t length)
{
    return add_to_head(parser->data, true, bytes, length);
}

static int on_target_or_value(http_parser *parser, const char *bytes, size_t length)
{
    return add_to_head(parser->data, false, bytes, length);
}

static char *copy_part(const char *target, const struct http_parser_url *url,
                       enum http_parser_url_fields part)
{
    bool is_present = url->field_set & (1U << part);
    return is_present ? g_strndup(target + url->field_data[part].off, url->field_data[part].len) : NULL;
}

static void split_target(qg_http_request *request)
{
    const char *target = request->head.data;
    struct http_parser_url url = {0};
    if (http_parser_parse_url(target, strlen(target), false, &url) == 0) {
        request->path = copy_part(target, &url, UF_PATH);
        request->query = copy_part(target, &url, UF_QUERY);
    }
}

static int on_head(http_parser *parser)
{
    qg_http_request *request = parser->data;
    end_item(&request->head);
    request->has_head = true;
    split_target(request);
    if (parser->http_major != 1 || request->is_in_name)
        return stop(request, 400);
    if (parser->content_length != ULLONG_MAX && parser->content_length > QG_MAX_REQUEST_BYTES)
        return stop(request, 413);
    const char *expectation = qg_http_header(request, "Expect");
    request->wants_continue =
        parser->http_minor > 0 && expectation && strcasecmp(expectation, "100-continue") == 0;
    return GO_ON;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    qg_http_request *request = parser->data;
    if (request->body.length + length > QG_MAX_REQUEST_BYTES)
        return stop(request, 413);
    qg_buf_add(&request->body, bytes, length);
    return GO_ON;
}

static int on_end(http_parser *parser)
{
    qg_http_request *request = parser->data;
    request->is_complete = true;
    request->keeps_alive = http_should_keep_alive(parser);
    http_parser_pause(parser, true);
    return GO_ON;
}

size_t qg_http_request_feed(qg_http_request *request, const char *bytes, size_t length)
{
    static const http_parser_settings callbacks = {
        .on_url = on_target_or_value,
        .on_header_field = on_name,
        .on_header_value = on_target_or_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    size_t taken = http_parser_execute(&request->parser, &callbacks, bytes, length);
    enum http_errno error = HTTP_PARSER_ERRNO(&request->parser);
    if (error != HPE_OK && error != HPE_PAUSED) {
        request->is_complete = true;
        if (!request->fault)
            request->fault = error == HPE_HEADER_OVERFLOW ? 431 : 400;
    }
    return taken;
}

const char *qg_http_header(const qg_http_request *request, const char *name)
{
    if (!request->has_head || request->is_in_name)
        return NULL;
    const char *found = NULL;
    const char *end = request->head.data + request->head.length;
    for (const char *at = strchr(request->head.data, '\0') + 1; at < end;) {
        const char *value = strchr(at, '\0') + 1;
        if (strcasecmp(at, name) == 0)
            found = found ? "" : value;
        at = strchr(value, '\0') + 1;
    }
    return found;
}
