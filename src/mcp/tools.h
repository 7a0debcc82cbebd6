/* The tools that an agent may call. */
#pragma once

#include "mcp/remote.h"

typedef struct qg_mcp_tool {
    const char *name;
    const char *title;
    const char *description;
    const char *section; /* of the configuration, without which the tool does not exist */
    qg_needs needs;
    const qg_form_field *arguments;
    qg_remote_pipeline pipeline; /* takes the first argument; NULL for the tool that describes the schema */
} qg_mcp_tool;

/* NULL if this configuration has no such tool. */
const qg_mcp_tool *qg_mcp_find_tool(const qg_engine *engine, const char *name);
/* Appends tools/list's array. */
void qg_mcp_write_tools(qg_buf *out, const qg_engine *engine);

/* Appends a JSON object, or plain text for the tool without a pipeline. `arguments` may be NULL. */
qg_status qg_mcp_call_tool(qg_buf *out, qg_remote *remote, const qg_mcp_tool *tool, json_t *arguments,
                           qg_error *err);
