/* What we say to an MCP client. Each function appends one JSON-RPC message, on one line. */
#pragma once

#include "mcp/message.h"

/*
 * Does what a message that wants a response asks. A refusal or bad arguments make a tool error, which an
 * agent can correct. After a fault of the service or a cancellation it fails, and appends nothing.
 */
qg_status qg_mcp_respond(qg_buf *out, qg_remote *remote, const qg_mcp_message *message, qg_error *err);

/* A tool error. */
void qg_mcp_write_failure(qg_buf *out, const qg_mcp_message *message, const qg_error *failure);

/* Turns an observer's event into a progress notification. False if the client wants none for it. */
bool qg_mcp_write_progress(qg_buf *out, qg_mcp_message *message, const char *event, const char *json);
