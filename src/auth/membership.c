#include "auth/membership.h"

#include "db/failure.h"
#include "db/settings.h"
#include "db/transaction.h"

struct qg_membership {
    qg_pool *pool;
    int connections;
    char *sql;
    char *dry_sql;     /* takes the parameters and reads no row */
    GPtrArray *claims; /* the names of those bound to $2, $3… */
};

/* The outer query turns each row into JSON, and gives a type to any parameter that the lookup omits. */
static char *wrap(const char *query, guint claim_count)
{
    size_t length = strlen(query);
    while (length > 0 && (g_ascii_isspace(query[length - 1]) || query[length - 1] == ';'))
        length--;
    GString *sql = g_string_new("SELECT pg_catalog.to_json(found.*) FROM (");
    g_string_append_printf(sql, "%.*s\n) AS found WHERE true", (int)length, query);
    for (guint i = 1; i <= claim_count + 1; i++)
        g_string_append_printf(sql, " OR $%u::text IS NULL", i);
    return g_string_free(sql, false);
}

static qg_status open_pool(qg_membership *membership, const char *url, const qg_config *config, qg_error *err)
{
    qg_db_settings settings;
    qg_status status =
        url ? qg_db_settings_for_url(&settings, url, err) : qg_db_settings_read(&settings, config, err);
    membership->connections = settings.max_connections;
    qg_db_settings_clear(&settings);
    QG_TRY(status);
    return url ? qg_pool_open_url(&membership->pool, url, err) : qg_pool_open(&membership->pool, config, err);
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
    qg_membership membership = {0};
    QG_TRY(open_pool(&membership, url, section->config, err));

    membership.claims = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < (claims ? claims->count : 1); i++)
        g_ptr_array_add(membership.claims, g_strdup(claims ? claims->items[i].text : user_claim));
    membership.sql = wrap(sql, membership.claims->len);
    membership.dry_sql = g_strconcat(membership.sql, " LIMIT 0", NULL);
    *out = g_memdup2(&membership, sizeof membership);
    return QG_OK;
}

void qg_membership_free(qg_membership *membership)
{
    if (!membership)
        return;
    qg_pool_free(membership->pool);
    g_ptr_array_unref(membership->claims);
    g_free(membership->sql);
    g_free(membership->dry_sql);
    g_free(membership);
}

qg_status qg_membership_try(qg_membership *membership, qg_error *err)
{
    int count = (int)membership->claims->len + 1;
    g_autofree const char **nulls = g_new0(const char *, count);
    qg_status status =
        qg_pool_query(NULL, membership->pool, &(qg_statement){membership->dry_sql, nulls, count}, err);
    if (status != QG_OK && strcmp(err->code, "database_error") == 0)
        return qg_fail(err, QG_INVALID, "bad_config", "auth.membership.sql cannot run: %s", err->message);
    return status;
}

int qg_membership_connections(const qg_membership *membership)
{
    return membership->connections;
}

/* NULL if the token lacks it. */
static const char *claim_parameter(qg_arena *arena, const json_t *claims, const char *name)
{
    const json_t *claim = qg_claim_find(claims, name);
    g_autofree char *json = json_is_string(claim) ? NULL : json_dumps(claim, JSON_COMPACT | JSON_ENCODE_ANY);
    const char *text = json ? json : json_string_value(claim);
    return text && *text ? qg_arena_strdup(arena, text) : NULL;
}

const char *qg_membership_member(const qg_membership *membership, qg_arena *arena, const json_t *claims)
{
    const char *member = "";
    for (guint i = 0; i < membership->claims->len; i++) {
        const char *value = claim_parameter(arena, claims, membership->claims->pdata[i]);
        member = qg_arena_printf(arena, "%s%s\n", member, value ? value : "");
    }
    return member;
}

/* The cause may quote other people's rows, so it goes in the hint, which is for the operator's log. */
static qg_status fail_lookup(qg_error *err, const char *cause)
{
    g_autofree char *hint = g_strdup(cause);
    qg_fail(err, QG_UNAVAILABLE, "membership_unavailable", "the membership lookup failed");
    return qg_hint(err, "%s", hint);
}

static qg_status refuse_stranger(const char *tenant, qg_error *err)
{
    return QG_FORBID(err, "this user is not a member of %s tenant", tenant ? "that" : "any");
}

typedef struct {
    qg_membership *membership;
    const char **parameters; /* the wanted tenant, then the claims */
    const qg_observer *observer;
} lookup;

static qg_status run(PGresult **out, const lookup *l, const char *sql, qg_error *err)
{
    qg_statement statement = {sql, l->parameters, (int)l->membership->claims->len + 1};
    qg_transaction transaction = {.statements = &statement, .count = 1, .observer = l->observer};
    return qg_transact(out, l->membership->pool, &transaction, err);
}

/* A value that its type cannot hold, or that breaks a domain's check. */
static bool is_bad_value(const PGresult *result)
{
    const char *state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    return state && (g_str_has_prefix(state, "22") || g_str_equal(state, "23514"));
}

static bool has_bad_parameter(const lookup *l)
{
    g_autoptr(PGresult) result = NULL;
    return run(&result, l, l->membership->dry_sql, &(qg_error){0}) == QG_OK && is_bad_value(result);
}

/* A bad value may be the caller's or a stored one. Only the caller's still fails when no row is read. */
static qg_status blame(const lookup *l, const PGresult *failure, qg_error *err)
{
    if (!is_bad_value(failure) || !has_bad_parameter(l)) {
        qg_fail_own_statement(failure, err);
        return fail_lookup(err, err->message);
    }
    const char *tenant = g_steal_pointer(&l->parameters[0]);
    if (tenant && !has_bad_parameter(l))
        return refuse_stranger(tenant, err);
    return QG_REJECT(err, "a claim of the token has the wrong type for the membership lookup");
}

static qg_status look_up(qg_result **out, const lookup *l, qg_error *err)
{
    g_autoptr(PGresult) result = NULL;
    qg_status status = run(&result, l, l->membership->sql, err);
    if (status != QG_OK)
        return status == QG_CANCELLED ? status : fail_lookup(err, err->message);
    if (PQresultStatus(result) != PGRES_TUPLES_OK)
        return blame(l, result, err);
    *out = qg_result_new(g_steal_pointer(&result));
    return QG_OK;
}

static qg_status bind_claims(lookup *l, qg_identity *identity, const char *tenant, qg_error *err)
{
    const GPtrArray *names = l->membership->claims;
    l->parameters = QG_NEW(&identity->arena, const char *, names->len + 1);
    l->parameters[0] = tenant;
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        l->parameters[i + 1] = claim_parameter(&identity->arena, identity->claims, name);
        if (!l->parameters[i + 1])
            return QG_FORBID(err, "the token lacks the claim \"%s\"", name);
    }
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

qg_status qg_membership_resolve(qg_identity *identity, qg_membership *membership, const char *tenant,
                                const qg_observer *observer, qg_error *err)
{
    lookup l = {.membership = membership, .observer = observer};
    g_autoptr(qg_result) result = NULL;
    QG_TRY(bind_claims(&l, identity, tenant, err));
    QG_TRY(look_up(&result, &l, err));
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    findings found = {.groups = groups};
    for (size_t row = 0; result && row < result->row_count; row++)
        QG_TRY(add_row(&found, &identity->arena, qg_result_value(result, row, 0), tenant, err));
    if (!found.tenant)
        return refuse_stranger(tenant, err);
    identity->caller.tenant = found.tenant;
    if (found.user)
        identity->caller.user = found.user;
    qg_identity_set_groups(identity, groups);
    return QG_OK;
}
