/* A command's options and arguments, parsed. */
#pragma once

#include "cli/cli.h"

/* Owns what `cli` points to. Start with it zeroed. */
typedef struct qg_options {
    qg_cli cli;
    const char *config_path;

    /* Each time that an option was given, so that a second --tenant cannot quietly replace the first. */
    char **configs;
    char **tenants;
    char **users;
    char **time_zones;
    char **formats;
    char **group_lists;
    char **whole_groups;
    GPtrArray *groups;
} qg_options;

/* `arguments` are the words after the command's name. --help prints and ends the process. */
qg_status qg_options_parse(qg_options *out, const qg_command *command, const GPtrArray *arguments,
                           qg_error *err);
void qg_options_clear(qg_options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_options, qg_options_clear)
