/* The table of routes. openapi.json describes the same ones. */
#pragma once

#include "server/exchange.h"

typedef struct qg_route {
    enum http_method method;
    const char *path; /* may end in a {parameter} */
    qg_step serve;

    /* The rest is for routes that need a credential. */
    const qg_form_field *fields; /* of a POST's body, else of the query */
    qg_needs needs;
    bool is_mcp; /* its body is a message, which says what it needs */
} qg_route;

enum { QG_ROUTE_COUNT = 15 };
extern const qg_route qg_routes[QG_ROUTE_COUNT];

/* NULL if there is none. `path` may be NULL. */
const qg_route *qg_route_find(const char *path);
/* The part of the exchange's path that its route's {parameter} stands for. */
const char *qg_route_parameter(const qg_exchange *exchange);
