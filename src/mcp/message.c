#include "mcp/message.h"

#define VERSION_KEY "io.modelcontextprotocol/protocolVersion"
#define CAPABILITIES_KEY "io.modelcontextprotocol/clientCapabilities"

/* Newest first. */
static const char *const handshake_revisions[] = {"2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05",
                                                  NULL};

G_GNUC_PRINTF(4, 5)
static qg_status reject(qg_mcp_message *message, int http_status, int code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    qg_vfail(&message->error, QG_INVALID, "bad_message", format, arguments);
    va_end(arguments);
    message->kind = QG_MCP_ERROR;
    message->error_code = code;
    message->http_status = http_status;
    return QG_INVALID;
}

/* A string with a NUL in it is no name. */
static const char *name_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    const char *text = json_string_value(value);
    return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static char *identifier_at(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_string(value) || json_is_integer(value) ? json_dumps(value, JSON_ENCODE_ANY) : NULL;
}

static qg_status read_envelope(qg_mcp_message *message, const char *text, size_t length)
{
    qg_error err;
    if (length > QG_MAX_REQUEST_BYTES)
        return reject(message, 413, QG_RPC_INVALID_REQUEST,
                      "the message is larger than the limit of 256 KiB");
    if (qg_form_parse(&message->body, text, length, &err) != QG_OK) {
        /* A repeated key leaves the id readable, and without it the client would wait for ever. */
        json_auto_t *lenient = message->body.culprit ? json_loadb(text, length, JSON_ALLOW_NUL, NULL) : NULL;
        message->id = identifier_at(lenient, "id");
        return reject(message, 400, lenient ? QG_RPC_INVALID_REQUEST : QG_RPC_PARSE_ERROR, "%s", err.message);
    }

    const json_t *json = message->body.json;
    message->id = identifier_at(json, "id");
    message->params = json_object_get(json, "params");
    bool is_response = json_object_get(json, "result") || json_object_get(json, "error");
    if (g_strcmp0(name_at(json, "jsonrpc"), "2.0") != 0 || (!name_at(json, "method") && !is_response))
        return reject(message, 400, QG_RPC_INVALID_REQUEST, "expected one JSON-RPC 2.0 object with a method");
    if (!is_response && !message->id && json_object_get(json, "id"))
        return reject(message, 400, QG_RPC_INVALID_REQUEST, "the id must be a string or an integer");
    if (message->params && !json_is_object(message->params))
        return reject(message, 400, QG_RPC_INVALID_REQUEST, "params must be an object");
    return QG_OK;
}

/* A header may carry its value as =?base64?…?=. */
static bool header_says(const char *header, const char *value)
{
    if (!header || strcmp(header, value) == 0)
        return header != NULL;
    g_autofree char *encoded = g_base64_encode((const guchar *)value, strlen(value));
    g_autofree char *wrapped = g_strdup_printf("=?base64?%s?=", encoded);
    return strcmp(header, wrapped) == 0;
}

static qg_status check_headers(qg_mcp_message *message, const char *method, const qg_mcp_headers *headers)
{
    const char *name = strcmp(method, "tools/call") == 0 ? name_at(message->params, "name") : NULL;
    const char *wrong = NULL;
    if (g_strcmp0(headers->version, message->version) != 0)
        wrong = "MCP-Protocol-Version";
    else if (g_strcmp0(headers->method, method) != 0)
        wrong = "Mcp-Method";
    else if (name && !header_says(headers->name, name))
        wrong = "Mcp-Name";
    if (wrong)
        return reject(message, 400, QG_RPC_HEADER_MISMATCH,
                      "the %s header is missing or differs from the body", wrong);
    return QG_OK;
}

static qg_status read_version(qg_mcp_message *message, const char *method, const qg_mcp_headers *headers)
{
    if (strcmp(method, "initialize") == 0) {
        const char *wanted = name_at(message->params, "protocolVersion");
        message->version =
            wanted && g_strv_contains(handshake_revisions, wanted) ? wanted : *handshake_revisions;
        return QG_OK;
    }

    const json_t *meta = json_object_get(message->params, "_meta");
    message->is_stateless =
        json_object_get(meta, VERSION_KEY) || strcmp(method, "server/discover") == 0 ||
        (headers && headers->version && !g_strv_contains(handshake_revisions, headers->version));
    if (!message->is_stateless)
        return QG_OK;

    message->version = name_at(meta, VERSION_KEY);
    if (!message->version || !json_is_object(json_object_get(meta, CAPABILITIES_KEY)))
        return reject(message, 400, QG_RPC_INVALID_PARAMS,
                      "params._meta must hold " VERSION_KEY " and " CAPABILITIES_KEY);
    if (headers)
        QG_TRY(check_headers(message, method, headers));
    if (strcmp(message->version, QG_MCP_REVISION) != 0)
        return reject(message, 400, QG_RPC_UNSUPPORTED_VERSION, "Unsupported protocol version");
    return QG_OK;
}

static void read_call(qg_mcp_message *message, const qg_engine *engine)
{
    const char *name = name_at(message->params, "name");
    message->kind = QG_MCP_CALL_TOOL;
    message->progress_token = identifier_at(json_object_get(message->params, "_meta"), "progressToken");
    message->tool = qg_mcp_find_tool(engine, name);
    if (!message->tool)
        reject(message, 200, QG_RPC_INVALID_PARAMS, "there is no tool \"%s\"", name ? name : "");
}

static void read_method(qg_mcp_message *message, const qg_engine *engine, const char *method)
{
    if (strcmp(method, "tools/call") == 0)
        read_call(message, engine);
    else if (strcmp(method, "tools/list") == 0)
        message->kind = QG_MCP_LIST_TOOLS;
    else if (strcmp(method, "server/discover") == 0)
        message->kind = QG_MCP_DISCOVER;
    else if (strcmp(method, "initialize") == 0)
        message->kind = QG_MCP_INITIALIZE;
    else if (strcmp(method, "ping") == 0 && !message->is_stateless)
        message->kind = QG_MCP_PING;
    else /* Older clients take a 404 to mean that their session has ended. */
        reject(message, message->is_stateless ? 404 : 200, QG_RPC_METHOD_NOT_FOUND,
               "there is no method \"%s\"", method);
}

qg_mcp_message *qg_mcp_read(const qg_engine *engine, const char *text, size_t length,
                            const qg_mcp_headers *headers)
{
    qg_mcp_message *message = g_new0(qg_mcp_message, 1);
    message->http_status = 200;
    if (read_envelope(message, text, length) != QG_OK)
        return message;

    const char *method = name_at(message->body.json, "method");
    if (method && message->id) {
        if (read_version(message, method, headers) == QG_OK)
            read_method(message, engine, method);
    } else if (!message->id && g_strcmp0(method, "notifications/cancelled") == 0) {
        message->kind = QG_MCP_CANCEL;
        message->id = identifier_at(message->params, "requestId");
    }
    return message;
}

void qg_mcp_message_free(qg_mcp_message *message)
{
    if (!message)
        return;
    qg_form_clear(&message->body);
    free(message->id);
    free(message->progress_token);
    g_free(message);
}
