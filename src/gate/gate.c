/* The gate's life, and a check from start to end. */
#include "gate/binder.h"
#include "gate/parse.h"
#include "gate/template.h"

enum { STACK_ARENA_BYTES = 16 * 1024 };

struct qg_scoped {
    char *sql;
    bool no_access;
    size_t table_count;
    const qg_table *tables[];
};

typedef struct preparation {
    qg_gate *gate;
    const qg_yaml *rules;
} preparation;

static qg_status prepare(void *data, qg_error *err)
{
    const preparation *p = data;
    return qg_make_templates(p->gate, p->rules, err);
}

qg_status qg_gate_new(qg_gate **out, const qg_config *config, const char *snapshot, qg_error *err)
{
    *out = NULL;
    g_autoptr(qg_gate) gate = g_new0(qg_gate, 1);
    g_atomic_ref_count_init(&gate->references);
    gate->policy_functions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    QG_TRY(qg_policy_new(&gate->policy, config, snapshot, err));
    preparation p = {gate, qg_yaml_get(qg_config_section(config, "policy"), "tables")};
    QG_TRY(qg_with_parser(prepare, &p, QG_MAX_SQL_BYTES, err));
    *out = g_steal_pointer(&gate);
    return QG_OK;
}

qg_gate *qg_gate_ref(qg_gate *gate)
{
    g_atomic_ref_count_inc(&gate->references);
    return gate;
}

void qg_gate_free(qg_gate *gate)
{
    if (!gate || !g_atomic_ref_count_dec(&gate->references))
        return;
    qg_policy_free(gate->policy);
    g_hash_table_unref(gate->policy_functions);
    qg_arena_free(&gate->arena);
    g_free(gate);
}

const qg_policy *qg_gate_policy(const qg_gate *gate)
{
    return gate->policy;
}

typedef struct check {
    const qg_gate *gate;
    const qg_caller *caller;
    const char *sql;
    size_t length;
    qg_scoped *scoped;
} check;

static qg_scoped *new_scoped(const qg_binder *b, qg_buf *text)
{
    qg_scoped *scoped = g_malloc(sizeof *scoped + b->table_count * sizeof(qg_table *));
    *scoped = (qg_scoped){qg_buf_steal(text), b->no_access, b->table_count};
    for (size_t i = 0; i < b->table_count; i++)
        scoped->tables[i] = b->tables[i];
    return scoped;
}

static qg_status run_check(void *data, qg_error *err)
{
    check *c = data;
    char *text = memcpy(palloc(c->length + 1), c->sql, c->length);
    text[c->length] = '\0';
    Node *statement = NULL;
    QG_TRY(qg_parse(&statement, text, err));

    _Alignas(max_align_t) char memory[STACK_ARENA_BYTES];
    qg_binder b = {.gate = c->gate, .policy = c->gate->policy, .caller = c->caller, .text = text, .err = err};
    b.arena = (qg_arena){.next = memory, .room = sizeof memory};
    b.draft = (qg_draft){.arena = &b.arena, .text = QG_BUF(QG_MAX_SCOPED_BYTES)};
    qg_bind_bounded(&b, statement);

    g_auto(qg_buf) scoped = QG_BUF(QG_MAX_SCOPED_BYTES);
    qg_status status = qg_finish(&b, &scoped);
    if (status == QG_OK)
        c->scoped = new_scoped(&b, &scoped);
    qg_binder_free(&b);
    return status;
}

static qg_status check_text(const char *sql, size_t length, qg_error *err)
{
    const char *end = NULL;
    if (length > QG_MAX_SQL_BYTES) {
        qg_fail(err, QG_REFUSED, "too_long", "the SQL is longer than the limit of 64 KiB");
        return qg_hint(err, "Write a shorter query.");
    }
    if (g_utf8_validate_len(sql, length, &end))
        return QG_OK;
    qg_fail(err, QG_REFUSED, "bad_encoding", "the SQL %s", *end ? "is not valid UTF-8" : "holds a NUL byte");
    err->position = (int)g_utf8_strlen(sql, end - sql);
    return qg_hint(err, "Send it as UTF-8 text.");
}

qg_status qg_gate_check(qg_scoped **out, const qg_gate *gate, const qg_caller *caller, const char *sql,
                        size_t length, qg_error *err)
{
    static const qg_caller nobody; /* to the binder, a NULL caller is the policy's author */
    check c = {gate, caller ? caller : &nobody, length ? sql : "", length, NULL};
    *out = NULL;
    QG_TRY(qg_policy_check_caller(gate->policy, c.caller, err));
    QG_TRY(check_text(c.sql, length, err));
    QG_TRY(qg_with_parser(run_check, &c, length, err));
    *out = c.scoped;
    return QG_OK;
}

const char *qg_scoped_sql(const qg_scoped *scoped)
{
    return scoped->sql;
}

bool qg_scoped_no_access(const qg_scoped *scoped)
{
    return scoped->no_access;
}

const qg_table *const *qg_scoped_tables(const qg_scoped *scoped, size_t *count)
{
    *count = scoped->table_count;
    return scoped->tables;
}

void qg_scoped_free(qg_scoped *scoped)
{
    if (scoped)
        g_free(scoped->sql);
    g_free(scoped);
}
