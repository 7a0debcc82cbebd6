#include "ask/settings.h"

#include <string.h>

enum { DEFAULT_MAX_TOKENS = 512, DEFAULT_MIN_CONFIDENCE = 25 };

char *qg_question_key(const char *question)
{
    /* What stands in quotes is likely a value, whose case matters. */
    bool has_quotes = strchr(question, '"') || strstr(question, " '");
    g_autofree char *cased = has_quotes ? g_strdup(question) : g_utf8_casefold(question, -1);
    g_autofree char *normal = g_utf8_normalize(cased, -1, G_NORMALIZE_NFC);

    GString *key = g_string_new(NULL);
    for (const char *at = g_strstrip(normal); *at; at++)
        if (!g_ascii_isspace(*at) || !g_ascii_isspace(at[1]))
            g_string_append_c(key, g_ascii_isspace(*at) ? ' ' : *at);
    while (key->len && strchr("?.! ", key->str[key->len - 1]))
        g_string_truncate(key, key->len - 1);
    return g_string_free(key, FALSE);
}

static qg_status read_texts(const qg_yaml **out, const qg_yaml *section, const char *key, qg_error *err)
{
    const qg_yaml *map = qg_yaml_get(section, key);
    if (map && map->kind != QG_YAML_MAP)
        return qg_yaml_fail(map, err, "%s must be a map, with lines such as `name: text`", key);
    for (size_t i = 0; map && i < map->count; i++)
        if (map->items[i].kind != QG_YAML_SCALAR)
            return qg_yaml_fail(&map->items[i], err, "%s must be text", map->items[i].key);
    *out = map;
    return QG_OK;
}

static qg_status read_pair(qg_verified *out, const qg_yaml *node, qg_error *err)
{
    QG_TRY(qg_yaml_only(node, QG_KEYS("question", "sql", "tenant"), err));
    QG_TRY(qg_yaml_string(&out->question, node, "question", err));
    QG_TRY(qg_yaml_string(&out->sql, node, "sql", err));
    QG_TRY(qg_yaml_string(&out->tenant, node, "tenant", err));
    if (!out->question || !out->sql)
        return qg_yaml_fail(node, err, "a verified pair needs both question and sql");
    out->key = qg_question_key(out->question);
    out->node = node;
    return QG_OK;
}

static qg_status read_verified(qg_ask_settings *out, const qg_yaml *list, qg_error *err)
{
    if (!list)
        return QG_OK;
    if (list->kind != QG_YAML_LIST)
        return qg_yaml_fail(list, err, "verified must be a list of {question, sql}");
    out->verified = g_new0(qg_verified, list->count);
    out->verified_count = list->count;
    for (size_t i = 0; i < list->count; i++)
        QG_TRY(read_pair(&out->verified[i], &list->items[i], err));
    return QG_OK;
}

qg_status qg_ask_settings_read(qg_ask_settings *out, const qg_config *config, qg_error *err)
{
    const qg_yaml *section = qg_config_section(config, "ask");
    int constraint = QG_CONSTRAIN_FORM;
    *out = (qg_ask_settings){.max_tokens = DEFAULT_MAX_TOKENS, .min_confidence = DEFAULT_MIN_CONFIDENCE};

    QG_TRY(qg_yaml_only(section,
                        QG_KEYS("instructions", "descriptions", "glossary", "verified", "constrain",
                                "min_confidence", "max_tokens", "schema_tokens"),
                        err));
    QG_TRY(qg_yaml_string(&out->instructions, section, "instructions", err));
    QG_TRY(read_texts(&out->descriptions, section, "descriptions", err));
    QG_TRY(read_texts(&out->glossary, section, "glossary", err));
    QG_TRY(qg_yaml_choice(&constraint, section, "constrain", QG_KEYS("form", "names", "off"), err));
    QG_TRY(qg_yaml_int(&out->min_confidence, section, "min_confidence", 0, 100, err));
    QG_TRY(qg_yaml_int(&out->max_tokens, section, "max_tokens", 16, 100000, err));
    QG_TRY(qg_yaml_int(&out->schema_tokens, section, "schema_tokens", 100, 10000000, err));
    out->constraint = (qg_constraint)constraint;
    return read_verified(out, qg_yaml_get(section, "verified"), err);
}

void qg_ask_settings_clear(qg_ask_settings *settings)
{
    for (size_t i = 0; i < settings->verified_count; i++)
        g_free(settings->verified[i].key);
    g_free(settings->verified);
}
