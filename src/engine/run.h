/* The steps that run, ask and search share: execute, then audit. */
#pragma once

#include "engine/answer.h"
#include "engine/engine.h"
#include "store/record.h"

/* One request on its way to an answer. */
typedef struct qg_job {
    qg_engine *engine;
    const qg_request *request;
    qg_pool *pool;
    struct qg_store *store;
    qg_gate *gate; /* the one policy that this request sees */
    qg_answer *answer;
    /* The pipeline adds what only it knows: question, model, attempts, model_us, details_json, result_json.
     */
    qg_record record;
    char checkpoint_id[QG_ID_SIZE];
    int64_t started_us;
} qg_job;

/*
 * Takes the gate, checks the caller and gives the answer its id. `kind` is "run", "ask" or "search".
 * Declare the job as `g_auto(qg_job) job = {0};`.
 */
qg_status qg_job_start(qg_job *job, const char *kind, qg_engine *engine, const qg_request *request,
                       qg_error *err);
/* The same for a request that needs no database: it can only be finished. */
qg_status qg_job_start_ungated(qg_job *job, const char *kind, qg_engine *engine, const qg_request *request,
                               qg_error *err);
void qg_job_clear(qg_job *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_job, qg_job_clear)

/* Puts SQL through the gate. It becomes the answer's `sql`, in place of any earlier attempt's. */
qg_status qg_job_check(qg_job *job, const char *sql, qg_error *err);

/*
 * Executes the SQL that qg_job_check last accepted, and puts the rows in the answer. `for_model` may be NULL.
 * See db/execute.h for it and the statuses.
 */
qg_status qg_job_execute(qg_job *job, qg_error *for_model, qg_error *err);

/* Audits what is known so far, so that it may be streamed. The final record `follows` this one. */
qg_status qg_job_checkpoint(qg_job *job, qg_error *err);

/*
 * Audits the request as `outcome` says, with the reason in `err` unless it is QG_OK, and only then releases
 * the answer. QG_REFUSED becomes a blocked answer and QG_OK. Any other failure is recorded and returned.
 */
qg_status qg_job_finish(qg_answer **out, qg_job *job, qg_status outcome, qg_error *err);
