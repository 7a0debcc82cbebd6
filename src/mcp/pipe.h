/* MCP on standard input and output, one message a line, for one caller. */
#pragma once

#include "querygate/querygate.h"

/* Returns once the input has ended and every call in it has been answered. */
void qg_mcp_serve_stdio(qg_engine *engine, const qg_caller *caller, bool may_inspect);
