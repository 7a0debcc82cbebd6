/* Text into PostgreSQL's raw tree, safely on any thread. */
#pragma once

#include "base/error.h"
#include "gate/pg.h"

typedef qg_status qg_parser_job(void *data, qg_error *err);

/*
 * Runs `job`, which may call qg_parse. The trees that it makes last until it returns.
 * `length` is that of its text, which decides how much stack it needs.
 */
qg_status qg_with_parser(qg_parser_job *job, void *data, size_t length, qg_error *err);

/* Gives the one statement in terminated UTF-8 text, or refuses. */
qg_status qg_parse(Node **out, const char *text, qg_error *err);
