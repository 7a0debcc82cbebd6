#include "policy/caller.h"

#include <string.h>

#include "policy/index.h"

enum { ULID_LENGTH = 26 };

static bool is_integer(const char *id, gint64 max)
{
    const char *digits = id + (*id == '-');
    bool is_canonical = g_ascii_isdigit(*digits) && (*digits != '0' || g_str_equal(id, "0"));
    return is_canonical && g_ascii_string_to_signed(id, 10, -max - 1, max, NULL, NULL);
}

static bool is_label(const qg_type *type, const char *id)
{
    for (size_t i = 0; i < type->label_count; i++)
        if (g_str_equal(type->labels[i], id))
            return true;
    return false;
}

/* To a char(n), "hr " is "hr". */
static bool loses_spaces(const qg_type *type, const char *id)
{
    return g_str_has_suffix(id, " ") && type->oid == qg_builtin_type("bpchar")->oid;
}

bool qg_type_holds_id(const qg_type *type, const char *id)
{
    if (!id || !*id)
        return false;
    switch (type->family) {
    case QG_FAMILY_TEXT: return !loses_spaces(type, id);
    case QG_FAMILY_UUID: return g_uuid_string_is_valid(id);
    case QG_FAMILY_INTEGER: return is_integer(id, qg_largest_integer(type));
    case QG_FAMILY_ENUM: return is_label(type, id);
    default: return false;
    }
}

static bool is_usual_tenant(const char *tenant)
{
    size_t length = 0;
    while (g_ascii_isalnum(tenant[length]))
        length++;
    return (length == ULID_LENGTH && !tenant[length]) || g_uuid_string_is_valid(tenant) ||
           is_integer(tenant, G_MAXINT64);
}

static bool is_text(const char *text)
{
    return !text || g_utf8_validate(text, -1, NULL);
}

qg_status qg_policy_check_caller(const qg_policy *policy, const qg_caller *caller, qg_error *err)
{
    bool is_valid = is_text(caller->tenant) && is_text(caller->user) && is_text(caller->time_zone);
    for (size_t i = 0; i < caller->group_count; i++)
        is_valid = is_valid && caller->groups[i] && is_text(caller->groups[i]);
    if (!is_valid)
        return qg_fail(err, QG_INVALID, "bad_caller",
                       "the caller's tenant, user and groups must be UTF-8 text");

    const GRegex *pattern = policy->index->tenant_pattern;
    const char *tenant = caller->tenant;
    if (!tenant || !*tenant || (pattern ? g_regex_match(pattern, tenant, 0, NULL) : is_usual_tenant(tenant)))
        return QG_OK;
    qg_fail(err, QG_INVALID, "bad_tenant", "tenant \"%.80s\" does not match tenant_id_pattern", tenant);
    if (pattern)
        return qg_hint(err, "The pattern is %s.", policy->index->tenant_pattern_text);
    return qg_hint(err,
                   "By default a tenant is 26 letters and digits, a UUID or an integer. For other ids, set "
                   "policy.tenant_id_pattern.");
}
