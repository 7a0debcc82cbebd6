#include "cli/options.h"

#include <stdio.h>

static void add_shared_options(GOptionContext *context, qg_options *out, gboolean *batch, unsigned takes)
{
    /* GLib passes a "filename" on as it is, where it would convert a "string" from the locale. */
    const GOptionArg texts = G_OPTION_ARG_FILENAME_ARRAY;
    const struct {
        unsigned needs;
        GOptionEntry entry;
    } shared[] = {
        {QG_TAKES_CONFIG,
         {"config", 'c', 0, texts, &out->configs,
          "The configuration (else $QUERYGATE_CONFIG, else ./querygate.yaml)", "FILE"}},
        {QG_TAKES_CALLER, {"tenant", 0, 0, texts, &out->tenants, "The caller's tenant", "ID"}},
        {QG_TAKES_CALLER, {"user", 0, 0, texts, &out->users, "The caller's user", "ID"}},
        {QG_TAKES_CALLER, {"groups", 0, 0, texts, &out->group_lists, "The caller's groups", "A,B"}},
        {QG_TAKES_CALLER,
         {"group", 0, 0, texts, &out->whole_groups, "One more group, taken whole, commas and all", "NAME"}},
        {QG_TAKES_CALLER,
         {"time-zone", 0, 0, texts, &out->time_zones, "The caller's time zone, such as Europe/Berlin",
          "ZONE"}},
        {QG_TAKES_FORMAT,
         {"format", 0, 0, texts, &out->formats, "table (the default), json or csv", "FORMAT"}},
        {QG_TAKES_BATCH,
         {"batch", 0, 0, G_OPTION_ARG_NONE, batch, "Answer each JSON line of standard input with one", NULL}},
        {0, {G_OPTION_REMAINING, 0, 0, texts, &out->cli.arguments, NULL, NULL}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(shared); i++)
        if ((takes & shared[i].needs) == shared[i].needs)
            g_option_context_add_main_entries(context, (GOptionEntry[]){shared[i].entry, {0}}, NULL);
}

/* SQL that opens with a comment starts with dashes too, but no option has a space in its name. */
static bool is_text_with_dashes(const char *word)
{
    return g_str_has_prefix(word, "--") && g_ascii_isspace(word[strcspn(word, "= \t\r\n")]);
}

/* An argv in which such text stands after "--". */
static GStrv make_argv(const GPtrArray *arguments)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    g_strv_builder_add(argv, "querygate");
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    bool is_past_options = false;
    for (guint i = 0; i < arguments->len; i++) {
        char *word = arguments->pdata[i];
        if (is_past_options || is_text_with_dashes(word))
            g_ptr_array_add(texts, word);
        else if (g_str_equal(word, "--"))
            is_past_options = true;
        else
            g_strv_builder_add(argv, word);
    }
    if (texts->len)
        g_strv_builder_add(argv, "--");
    for (guint i = 0; i < texts->len; i++)
        g_strv_builder_add(argv, texts->pdata[i]);
    return g_strv_builder_end(argv);
}

static qg_status suggest_help(const qg_command *command, qg_error *err)
{
    return qg_hint(err, "See `querygate %s --help`.", command->name);
}

static qg_status take_once(const char **out, char **values, const char *option, qg_error *err)
{
    if (values && values[1])
        return qg_fail(err, QG_INVALID, "usage", "--%s was given more than once", option);
    *out = values ? values[0] : NULL;
    return QG_OK;
}

static qg_status read_caller(qg_options *options, qg_error *err)
{
    qg_caller *caller = &options->cli.caller;
    QG_TRY(take_once(&caller->tenant, options->tenants, "tenant", err));
    QG_TRY(take_once(&caller->user, options->users, "user", err));
    QG_TRY(take_once(&caller->time_zone, options->time_zones, "time-zone", err));
    options->groups = g_ptr_array_new_with_free_func(g_free);
    for (char **list = options->group_lists; list && *list; list++) {
        g_auto(GStrv) names = g_strsplit(*list, ",", -1);
        for (char **name = names; *name; name++)
            if (*g_strstrip(*name))
                g_ptr_array_add(options->groups, g_strdup(*name));
    }
    for (char **name = options->whole_groups; name && *name; name++)
        if (**name)
            g_ptr_array_add(options->groups, g_strdup(*name));
    caller->groups = (const char *const *)options->groups->pdata;
    caller->group_count = options->groups->len;
    return QG_OK;
}

static qg_status read_format(qg_options *options, qg_error *err)
{
    qg_cli *cli = &options->cli;
    const char *name = NULL;
    QG_TRY(take_once(&name, options->formats, "format", err));
    cli->has_format = name != NULL;
    if (!name)
        return QG_OK;
    if (!g_strv_contains(QG_KEYS("table", "json", "jsonl", "csv"), name))
        return qg_fail(err, QG_INVALID, "usage", "--format must be table, json or csv, not \"%s\"", name);
    cli->format = *name == 'j' ? QG_FORMAT_JSON : *name == 'c' ? QG_FORMAT_CSV : QG_FORMAT_TABLE;
    if (cli->batch && cli->format != QG_FORMAT_JSON)
        return qg_fail(err, QG_INVALID, "usage", "--batch writes JSON Lines, not %s", name);
    return QG_OK;
}

static qg_status count_arguments(qg_cli *cli, const qg_command *command, qg_error *err)
{
    cli->argument_count = cli->arguments ? (int)g_strv_length(cli->arguments) : 0;
    int most = cli->batch ? 0 : command->max_arguments;
    if (cli->arguments && cli->argument_count > most) {
        qg_fail(err, QG_INVALID, "usage", "unexpected argument \"%.60s\"", cli->arguments[most]);
        if (cli->batch)
            return qg_hint(err, "--batch reads standard input.");
        return most ? qg_hint(err, "Put quotes around text that has spaces.") : suggest_help(command, err);
    }
    if (!cli->batch && cli->argument_count < command->min_arguments) {
        qg_fail(err, QG_INVALID, "usage", "%s needs %s", command->name, command->usage);
        return suggest_help(command, err);
    }
    return QG_OK;
}

/* GLib's own handler would convert the help to the locale's character set. */
static void print_as_is(const char *text)
{
    (void)fputs(text, stdout);
}

qg_status qg_options_parse(qg_options *out, const qg_command *command, const GPtrArray *arguments,
                           qg_error *err)
{
    g_autofree char *program = g_strconcat("querygate ", command->name, NULL);
    g_set_prgname(program);
    g_set_print_handler(print_as_is);
    g_autoptr(GOptionContext) context = g_option_context_new(command->usage);
    g_option_context_set_summary(context, command->summary);
    if (command->options)
        g_option_context_add_main_entries(context, command->options, NULL);
    gboolean batch = FALSE;
    add_shared_options(context, out, &batch, command->takes);

    g_auto(GStrv) argv = make_argv(arguments);
    g_autoptr(GError) problem = NULL;
    if (!g_option_context_parse_strv(context, &argv, &problem)) {
        qg_fail(err, QG_INVALID, "usage", "%s", problem->message);
        return suggest_help(command, err);
    }
    out->cli.batch = batch;
    QG_TRY(take_once(&out->config_path, out->configs, "config", err));
    QG_TRY(read_caller(out, err));
    QG_TRY(read_format(out, err));
    return count_arguments(&out->cli, command, err);
}

void qg_options_clear(qg_options *options)
{
    char **lists[] = {options->cli.arguments, options->configs, options->tenants,     options->users,
                      options->time_zones,    options->formats, options->group_lists, options->whole_groups};
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++)
        g_strfreev(lists[i]);
    g_clear_pointer(&options->groups, g_ptr_array_unref);
}
