/* A gate over tests/oracle/schema.sql, from the files that tests/oracle/snapshot.py stores. */
#pragma once

#include "gate/gate.h"

static const qg_caller sales_caller = {
    .tenant = "acme", .user = "ada", .groups = (const char *const[]){"sales", "support"}, .group_count = 2};

/* Paths are relative to tests/. */
static inline char *read_stored(const char *path)
{
    char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        g_error("cannot read tests/%s", path);
    return text;
}

static inline qg_gate *open_stored_gate(void)
{
    g_autofree char *snapshot = read_stored("unit/gate/snapshot.json");
    g_autoptr(qg_config) config = NULL;
    qg_gate *gate = NULL;
    qg_error err;
    if (qg_config_load(&config, "unit/gate/policy.json", &err) != QG_OK ||
        qg_gate_new(&gate, config, snapshot, &err) != QG_OK)
        g_error("%s", err.message);
    return gate;
}
