#include "engine/run.h"

#include "db/execute.h"
#include "store/audit.h"

qg_status qg_job_start_ungated(qg_job *job, const char *kind, qg_engine *engine, const qg_request *request,
                               qg_error *err)
{
    *job = (qg_job){.engine = engine, .request = request, .started_us = g_get_monotonic_time()};
    QG_TRY(qg_engine_store(&job->store, engine, err));
    job->answer = qg_answer_new();
    qg_id_new(job->answer->id);
    job->record = (qg_record){.id = job->answer->id,
                              .kind = kind,
                              .request_id = request->id,
                              .caller = request->caller,
                              .follows = request->follows};
    return QG_OK;
}

qg_status qg_job_start(qg_job *job, const char *kind, qg_engine *engine, const qg_request *request,
                       qg_error *err)
{
    QG_TRY(qg_job_start_ungated(job, kind, engine, request, err));
    QG_TRY(qg_engine_pool(&job->pool, engine, err));
    QG_TRY(qg_engine_gate(&job->gate, engine, err));
    const qg_policy *policy = qg_gate_policy(job->gate);
    job->record.policy_digest = policy->digest;
    return qg_policy_check_caller(policy, &request->caller, err);
}

void qg_job_clear(qg_job *job)
{
    g_clear_pointer(&job->answer, qg_answer_free);
    g_clear_pointer(&job->gate, qg_gate_free);
}

static void drop_rows(qg_answer *answer)
{
    g_clear_pointer(&answer->result, qg_result_free);
    g_clear_pointer(&answer->columns_json, g_free);
    g_clear_pointer(&answer->rows_json, g_free);
}

/* Whether the database's own policies will hide rows for want of a part of the caller. */
static bool row_security_lacks_caller(const qg_job *job, const qg_scoped *scoped)
{
    size_t count = 0;
    const qg_table *const *tables = qg_scoped_tables(scoped, &count);
    for (size_t i = 0; i < count; i++)
        if (tables[i]->has_row_security || tables[i]->is_view)
            return qg_settings_lack_caller(job->pool, &job->request->caller);
    return false;
}

qg_status qg_job_check(qg_job *job, const char *sql, qg_error *err)
{
    qg_answer *answer = job->answer;
    size_t length = strlen(sql);
    G_GNUC_UNUSED g_autofree char *earlier_sql = answer->sql;
    /* Text that the gate refuses for its size or its bytes is kept only as far as it safely can be. */
    answer->sql = g_utf8_make_valid(sql, (gssize)MIN(length, QG_MAX_SQL_BYTES));
    g_clear_pointer(&answer->scoped_sql, g_free);
    drop_rows(answer);

    g_autoptr(qg_scoped) scoped = NULL;
    QG_TRY(qg_gate_check(&scoped, job->gate, &job->request->caller, sql, length, err));
    answer->scoped_sql = g_strdup(qg_scoped_sql(scoped));
    answer->no_access = qg_scoped_no_access(scoped) || row_security_lacks_caller(job, scoped);
    return QG_OK;
}

/* Escapes can make JSON six times the size of what the database sent, so the limit applies to it too. */
static qg_status write_rows(qg_answer *answer, size_t max_bytes, qg_error *err)
{
    qg_buf rows = QG_BUF(max_bytes);
    qg_result_rows_json(&rows, answer->result);
    answer->rows_json = qg_buf_steal(&rows);
    if (!answer->rows_json) {
        drop_rows(answer);
        return qg_fail_too_large(err, max_bytes);
    }
    qg_buf columns = QG_BUF(G_MAXINT);
    qg_result_columns_json(&columns, answer->result);
    answer->columns_json = qg_buf_steal(&columns);
    return QG_OK;
}

qg_status qg_job_execute(qg_job *job, qg_error *for_model, qg_error *err)
{
    qg_execution execution = {.gate = job->gate,
                              .caller = &job->request->caller,
                              .scoped_sql = job->answer->scoped_sql,
                              .observer = job->request->observer,
                              .for_model = for_model};
    drop_rows(job->answer);
    int64_t started_us = g_get_monotonic_time();
    qg_status status = qg_execute(&job->answer->result, job->pool, &execution, err);
    job->record.database_us += g_get_monotonic_time() - started_us;
    QG_TRY(status);

    status = write_rows(job->answer, qg_pool_max_result_bytes(job->pool), err);
    if (status != QG_OK && for_model)
        *for_model = *err;
    return status;
}

static const char *status_name(qg_status outcome)
{
    switch (outcome) {
    case QG_OK: return "answered";
    case QG_REFUSED: return "blocked";
    case QG_CANCELLED: return "cancelled";
    default: return "failed";
    }
}

static void complete_record(qg_job *job, qg_status outcome, const qg_error *reason)
{
    qg_record *record = &job->record;
    const qg_answer *answer = job->answer;
    record->status = status_name(outcome);
    if (outcome != QG_OK) {
        record->code = reason->code;
        record->message = reason->message;
    }
    record->sql = answer->sql;
    record->scoped_sql = answer->scoped_sql;
    record->no_access = answer->no_access;
    if (answer->result) {
        record->columns_json = answer->columns_json;
        record->rows_json = answer->rows_json;
        record->row_count = answer->result->row_count;
        record->truncated = answer->result->truncated;
    }
    record->total_us = g_get_monotonic_time() - job->started_us;
}

qg_status qg_job_checkpoint(qg_job *job, qg_error *err)
{
    complete_record(job, QG_OK, NULL);
    qg_id_new(job->checkpoint_id);
    qg_record so_far = job->record;
    so_far.id = job->checkpoint_id;
    so_far.status = "streaming";
    QG_TRY(qg_audit_append(job->store, &so_far, err));
    job->record.follows = job->checkpoint_id;
    return QG_OK;
}

qg_status qg_job_finish(qg_answer **out, qg_job *job, qg_status outcome, qg_error *err)
{
    *out = NULL;
    if (outcome != QG_OK)
        drop_rows(job->answer);
    complete_record(job, outcome, err);
    qg_error audit_failure;
    qg_status audited = qg_audit_append(job->store, &job->record, &audit_failure);
    if (outcome != QG_OK && outcome != QG_REFUSED)
        return outcome;
    if (audited != QG_OK) {
        *err = audit_failure;
        return audited;
    }
    if (outcome == QG_REFUSED)
        job->answer->refusal = *err;
    *err->message = '\0'; /* the call succeeds, whatever went wrong on the way */
    *out = g_steal_pointer(&job->answer);
    return QG_OK;
}

static qg_status require_sql(const qg_request *request, qg_error *err)
{
    return request->text ? QG_OK : qg_fail(err, QG_INVALID, "invalid_request", "the request has no SQL");
}

qg_status qg_run(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err)
{
    *out = NULL;
    QG_TRY(require_sql(request, err));
    g_auto(qg_job) job = {0};
    QG_TRY(qg_job_start(&job, "run", engine, request, err));
    job.answer->attempts = 1;
    qg_status outcome = qg_job_check(&job, request->text, err);
    if (outcome == QG_OK)
        outcome = qg_job_execute(&job, NULL, err);
    return qg_job_finish(out, &job, outcome, err);
}

qg_status qg_check(qg_scoped **out, qg_engine *engine, const qg_request *request, qg_error *err)
{
    *out = NULL;
    QG_TRY(require_sql(request, err));
    g_autoptr(qg_gate) gate = NULL;
    QG_TRY(qg_engine_gate(&gate, engine, err));
    return qg_gate_check(out, gate, &request->caller, request->text, strlen(request->text), err);
}
