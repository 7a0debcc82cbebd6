#include "db/settings.h"

#include <libpq-fe.h>
#include <string.h>

/* Our guarantees rest on these, or the gate has bound names by them. */
static const char *const reserved_settings[] = {
    "client_encoding",    "cpu_operator_cost",     "datestyle",
    "extra_float_digits", "search_path",           "statement_timeout",
    "timezone",           "transaction_read_only", NULL};

static qg_db_settings defaults(void)
{
    return (qg_db_settings){.timeout_ms = 10000, .max_connections = 16, .max_result_bytes = 16 << 20};
}

/* An unescaped @ or / in a password leaves part of it in the host or port, which connection errors quote. */
static bool holds_stray_password(const PQconninfoOption *option)
{
    const char *value = option->val;
    if (!value || !*value)
        return false;
    if (g_str_equal(option->keyword, "host"))
        return *value != '/' && strchr(value + 1, '@');
    return g_str_equal(option->keyword, "port") && value[strspn(value, "0123456789, ")];
}

static bool is_connection_string(const char *url)
{
    if (!strpbrk(url, "=:"))
        return true; /* a database's name */
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    bool is_valid = options != NULL;
    for (const PQconninfoOption *option = options; is_valid && option->keyword; option++)
        is_valid = !holds_stray_password(option);
    PQconninfoFree(options);
    return is_valid;
}

/* Whether the URL is sound up to its parameters. */
static bool has_bad_parameter(const char *url)
{
    const char *mark = strrchr(url, '?');
    g_autofree char *start = mark ? g_strndup(url, (size_t)(mark - url)) : NULL;
    return start && !strchr(mark, '@') && is_connection_string(start);
}

/* libpq's own complaint is not passed on, because it may quote the password. */
static qg_status check_url(const char *url, qg_error *err)
{
    if (is_connection_string(url))
        return QG_OK;
    if (has_bad_parameter(url)) {
        qg_fail(err, QG_INVALID, "invalid_url",
                "the database URL has a parameter that libpq does not accept");
        return qg_hint(err, "Remove those that only another client knows, such as Prisma's ?schema=public.");
    }
    qg_fail(err, QG_INVALID, "invalid_url", "the database URL is not a PostgreSQL connection string");
    return qg_hint(
        err, "Write postgresql://user@host:5432/name, and percent-encode any @, / or %% in a password.");
}

qg_status qg_time_zone_check(const char *time_zone, qg_error *err)
{
    bool has_prefix = !g_ascii_strncasecmp(time_zone, "UTC", 3) || !g_ascii_strncasecmp(time_zone, "GMT", 3);
    char sign = time_zone[has_prefix ? 3 : 0];
    if (sign != '+' && sign != '-' && !g_ascii_isdigit(sign))
        return QG_OK;
    qg_fail(err, QG_INVALID, "invalid_time_zone",
            "the time zone \"%s\" is an offset, whose sign is ambiguous", time_zone);
    return qg_hint(err, "Give a name such as Europe/Berlin.");
}

/* Gives the failure in `err` the file and line of `node`, and keeps its hint. */
static qg_status locate(const qg_yaml *node, qg_error *err)
{
    qg_error cause = *err;
    qg_yaml_fail(node, err, "%s", cause.message);
    return qg_hint(err, "%s", cause.hint);
}

qg_status qg_db_read_url(const char **out, const qg_yaml *section, qg_error *err)
{
    *out = NULL;
    const char *variable = NULL;
    QG_TRY(qg_yaml_string(out, section, "url", err));
    QG_TRY(qg_yaml_string(&variable, section, "url_env", err));
    const qg_yaml *node = qg_yaml_get(section, variable ? "url_env" : "url");
    if (*out && variable)
        return qg_yaml_fail(node, err, "give url or url_env, not both");
    if (variable) {
        *out = g_getenv(variable);
        if (!*out || !**out)
            return qg_yaml_fail(node, err, "the environment variable %s is not set", variable);
    }
    return *out && check_url(*out, err) != QG_OK ? locate(node, err) : QG_OK;
}

static qg_status read_per_caller(qg_db_settings *out, const qg_yaml *map, qg_error *err)
{
    if (!map)
        return QG_OK;
    if (map->kind != QG_YAML_MAP)
        return qg_yaml_fail(map, err, "database.settings must be a map, such as {app.tenant_id: $tenant}");
    out->per_caller = g_new0(qg_db_setting, map->count);
    for (size_t i = 0; i < map->count; i++) {
        const qg_yaml *item = &map->items[i];
        const char *value = item->kind == QG_YAML_SCALAR ? item->text : NULL;
        if (!value || (strchr(value, '$') && !g_strv_contains(QG_KEYS("$tenant", "$user", "$groups"), value)))
            return qg_yaml_fail(item, err, "%s must be $tenant, $user, $groups or plain text", item->key);
        g_autofree char *name = g_ascii_strdown(item->key, -1);
        if (g_strv_contains(reserved_settings, name))
            return qg_yaml_fail(item, err, "%s cannot be changed through database.settings", item->key);
        out->allows_row_security |=
            *value == '$' || (g_str_equal(name, "row_security") && g_str_equal(value, "on"));
        out->per_caller[out->per_caller_count++] = (qg_db_setting){g_steal_pointer(&name), g_strdup(value)};
    }
    return QG_OK;
}

qg_status qg_db_settings_read(qg_db_settings *out, const qg_config *config, qg_error *err)
{
    *out = defaults();
    const qg_yaml *section = qg_config_section(config, "database");
    QG_TRY(qg_yaml_only(section,
                        QG_KEYS("url", "url_env", "timeout_ms", "time_zone", "max_connections",
                                "max_result_bytes", "settings"),
                        err));
    const char *url = NULL;
    QG_TRY(qg_db_read_url(&url, section, err));
    out->url = g_strdup(url);
    if (!out->url && !g_getenv("PGDATABASE") && !g_getenv("PGHOST") && !g_getenv("PGSERVICE"))
        return qg_fail(err, QG_INVALID, "bad_config", "%s: database.url is missing", qg_config_path(config));

    const char *time_zone = "UTC";
    QG_TRY(qg_yaml_string(&time_zone, section, "time_zone", err));
    if (qg_time_zone_check(time_zone, err) != QG_OK)
        return locate(qg_yaml_get(section, "time_zone"), err);
    out->time_zone = g_strdup(time_zone);

    QG_TRY(qg_yaml_int(&out->timeout_ms, section, "timeout_ms", 1, 24 * 3600 * 1000, err));
    QG_TRY(qg_yaml_int(&out->max_connections, section, "max_connections", 1, 1000, err));
    QG_TRY(qg_yaml_int(&out->max_result_bytes, section, "max_result_bytes", 1024, 512 << 20, err));
    return read_per_caller(out, qg_yaml_get(section, "settings"), err);
}

qg_status qg_db_settings_for_url(qg_db_settings *out, const char *url, qg_error *err)
{
    *out = defaults();
    out->url = g_strdup(url);
    out->time_zone = g_strdup("UTC");
    return check_url(url, err);
}

void qg_db_settings_clear(qg_db_settings *settings)
{
    for (size_t i = 0; i < settings->per_caller_count; i++) {
        g_free(settings->per_caller[i].name);
        g_free(settings->per_caller[i].value);
    }
    g_free(settings->per_caller);
    g_free(settings->url);
    g_free(settings->time_zone);
}
