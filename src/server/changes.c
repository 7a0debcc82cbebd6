#include "server/changes.h"

/* Layout, comments and the order of a map's keys make no difference. */
static bool is_same(const qg_yaml *a, const qg_yaml *b)
{
    if (!a || !b)
        return a == b;
    if (a->kind != b->kind || a->count != b->count || g_strcmp0(a->text, b->text) != 0)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!is_same(&a->items[i], a->kind == QG_YAML_MAP ? qg_yaml_get(b, a->items[i].key) : &b->items[i]))
            return false;
    return true;
}

static bool needs_restart(const char *name, const qg_config *running, const qg_config *file)
{
    const qg_yaml *old = qg_config_section(running, name);
    /* A reload replaces a policy, but cannot give a service its first. */
    if (old && g_str_equal(name, "policy"))
        return false;
    return !is_same(old, qg_config_section(file, name));
}

char *qg_sections_needing_restart(const qg_config *running)
{
    g_autoptr(qg_config) file = NULL;
    if (qg_config_load(&file, qg_config_path(running), &(qg_error){0}) != QG_OK)
        return NULL;
    GString *names = g_string_new(NULL);
    for (const char *const *name = qg_config_sections; *name; name++)
        if (needs_restart(*name, running, file))
            g_string_append_printf(names, "%s%s", names->len ? ", " : "", *name);
    return g_string_free(names, names->len == 0);
}
