/* The configuration's `model` section. */
#include "model/model.h"

static qg_status read_numbers(qg_model_options *options, const qg_yaml *section, qg_error *err)
{
    QG_TRY(qg_yaml_int(&options->context_length, section, "context_length", 128, 1 << 22, err));
    QG_TRY(qg_yaml_int(&options->timeout_ms, section, "timeout_ms", 1, G_MAXINT, err));
    QG_TRY(qg_yaml_int(&options->threads, section, "threads", 1, 512, err));
    QG_TRY(qg_yaml_int(&options->gpu_layers, section, "gpu_layers", -1, 100000, err));
    return qg_yaml_int(&options->parallel, section, "parallel", 1, QG_MODEL_MAX_PARALLEL, err);
}

static qg_status read_api_key(qg_model_options *options, const qg_yaml *section, qg_error *err)
{
    const char *variable = NULL;
    QG_TRY(qg_yaml_string(&variable, section, "api_key_env", err));
    if (!variable || !options->url)
        return QG_OK;
    options->api_key = g_getenv(variable);
    if (options->api_key && *options->api_key)
        return QG_OK;
    const qg_yaml *node = qg_yaml_get(section, "api_key_env");
    /* What is not a variable's name is likely the key itself, which must not reach a log. */
    if (!g_regex_match_simple("^[A-Z_][A-Z0-9_]*$", variable, 0, 0))
        return qg_yaml_fail(node, err, "api_key_env must name an environment variable that is set");
    return qg_yaml_fail(node, err, "the environment variable %s, named by api_key_env, is not set", variable);
}

static char *prefix_folder(void)
{
    const char *cache = g_getenv("QUERYGATE_CACHE");
    return cache && *cache ? g_build_filename(cache, "prefixes", NULL)
                           : g_build_filename(g_get_user_cache_dir(), "querygate", "prefixes", NULL);
}

qg_status qg_model_from_config(qg_model **out, const qg_config *config, qg_error *err)
{
    const qg_yaml *section = qg_config_section(config, "model");
    if (!section) {
        qg_fail(err, QG_INVALID, "invalid_config", "%s has no `model` section", qg_config_path(config));
        return qg_hint(
            err, "Add one with the `path` of a GGUF file, or the `url` of an OpenAI-compatible server.");
    }
    QG_TRY(
        qg_yaml_only(section,
                     QG_KEYS("path", "url", "name", "api_key_env", "context_length", "timeout_ms", "threads",
                             "gpu_layers", "parallel", "speculation", "own_kernels", "save_prefixes"),
                     err));
    qg_model_options options = {0};
    bool speculation = true;
    bool own_kernels = true;
    bool save_prefixes = true;
    QG_TRY(qg_yaml_string(&options.path, section, "path", err));
    QG_TRY(qg_yaml_string(&options.url, section, "url", err));
    QG_TRY(qg_yaml_string(&options.name, section, "name", err));
    QG_TRY(qg_yaml_bool(&speculation, section, "speculation", err));
    QG_TRY(qg_yaml_bool(&own_kernels, section, "own_kernels", err));
    QG_TRY(qg_yaml_bool(&save_prefixes, section, "save_prefixes", err));
    QG_TRY(read_numbers(&options, section, err));
    QG_TRY(read_api_key(&options, section, err));

    g_autofree char *path = options.path ? qg_config_resolve(config, options.path) : NULL;
    g_autofree char *folder = save_prefixes ? prefix_folder() : NULL;
    options.path = path;
    options.prefix_cache = folder;
    options.no_speculation = !speculation;
    options.no_own_kernels = !own_kernels;
    qg_error cause;
    if (qg_model_open(out, &options, &cause) != QG_OK)
        return qg_yaml_fail(section, err, "%s", cause.message);
    return QG_OK;
}
