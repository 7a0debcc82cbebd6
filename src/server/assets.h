/* The files that are built into the binary: the web page and the OpenAPI document. */
#pragma once

#include "server/exchange.h"

typedef struct qg_asset {
    const char *name;
    const char *start;
    const char *end;
} qg_asset;

/* Written by CMakeLists.txt. The last has no name. */
extern const qg_asset qg_assets[];

qg_status qg_serve_page(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_asset(qg_exchange *exchange, qg_error *err);
qg_status qg_serve_openapi(qg_exchange *exchange, qg_error *err);
