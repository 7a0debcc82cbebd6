/* What an operator writes: the configuration with its policy, filters and masks, and a line of eval cases. */
#include <jansson.h>

#include "ask/settings.h"
#include "auth/auth.h"
#include "db/settings.h"
#include "eval/cases.h"
#include "fuzz.h"
#include "gate/stored_gate.h"
#include "model/model.h"
#include "policy/snapshot.h"
#include "search/rewriter.h"
#include "search/source.h"
#include "server/settings.h"

static json_t *stored_table(const json_t *stored, const json_t *wanted)
{
    const json_t *tables = json_object_get(stored, "tables");
    for (size_t i = 0; i < json_array_size(tables); i++)
        if (json_equal(json_object_get(json_array_get(tables, i), "name"), json_array_get(wanted, 1)))
            return json_array_get(tables, i);
    return json_null();
}

/* What the catalog query would answer to `parameter`, less the routines, which are slow to read. For free. */
static char *answer_catalog_query(const char *parameter)
{
    static json_t *snapshot;
    static json_t *stored;
    if (!stored) {
        stored = json_load_file("unit/gate/snapshot.json", 0, NULL);
        snapshot = json_deep_copy(stored);
        json_array_clear(json_object_get(snapshot, "routines"));
    }
    json_auto_t *asked = json_loads(parameter, 0, NULL);
    REQUIRE(asked);
    const json_t *names = json_object_get(asked, "tables");
    json_t *tables = json_object_get(snapshot, "tables");
    json_array_clear(tables);
    for (size_t i = 0; i < json_array_size(names); i++)
        json_array_append(tables, stored_table(stored, json_array_get(names, i)));
    return json_dumps(snapshot, JSON_COMPACT);
}

/* A policy that loads must give scoped SQL that verifies, whatever its filters and masks are. */
static void read_each_table(const qg_gate *gate)
{
    const qg_policy *policy = qg_gate_policy(gate);
    for (size_t i = 0; i < policy->table_count; i++) {
        const char *table = policy->tables[i].sql;
        g_autofree char *sql =
            g_strdup_printf("SELECT *, a FROM %s a FULL JOIN %s b ON true LIMIT 1", table, table);
        qg_error err;
        g_autoptr(qg_scoped) scoped = NULL;
        if (succeeded(qg_gate_check(&scoped, gate, &sales_caller, sql, strlen(sql), &err), &err) &&
            qg_gate_verify(gate, &sales_caller, qg_scoped_sql(scoped), &err) != QG_OK)
            g_error("accepted, but not verified: %s\n%s", err.message, qg_scoped_sql(scoped));
    }
}

/* `gate` is NULL if the policy did not load. */
static void read_search(qg_engine *engine, const qg_gate *gate)
{
    qg_error err;
    const qg_searcher *searcher = NULL;
    if (succeeded(qg_searcher_get(&searcher, engine, &err), &err) && gate && searcher->source->needs_gate)
        succeeded(searcher->source->check(searcher->settings, qg_gate_policy(gate), &err), &err);
}

static qg_gate *read_policy(const qg_config *config)
{
    qg_error err;
    g_autofree char *parameter = NULL;
    if (!succeeded(qg_snapshot_parameter(&parameter, config, &err), &err))
        return NULL;
    g_autofree char *snapshot = answer_catalog_query(parameter);
    qg_gate *gate = NULL;
    if (succeeded(qg_gate_new(&gate, config, snapshot, &err), &err))
        read_each_table(gate);
    return gate;
}

static void read_other_sections(qg_engine *engine)
{
    const qg_config *config = qg_engine_config(engine);
    qg_error err;
    qg_db_settings database = {0};
    succeeded(qg_db_settings_read(&database, config, &err), &err);
    qg_db_settings_clear(&database);

    qg_ask_settings ask = {0};
    succeeded(qg_ask_settings_read(&ask, config, &err), &err);
    qg_ask_settings_clear(&ask);

    qg_server_settings server = {0};
    succeeded(qg_server_settings_read(&server, config, &err), &err);

    g_autoptr(qg_model) model = NULL;
    succeeded(qg_model_from_config(&model, config, &err), &err);

    g_autoptr(qg_auth) auth = NULL;
    succeeded(qg_auth_open(&auth, config, &err), &err);

    struct qg_store *store = NULL;
    succeeded(qg_engine_store(&store, engine, &err), &err);
    succeeded(qg_rewriter_open(engine, &err), &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    qg_error err;
    qg_config *config = NULL;
    if (succeeded(qg_config_parse(&config, "querygate.yaml", (const char *)data, size, &err), &err)) {
        g_autoptr(qg_engine) engine = qg_engine_new(config);
        g_autoptr(qg_gate) gate = read_policy(config);
        read_search(engine, gate);
        read_other_sections(engine);
    }

    qg_eval_case item = {0};
    succeeded(qg_eval_case_parse(&item, (const char *)data, size, 1, &err), &err);
    qg_eval_case_clear(&item);
    return 0;
}
