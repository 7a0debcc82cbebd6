/* Typed values out of the configuration's tree. */
#include "base/config.h"
#include "base/nearest.h"

qg_status qg_yaml_fail(const qg_yaml *node, qg_error *err, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    qg_vfail(err, QG_INVALID, "bad_config", format, arguments);
    va_end(arguments);
    if (!node)
        return QG_INVALID;
    return qg_fail(err, QG_INVALID, "bad_config", "%s:%d: %s", qg_config_path(node->config), node->line,
                   err->message);
}

const qg_yaml *qg_yaml_get(const qg_yaml *map, const char *key)
{
    for (size_t i = 0; map && map->kind == QG_YAML_MAP && i < map->count; i++)
        if (g_str_equal(map->items[i].key, key))
            return &map->items[i];
    return NULL;
}

static qg_status fail_unknown(const qg_yaml *node, const char *what, const char *name,
                              const char *const *known, qg_error *err)
{
    qg_nearest nearest = {.wanted = name};
    for (const char *const *each = known; *each; each++)
        qg_nearest_offer(&nearest, *each);
    qg_yaml_fail(node, err, "unknown %s \"%s\"; did you mean \"%s\"?", what, name, nearest.best);
    g_autofree char *all = g_strjoinv(", ", (char **)known);
    return qg_hint(err, "Valid here: %s.", all);
}

qg_status qg_yaml_only(const qg_yaml *map, const char *const *known, qg_error *err)
{
    if (!map || map->kind == QG_YAML_NULL)
        return QG_OK;
    if (map->kind != QG_YAML_MAP)
        return qg_yaml_fail(map, err, "%s must be a map of keys, such as \"%s: ...\"",
                            map->key ? map->key : "this", known[0]);
    for (size_t i = 0; i < map->count; i++)
        if (!g_strv_contains(known, map->items[i].key))
            return fail_unknown(&map->items[i], "key", map->items[i].key, known, err);
    return QG_OK;
}

qg_status qg_yaml_string(const char **out, const qg_yaml *map, const char *key, qg_error *err)
{
    const qg_yaml *node = qg_yaml_get(map, key);
    if (!node)
        return QG_OK;
    if (node->kind != QG_YAML_SCALAR)
        return qg_yaml_fail(node, err, "%s needs a single value", key);
    *out = node->text;
    return QG_OK;
}

qg_status qg_yaml_int(int *out, const qg_yaml *map, const char *key, int min, int max, qg_error *err)
{
    const char *text = NULL;
    QG_TRY(qg_yaml_string(&text, map, key, err));
    gint64 number = *out;
    if (text && !g_ascii_string_to_signed(text, 10, min, max, &number, NULL))
        return qg_yaml_fail(qg_yaml_get(map, key), err, "%s must be a whole number from %d to %d, not \"%s\"",
                            key, min, max, text);
    *out = (int)number;
    return QG_OK;
}

qg_status qg_yaml_choice(int *out, const qg_yaml *map, const char *key, const char *const *choices,
                         qg_error *err)
{
    const char *text = NULL;
    QG_TRY(qg_yaml_string(&text, map, key, err));
    if (!text)
        return QG_OK;
    for (int i = 0; choices[i]; i++) {
        if (g_ascii_strcasecmp(text, choices[i]) == 0) {
            *out = i;
            return QG_OK;
        }
    }
    g_autofree char *what = g_strconcat(key, " value", NULL);
    return fail_unknown(qg_yaml_get(map, key), what, text, choices, err);
}

qg_status qg_yaml_bool(bool *out, const qg_yaml *map, const char *key, qg_error *err)
{
    int choice = *out;
    QG_TRY(qg_yaml_choice(&choice, map, key, QG_KEYS("false", "true"), err));
    *out = choice;
    return QG_OK;
}

qg_status qg_yaml_strings(const qg_yaml **out, const qg_yaml *map, const char *key, qg_error *err)
{
    const qg_yaml *node = qg_yaml_get(map, key);
    if (!node)
        return QG_OK;
    if (node->kind != QG_YAML_LIST)
        return qg_yaml_fail(node, err, "%s must be a list, such as [a, b]", key);
    for (size_t i = 0; i < node->count; i++)
        if (node->items[i].kind != QG_YAML_SCALAR)
            return qg_yaml_fail(&node->items[i], err, "each item of %s must be a single value", key);
    *out = node;
    return QG_OK;
}
