#include "auth/membership.h"

#include "db/pool.h"
#include "db/settings.h"

struct qg_membership {
    qg_pool *pool;
    char *sql;
    GPtrArray *claims; /* the names of those bound to $2, $3… */
};

/* The outer query turns each row into JSON, and gives a type to any parameter that the lookup omits. */
static char *wrap(const char *lookup, guint claim_count)
{
    size_t length = strlen(lookup);
    while (length > 0 && (g_ascii_isspace(lookup[length - 1]) || lookup[length - 1] == ';'))
        length--;
    GString *sql = g_string_new("SELECT pg_catalog.to_json(found.*) FROM (");
    g_string_append_printf(sql, "%.*s\n) AS found WHERE true", (int)length, lookup);
    for (guint i = 1; i <= claim_count + 1; i++)
        g_string_append_printf(sql, " OR $%u::text IS NULL", i);
    return g_string_free(sql, false);
}

qg_status qg_membership_open(qg_membership **out, const qg_yaml *section, const char *user_claim,
                             qg_error *err)
{
    const char *sql = NULL;
    const char *url = NULL;
    const qg_yaml *claims = NULL;
    QG_TRY(qg_yaml_only(section, QG_KEYS("sql", "claims", "url", "url_env"), err));
    QG_TRY(qg_yaml_string(&sql, section, "sql", err));
    QG_TRY(qg_db_read_url(&url, section, err));
    QG_TRY(qg_yaml_strings(&claims, section, "claims", err));
    if (!sql || !strstr(sql, "$2") || (claims && claims->count == 0)) {
        qg_yaml_fail(section, err, "auth.membership needs `sql` that picks rows by a claim, which is $2");
        return qg_hint(err, "For example: SELECT tenant_id, groups FROM memberships WHERE user_id = $2");
    }
    qg_pool *pool = NULL;
    QG_TRY(url ? qg_pool_open_url(&pool, url, err) : qg_pool_open(&pool, section->config, err));

    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < (claims ? claims->count : 1); i++)
        g_ptr_array_add(names, g_strdup(claims ? claims->items[i].text : user_claim));
    *out = g_new(qg_membership, 1);
    **out = (qg_membership){pool, wrap(sql, names->len), names};
    return QG_OK;
}

void qg_membership_free(qg_membership *membership)
{
    if (!membership)
        return;
    qg_pool_free(membership->pool);
    g_ptr_array_unref(membership->claims);
    g_free(membership->sql);
    g_free(membership);
}

qg_status qg_membership_try(qg_membership *membership, qg_error *err)
{
    int count = (int)membership->claims->len + 1;
    g_autofree const char **nulls = g_new0(const char *, count);
    g_autofree char *sql = g_strconcat(membership->sql, " LIMIT 0", NULL);
    qg_status status = qg_pool_query(NULL, membership->pool, &(qg_statement){sql, nulls, count}, err);
    if (status != QG_OK && strcmp(err->code, "database_error") == 0)
        return qg_fail(err, QG_INVALID, "bad_config", "auth.membership.sql cannot run: %s", err->message);
    return status;
}

/* The cause may quote other people's rows, so it goes in the hint, which is for the operator's log. */
static qg_status fail_lookup(qg_error *err, const char *cause)
{
    g_autofree char *hint = g_strdup(cause);
    qg_fail(err, QG_UNAVAILABLE, "membership_unavailable", "the membership lookup failed");
    return qg_hint(err, "%s", hint);
}

static qg_status look_up(qg_result **out, qg_membership *membership, qg_arena *arena, const json_t *claims,
                         const char *tenant, qg_error *err)
{
    guint count = membership->claims->len + 1;
    const char **parameters = QG_NEW(arena, const char *, count);
    parameters[0] = tenant;
    for (guint i = 1; i < count; i++) {
        const char *name = membership->claims->pdata[i - 1];
        const json_t *claim = qg_claim_find(claims, name);
        g_autofree char *json = json_dumps(claim, JSON_COMPACT | JSON_ENCODE_ANY);
        parameters[i] = qg_arena_strdup(arena, json_is_string(claim) ? json_string_value(claim) : json);
        if (!parameters[i] || !*parameters[i])
            return QG_FORBID(err, "the token lacks the claim \"%s\"", name);
    }
    if (qg_pool_query(out, membership->pool, &(qg_statement){membership->sql, parameters, (int)count}, err) !=
        QG_OK)
        return fail_lookup(err, err->message);
    return QG_OK;
}

/* What the rows so far have said. */
typedef struct {
    const char *tenant;
    const char *user;
    GPtrArray *groups;
} findings;

static qg_status add_row(findings *found, qg_arena *arena, const char *json, const char *wanted,
                         qg_error *err)
{
    json_auto_t *row = json_loads(json, JSON_REJECT_DUPLICATES, NULL);
    const json_t *tenant_value = json_object_get(row, "tenant_id");
    const json_t *user_value = json_object_get(row, "user_id");
    const json_t *groups_value = json_object_get(row, "groups");
    if (!tenant_value || json_object_size(row) != 1U + (user_value != NULL) + (groups_value != NULL))
        return fail_lookup(err, "It must return the column tenant_id, and no others but groups and user_id.");

    /* Checked here too, so that a lookup which ignores $1 is still safe. */
    const char *tenant = qg_claim_text(arena, tenant_value);
    if (!tenant || !*tenant || (wanted && strcmp(tenant, wanted) != 0))
        return QG_OK;
    if (found->tenant && strcmp(tenant, found->tenant) != 0)
        return QG_FORBID(err,
                         "this user belongs to several tenants, so the request must name one in tenant_id");
    const char *user = qg_claim_text(arena, user_value);
    if (user_value && (!user || (found->user && strcmp(user, found->user) != 0)))
        return fail_lookup(err, "Its rows must all have the same user_id, and not a null one.");
    if (!qg_claim_add_names(found->groups, arena, groups_value))
        return fail_lookup(err, "Its column groups must be a name or an array of names.");
    found->tenant = tenant;
    found->user = user;
    return QG_OK;
}

qg_status qg_membership_resolve(qg_identity *identity, qg_membership *membership, const json_t *claims,
                                const char *tenant, qg_error *err)
{
    g_autoptr(qg_result) result = NULL;
    QG_TRY(look_up(&result, membership, &identity->arena, claims, tenant, err));
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    findings found = {.groups = groups};
    for (size_t row = 0; result && row < result->row_count; row++)
        QG_TRY(add_row(&found, &identity->arena, qg_result_value(result, row, 0), tenant, err));
    if (!found.tenant)
        return QG_FORBID(err, "this user is not a member of %s tenant", tenant ? "that" : "any");
    identity->caller.tenant = found.tenant;
    if (found.user)
        identity->caller.user = found.user;
    qg_identity_set_groups(identity, groups);
    return QG_OK;
}
