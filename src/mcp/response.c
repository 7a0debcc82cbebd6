#include "mcp/response.h"

#define SERVER_INFO "{\"name\":\"querygate\",\"version\":\"" QG_VERSION "\"}"
#define ABOUT                                                                                           \
    "\"capabilities\":{\"tools\":{}},\"instructions\":\"Read-only access to data, scoped to you. Call " \
    "describe_schema, then run_sql. A refused query comes with the reason: correct it and try again.\""
#define CACHE_HINTS ",\"ttlMs\":300000,\"cacheScope\":\"private\""

static void begin(qg_buf *out, const qg_mcp_message *message, const char *member)
{
    qg_buf_printf(out, "{\"jsonrpc\":\"2.0\",\"id\":%s,\"%s\":{", message->id ? message->id : "null", member);
}

static void begin_result(qg_buf *out, const qg_mcp_message *message)
{
    begin(out, message, "result");
    if (message->is_stateless)
        qg_buf_puts(out, "\"resultType\":\"complete\","
                         "\"_meta\":{\"io.modelcontextprotocol/serverInfo\":" SERVER_INFO "},");
}

static void write_error(qg_buf *out, const qg_mcp_message *message)
{
    begin(out, message, "error");
    qg_buf_printf(out, "\"code\":%d,\"message\":", message->error_code);
    qg_buf_json(out, message->error.message);
    if (message->error_code == QG_RPC_UNSUPPORTED_VERSION) {
        qg_buf_puts(out, ",\"data\":{\"supported\":[\"" QG_MCP_REVISION "\"],\"requested\":");
        qg_buf_json(out, message->version);
        qg_buf_putc(out, '}');
    }
    qg_buf_puts(out, "}}");
}

/* JSON goes out twice: as text for the model, and as structured content for the program around it. */
static void write_tool_result(qg_buf *out, const qg_mcp_message *message, qg_buf *content, bool is_json,
                              bool is_error)
{
    begin_result(out, message);
    qg_buf_puts(out, is_error ? "\"isError\":true" : "\"isError\":false");
    qg_buf_puts(out, ",\"content\":[{\"type\":\"text\",\"text\":");
    qg_buf_json(out, qg_buf_text(content));
    qg_buf_puts(out, "}]");
    if (is_json) {
        qg_buf_puts(out, ",\"structuredContent\":");
        qg_buf_add(out, content->data, content->length);
    }
    qg_buf_puts(out, "}}");
}

void qg_mcp_write_failure(qg_buf *out, const qg_mcp_message *message, const qg_error *failure)
{
    g_auto(qg_buf) content = QG_BUF(QG_MAX_RESPONSE_BYTES);
    qg_buf_puts(&content, "{\"status\":\"failed\",");
    qg_error_write_members(&content, failure);
    qg_buf_putc(&content, '}');
    write_tool_result(out, message, &content, true, true);
}

static qg_status call_tool(qg_buf *out, qg_remote *remote, const qg_mcp_message *message, qg_error *err)
{
    g_auto(qg_buf) content = QG_BUF(QG_MAX_RESPONSE_BYTES);
    json_t *arguments = json_object_get(message->params, "arguments");
    if (qg_mcp_call_tool(&content, remote, message->tool, arguments, err) == QG_OK)
        write_tool_result(out, message, &content, message->tool->pipeline, *remote->refusal_code);
    else if (err->status == QG_CANCELLED || qg_is_service_fault(err))
        return err->status;
    else
        qg_mcp_write_failure(out, message, err);
    return QG_OK;
}

qg_status qg_mcp_respond(qg_buf *out, qg_remote *remote, const qg_mcp_message *message, qg_error *err)
{
    if (message->kind == QG_MCP_CALL_TOOL)
        return call_tool(out, remote, message, err);
    if (message->kind == QG_MCP_ERROR) {
        write_error(out, message);
        return QG_OK;
    }

    begin_result(out, message);
    if (message->kind == QG_MCP_INITIALIZE) {
        qg_buf_printf(out, "\"protocolVersion\":\"%s\",\"serverInfo\":" SERVER_INFO "," ABOUT,
                      message->version);
    } else if (message->kind == QG_MCP_DISCOVER) {
        qg_buf_puts(out, "\"supportedVersions\":[\"" QG_MCP_REVISION "\"]," ABOUT CACHE_HINTS);
    } else if (message->kind == QG_MCP_LIST_TOOLS) {
        qg_buf_puts(out, "\"tools\":");
        qg_mcp_write_tools(out, remote->engine);
        qg_buf_puts(out, message->is_stateless ? CACHE_HINTS : "");
    }
    qg_buf_puts(out, "}}");
    return QG_OK;
}

bool qg_mcp_write_progress(qg_buf *out, qg_mcp_message *message, const char *event, const char *json)
{
    if (!message->progress_token || strcmp(event, "status") != 0)
        return false;
    json_auto_t *status = json_loads(json, 0, NULL);
    qg_buf_printf(out,
                  "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/progress\","
                  "\"params\":{\"progressToken\":%s,\"progress\":%d,\"message\":",
                  message->progress_token, ++message->progress);
    qg_buf_json(out, json_string_value(json_object_get(status, "step")));
    qg_buf_puts(out, "}}");
    return true;
}
