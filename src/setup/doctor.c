#include "model/model.h"
#include "setup/findings.h"
#include "store/store.h"

void qg_note(qg_findings *findings, const char *check, qg_health health, const char *remedy,
             const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *detail = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (health == QG_HEALTH_FAILED)
        findings->worst = MAX(findings->worst, QG_INVALID);
    findings->report->add(findings->report->data, &(qg_finding){check, health, detail, remedy});
}

void qg_note_failure(qg_findings *findings, const char *check, const qg_error *error, const char *remedy)
{
    findings->worst = MAX(findings->worst, error->status);
    qg_note(findings, check, QG_HEALTH_FAILED, *error->hint ? error->hint : remedy, "%s", error->message);
}

static qg_status check_connection(qg_pool **out, qg_findings *findings, qg_engine *engine, qg_error *err)
{
    static const char query[] =
        "SELECT split_part(current_setting('server_version'), ' ', 1), current_database(), current_user,"
        "       pg_is_in_recovery()";
    QG_TRY(qg_engine_pool(out, engine, err));
    g_autoptr(qg_result) server = NULL;
    QG_TRY(qg_pool_read_catalog(&server, *out, &(qg_statement){.sql = query}, err));
    qg_note(findings, "database", QG_HEALTH_OK, NULL, "PostgreSQL %s%s, database %s, as %s",
            qg_result_value(server, 0, 0), qg_result_is_true(server, 0, 3) ? " (a standby)" : "",
            qg_result_value(server, 0, 1), qg_result_value(server, 0, 2));
    return QG_OK;
}

static void check_database(qg_findings *findings, qg_engine *engine)
{
    qg_error error;
    qg_pool *pool = NULL;
    if (check_connection(&pool, findings, engine, &error) != QG_OK) {
        qg_note_failure(findings, "database", &error,
                        error.status == QG_INVALID ? "Correct the database section."
                                                   : "Check that the server is running, and database.url.");
        qg_note(findings, "policy", QG_HEALTH_SKIPPED, NULL,
                "it, the privileges and the indexes need the database");
        return;
    }
    g_autoptr(qg_gate) gate = NULL;
    if (qg_engine_gate(&gate, engine, &error) != QG_OK) {
        qg_note_failure(findings, "policy", &error, "Correct the policy section.");
        qg_note(findings, "privileges", QG_HEALTH_SKIPPED, NULL, "they and the indexes need the policy");
        return;
    }
    const qg_policy *policy = qg_gate_policy(gate);
    size_t shared = 0;
    for (size_t i = 0; i < policy->table_count; i++)
        shared += !policy->tables[i].tenant_column && !policy->tables[i].parent &&
                  !policy->tables[i].group_column && !policy->tables[i].owner_column;
    qg_note(findings, "policy", QG_HEALTH_OK, NULL, "tables: %zu scoped, %zu shared",
            policy->table_count - shared, shared);
    if (qg_check_tables(findings, pool, policy, &error) != QG_OK)
        qg_note_failure(findings, "privileges", &error, "Let the role read the system catalogs.");
    qg_check_expressions(findings, pool, gate);
}

static qg_status check_vector_instructions(qg_findings *findings, qg_model *model, qg_error *err)
{
    g_autofree char *used = NULL;
    g_autofree char *unused = NULL;
    QG_TRY(qg_model_vector_instructions(&used, &unused, model, err));
    if (*unused)
        qg_note(findings, "vector instructions", QG_HEALTH_WARNING,
                "Build llama.cpp on this machine with scripts/get-llama, then build querygate again.",
                "llama.cpp was built without this processor's %s, and may be many times slower", unused);
    else
        qg_note(findings, "vector instructions", QG_HEALTH_OK, NULL, "llama.cpp uses %s",
                *used ? used : "none");
    return QG_OK;
}

static void check_model(qg_findings *findings, qg_engine *engine)
{
    if (!qg_config_section(qg_engine_config(engine), "model")) {
        qg_note(findings, "model", QG_HEALTH_WARNING,
                "Add model.path for a GGUF file, or model.url for a server.",
                "none is configured, so only `check` and `run` answer");
        return;
    }
    qg_error error;
    qg_model *model = NULL;
    if (qg_engine_model(&model, engine, &error) != QG_OK || qg_model_probe(model, &error) != QG_OK) {
        qg_note_failure(findings, "model", &error,
                        "Check model.path, or that the server at model.url is running.");
        return;
    }
    qg_note(findings, "model", QG_HEALTH_OK, NULL, "%s %s", qg_model_name(model),
            qg_model_is_local(model) ? "loads" : "is served");
    if (qg_model_is_local(model) && check_vector_instructions(findings, model, &error) != QG_OK)
        qg_note_failure(findings, "vector instructions", &error,
                        "Run scripts/get-llama, then build querygate again.");
}

static void check_audit(qg_findings *findings, qg_engine *engine)
{
    qg_error error;
    qg_store *store = NULL;
    if (qg_engine_store(&store, engine, &error) != QG_OK || qg_store_probe(store, &error) != QG_OK)
        qg_note_failure(
            findings, "audit", &error,
            "Point audit.path at a writable folder with room, or audit.url at a writable database.");
    else
        qg_note(findings, "audit", QG_HEALTH_OK, NULL, "%s takes records", qg_store_location(store));
}

qg_status qg_doctor(qg_engine *engine, const qg_report *report)
{
    qg_findings findings = {.report = report};
    check_database(&findings, engine);
    check_model(&findings, engine);
    check_audit(&findings, engine);
    return findings.worst;
}
