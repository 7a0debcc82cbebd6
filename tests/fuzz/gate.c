/* The gate whole. Whatever the check accepts, the executor's verifier must accept, for that caller alone. */
#include "fuzz.h"
#include "gate/stored_gate.h"

static bool reads_a_tenants_rows(const qg_scoped *scoped)
{
    size_t count = 0;
    const qg_table *const *tables = qg_scoped_tables(scoped, &count);
    for (size_t i = 0; i < count; i++)
        if (tables[i]->tenant_column || tables[i]->parent)
            return true;
    return false;
}

static void check(const qg_gate *gate, const qg_caller *caller, const char *sql, size_t length)
{
    qg_error err;
    g_autoptr(qg_scoped) scoped = NULL;
    if (!succeeded(qg_gate_check(&scoped, gate, caller, sql, length, &err), &err)) {
        REQUIRE(err.status == QG_REFUSED && err.position >= -1 && err.position <= (int)length);
        return;
    }
    const char *text = qg_scoped_sql(scoped);
    REQUIRE(is_utf8(text));
    if (qg_gate_verify(gate, caller, text, &err) != QG_OK)
        g_error("accepted, but not verified: %s\n%s", err.message, text);

    qg_caller other = sales_caller;
    other.tenant = "globex";
    bool may_read_no_rows = strstr(text, "false"); /* WHERE false is safe for every tenant */
    if (caller->tenant && reads_a_tenants_rows(scoped) && !may_read_no_rows &&
        qg_gate_verify(gate, &other, text, &err) == QG_OK)
        g_error("verified for another tenant:\n%s", text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static qg_gate *gate;
    if (!gate)
        gate = open_stored_gate();
    check(gate, size % 8 ? &sales_caller : &(qg_caller){0}, (const char *)data, size);

    qg_error err;
    g_autofree char *text = terminated(data, size);
    succeeded(qg_gate_verify(gate, &sales_caller, text, &err), &err);
    return 0;
}
