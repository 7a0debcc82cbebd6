/*
 * One JSON-RPC message of MCP. Revision 2026-07-28 names its version in every request, and older ones begin
 * with `initialize`. We keep no session for either, so any replica can take any message.
 */
#pragma once

#include "mcp/tools.h"

#define QG_MCP_REVISION "2026-07-28"

enum {
    QG_RPC_PARSE_ERROR = -32700,
    QG_RPC_INVALID_REQUEST = -32600,
    QG_RPC_METHOD_NOT_FOUND = -32601,
    QG_RPC_INVALID_PARAMS = -32602,
    QG_RPC_HEADER_MISMATCH = -32020,
    QG_RPC_UNSUPPORTED_VERSION = -32022
};

typedef enum {
    QG_MCP_IGNORED, /* a notification or response that calls for nothing */
    QG_MCP_CANCEL,
    QG_MCP_ERROR,
    QG_MCP_INITIALIZE,
    QG_MCP_PING,
    QG_MCP_DISCOVER,
    QG_MCP_LIST_TOOLS,
    QG_MCP_CALL_TOOL
} qg_mcp_kind;

/* What HTTP mirrors from the body, for proxies to route by. NULL for one that is absent. */
typedef struct qg_mcp_headers {
    const char *version;
    const char *method;
    const char *name;
} qg_mcp_headers;

typedef struct qg_mcp_message {
    qg_mcp_kind kind;
    qg_form body;
    json_t *params;
    char *id;             /* as JSON; of a cancellation, the id that it names */
    char *progress_token; /* as JSON, or NULL */
    int progress;
    const char *version; /* agreed by `initialize`, or named by the request */
    bool is_stateless;   /* it is of revision 2026-07-28 */
    const qg_mcp_tool *tool;

    int error_code;
    int http_status;
    qg_error error;
} qg_mcp_message;

/* A faulty message is of the kind QG_MCP_ERROR. `headers` is NULL on stdio. */
qg_mcp_message *qg_mcp_read(const qg_engine *engine, const char *text, size_t length,
                            const qg_mcp_headers *headers);
void qg_mcp_message_free(qg_mcp_message *message);

static inline bool qg_mcp_wants_response(const qg_mcp_message *message)
{
    return message->kind != QG_MCP_IGNORED && message->kind != QG_MCP_CANCEL;
}

static inline qg_needs qg_mcp_needs(const qg_mcp_message *message)
{
    return message->kind == QG_MCP_CALL_TOOL ? message->tool->needs : QG_NEEDS_NOTHING;
}
