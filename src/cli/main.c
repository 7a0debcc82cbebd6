/* Finds the command, runs it, and turns its status into the exit status. */
#include <errno.h>
#include <signal.h>

#include "base/nearest.h"
#include "cli/commands.h"
#include "cli/options.h"
#include "cli/output.h"

#define ADDRESS_OF_COMMAND(name) &qg_command_##name,
static const qg_command *const commands[] = {QG_COMMANDS(ADDRESS_OF_COMMAND) NULL};

/* Whether `word` is the first of the command's two, as "audit" is of "audit list". */
static bool is_in_family(const qg_command *command, const char *word)
{
    return g_str_has_prefix(command->name, word) && command->name[strlen(word)] == ' ';
}

static bool is_family(const char *word)
{
    for (const qg_command *const *command = commands; *command; command++)
        if (is_in_family(*command, word))
            return true;
    return false;
}

static void print_help(FILE *stream, const char *family)
{
    (void)fputs("Usage: querygate COMMAND [OPTIONS]\n\n"
                "Answers questions from PostgreSQL with only the rows that the caller may see.\n\n",
                stream);
    for (const qg_command *const *each = commands; *each; each++) {
        const qg_command *command = *each;
        g_autofree char *synopsis = g_strjoin(" ", command->name, command->usage, NULL);
        if (!family || is_in_family(command, family))
            (void)fprintf(stream, "  %-24s %s\n", synopsis, command->summary);
    }
    (void)fputs("\n`querygate COMMAND --help` lists a command's options; --version prints the version.\n"
                "Exit status: 0 done, 1 refused or blocked, 2 usage or configuration,\n"
                "3 database, model or audit store unavailable.\n",
                stream);
}

static const qg_command *find_named(const char *name)
{
    const qg_command *const *command = commands;
    while (*command && !g_str_equal((*command)->name, name))
        command++;
    return *command;
}

static qg_status fail_unknown(const char *name, qg_error *err)
{
    qg_nearest nearest = {.wanted = name};
    for (const qg_command *const *command = commands; *command; command++)
        qg_nearest_offer(&nearest, (*command)->name);
    qg_fail(err, QG_INVALID, "usage", "unknown command \"%s\"", name);
    if (qg_nearest_is_close(&nearest))
        return qg_hint(err, "Did you mean \"%s\"?", nearest.best);
    return qg_hint(err, "`querygate --help` lists the commands.");
}

static bool is_help(const char *word)
{
    return word && g_strv_contains(QG_KEYS("--help", "-h", "help"), word);
}

/* Shared options may stand before the command, as in `querygate --config FILE check`. */
static guint skip_leading_options(char **words)
{
    guint at = 0;
    while (words[at] && words[at + 1] && *words[at] == '-' && !is_help(words[at]))
        at += strchr(words[at], '=') || g_str_equal(words[at], "--batch") ? 1 : 2;
    return at;
}

/* Runs the command whose name is the `length` words from `at` on. */
static qg_status run_command(const qg_command *command, char **words, guint at, guint length, qg_error *err)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();
    for (guint i = 0; words[i]; i++)
        if (i < at || i >= at + length)
            g_ptr_array_add(arguments, words[i]);
    g_auto(qg_options) options = {0};
    QG_TRY(qg_options_parse(&options, command, arguments, err));

    g_autoptr(qg_engine) engine = NULL;
    if (command->takes & QG_TAKES_CONFIG)
        QG_TRY(qg_engine_open(&engine, options.config_path, err));
    options.cli.engine = engine;
    return command->run(&options.cli, err);
}

static qg_status dispatch(char **words, qg_error *err)
{
    guint at = skip_leading_options(words);
    const char *first = words[at];
    if (!first || (is_help(first) && !words[at + 1])) {
        print_help(first ? stdout : stderr, NULL);
        return first ? QG_OK : QG_INVALID;
    }
    if (g_str_equal(first, "--version") || g_str_equal(first, "version")) {
        printf("querygate %s\n", qg_version());
        return QG_OK;
    }
    if (is_help(first)) { /* `help audit list` is `audit list --help` */
        guint count = g_strv_length(words);
        memmove(words + at, words + at + 1, (count - at - 1) * sizeof *words);
        words[count - 1] = "--help";
        first = words[at];
    }

    const char *second = words[at + 1];
    g_autofree char *both = g_strjoin(" ", first, second, NULL);
    if (second && find_named(both))
        return run_command(find_named(both), words, at, 2, err);
    if (find_named(first))
        return run_command(find_named(first), words, at, 1, err);
    if (!is_family(first))
        return fail_unknown(first, err);
    if (second && *second != '-' && !is_help(second))
        return fail_unknown(both, err);
    print_help(is_help(second) ? stdout : stderr, first);
    return is_help(second) ? QG_OK : QG_INVALID;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    /* By default llama.cpp's threads spin for each other so long that a busy machine all but stops them. */
    g_setenv("GOMP_SPINCOUNT", "2000", false);
    qg_error err = {0};
    qg_status status = dispatch(argv + 1, &err);
    if (fflush(stdout) != 0 || ferror(stdout))
        status =
            qg_fail(&err, QG_UNAVAILABLE, "write_failed", "cannot write the output: %s", g_strerror(errno));
    if (status != QG_OK && *err.message)
        qg_print_error(&err, NULL);
    return status == QG_CANCELLED ? 128 + SIGINT : (int)status;
}
