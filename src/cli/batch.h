/* --batch: JSON Lines in, one JSON line out for each, in order. */
#pragma once

#include "cli/cli.h"

typedef qg_status (*qg_pipeline)(qg_answer **out, qg_engine *engine, const qg_request *request,
                                 qg_error *err);

/*
 * Feeds each line's `field` ("sql" or "question") to a pipeline, carrying on after refusals and bad lines.
 * A command returns its result as it is.
 */
qg_status qg_batch(const qg_cli *cli, const char *field, qg_pipeline pipeline, qg_error *err);

/* The same for check, whose lines are verdicts and not answers. */
qg_status qg_batch_check(const qg_cli *cli, const qg_gate *gate, qg_error *err);
