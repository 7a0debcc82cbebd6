#include "auth/claims.h"

#include <string.h>

const qg_claim_names qg_default_claims = {"tenant_id", "sub", "groups", "zoneinfo"};

/* The longest literal name wins at each step, so that "https://example.com/app.org" finds `org` in the URL.
 */
const json_t *qg_claim_find(const json_t *claims, const char *name)
{
    size_t length = strlen(name);
    while (json_is_object(claims)) {
        const json_t *value = json_object_getn(claims, name, length);
        if (value && name[length] == '\0')
            return json_is_null(value) ? NULL : value;
        if (value) {
            claims = value;
            name += length + 1;
            length = strlen(name);
            continue;
        }
        const char *dot = memrchr(name, '.', length);
        if (!dot)
            break;
        length = (size_t)(dot - name);
    }
    return NULL;
}

const char *qg_claim_text(qg_arena *arena, const json_t *value)
{
    if (json_is_integer(value))
        return qg_arena_printf(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return qg_arena_strdup(arena, json_string_value(value));
}

static bool add_name(GPtrArray *names, qg_arena *arena, const json_t *value)
{
    const char *name = qg_claim_text(arena, value);
    if (name && *name)
        g_ptr_array_add(names, (void *)name);
    return name || !value || json_is_null(value);
}

bool qg_claim_add_names(GPtrArray *names, qg_arena *arena, const json_t *value)
{
    if (!json_is_array(value))
        return add_name(names, arena, value);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!add_name(names, arena, json_array_get(value, i)))
            return false;
    return true;
}

void qg_identity_set_groups(qg_identity *identity, const GPtrArray *names)
{
    const char **groups = QG_NEW(&identity->arena, const char *, names->len + 1);
    for (guint i = 0; i < names->len; i++)
        groups[i] = names->pdata[i];
    identity->caller.groups = groups;
    identity->caller.group_count = names->len;
}

static qg_status read_text(const char **out, qg_arena *arena, const json_t *claims, const char *name,
                           qg_error *err)
{
    const json_t *value = name ? qg_claim_find(claims, name) : NULL;
    const char *text = qg_claim_text(arena, value);
    if (value && !text)
        return QG_REJECT(err, "the token's claim \"%s\" is neither a string nor an integer", name);
    *out = text && *text ? text : NULL;
    return QG_OK;
}

static bool has_word(const char *words, const char *word)
{
    size_t length = strlen(word);
    for (const char *at = words; at && (at = strstr(at, word)); at += length)
        if ((at == words || at[-1] == ' ') && (at[length] == '\0' || at[length] == ' '))
            return true;
    return false;
}

/* OAuth's `scope` is one string of words; Entra and Okta send `scp`, which may be a list. */
static bool has_scope(const json_t *claims, const char *scope)
{
    for (const char *const *name = QG_KEYS("scope", "scp"); *name; name++) {
        const json_t *value = json_object_get(claims, *name);
        if (has_word(json_string_value(value), scope))
            return true;
        for (size_t i = 0; i < json_array_size(value); i++)
            if (g_strcmp0(json_string_value(json_array_get(value, i)), scope) == 0)
                return true;
    }
    return false;
}

qg_status qg_claims_read(qg_identity *identity, const json_t *claims, const qg_claim_names *names,
                         qg_error *err)
{
    qg_caller *caller = &identity->caller;
    QG_TRY(read_text(&caller->tenant, &identity->arena, claims, names->tenant, err));
    QG_TRY(read_text(&caller->user, &identity->arena, claims, names->user, err));
    QG_TRY(read_text(&caller->time_zone, &identity->arena, claims, names->time_zone, err));
    g_autoptr(GPtrArray) groups = g_ptr_array_new();
    if (!qg_claim_add_names(groups, &identity->arena, qg_claim_find(claims, names->groups)))
        return QG_REJECT(err, "the token's claim \"%s\" is not a list of names", names->groups);
    qg_identity_set_groups(identity, groups);
    identity->may_inspect = has_scope(claims, QG_SCOPE_INSPECT);
    return QG_OK;
}

static bool set_text(json_t *claims, const char *name, const char *text)
{
    return !text || json_object_set_new(claims, name, json_string(text)) == 0;
}

json_t *qg_claims_new(const qg_caller *caller, const char *scope, const qg_claim_names *names)
{
    json_auto_t *claims = json_object();
    json_t *groups = json_array();
    bool is_text = json_object_set_new(claims, names->groups, groups) == 0 &&
                   set_text(claims, names->tenant, caller->tenant) &&
                   set_text(claims, names->user, caller->user) &&
                   set_text(claims, names->time_zone, caller->time_zone) && set_text(claims, "scope", scope);
    for (size_t i = 0; is_text && i < caller->group_count; i++)
        is_text = json_array_append_new(groups, json_string(caller->groups[i])) == 0;
    return is_text ? json_incref(claims) : NULL;
}
