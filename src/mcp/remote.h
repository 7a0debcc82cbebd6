/* What MCP and HTTP share: both serve somebody who is not the operator. */
#pragma once

#include "base/form.h"
#include "base/question.h"
#include "engine/answer.h"

/* database.max_result_bytes may be 512 MiB, and MCP sends a result once as it is and once escaped. */
#define QG_MAX_RESPONSE_BYTES ((size_t)2000 << 20)
enum { QG_MAX_REQUEST_BYTES = 256 * 1024, QG_MAX_ID_CHARACTERS = 64 };

typedef qg_status (*qg_remote_pipeline)(qg_answer **out, qg_engine *engine, const qg_request *request,
                                        qg_error *err);

/* What a piece of work waits on. Each has its own workers, so that slow work holds up no other kind. */
typedef enum { QG_NEEDS_NOTHING, QG_NEEDS_DATABASE, QG_NEEDS_AUDIT, QG_NEEDS_MODEL } qg_needs;

/* One remote request, and what the log should say of it. */
typedef struct qg_remote {
    qg_engine *engine;
    qg_request request; /* without its text */
    bool may_inspect;

    char answer_id[40];
    char refusal_code[40];  /* empty unless it was blocked */
    qg_error model_failure; /* that a rewrite or a search carried on without */
} qg_remote;

/* Opens every part that is configured, so that the operator meets a mistake before the first caller does. */
qg_status qg_remote_prepare(qg_engine *engine, qg_error *err);

/* Runs a pipeline on the checked field `name`, and appends as much of the answer as the caller may see. */
qg_status qg_remote_answer(qg_buf *out, qg_remote *remote, qg_remote_pipeline pipeline, const qg_form *form,
                           const char *name, qg_error *err);

/* Whether a failure lies with the service and not with the request. */
bool qg_is_service_fault(const qg_error *err);
/* Such a fault may name hosts, roles and files. This keeps its code, and replaces its words. */
void qg_conceal_service_fault(qg_error *err);
