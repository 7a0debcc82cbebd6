/* What a command declares, and what it is given. To add one, define it and list it in commands.h. */
#pragma once

#include "engine/answer.h"
#include "engine/engine.h"

typedef enum { QG_FORMAT_TABLE, QG_FORMAT_JSON, QG_FORMAT_CSV } qg_format;

/* The shared options that a command takes. */
enum {
    QG_TAKES_CONFIG = 1 << 0, /* --config; `engine` is open when the command runs */
    QG_TAKES_CALLER = 1 << 1, /* --tenant, --user, --groups, --group and --time-zone */
    QG_TAKES_FORMAT = 1 << 2,
    QG_TAKES_BATCH = 1 << 3
};

/* One command line, parsed. */
typedef struct qg_cli {
    qg_engine *engine;
    qg_caller caller;
    qg_format format;
    bool has_format; /* --format was given */
    bool batch;
    char **arguments; /* those that are not options */
    int argument_count;
} qg_cli;

typedef struct qg_command {
    const char *name;    /* one word, or two as in "audit list" */
    const char *usage;   /* its arguments, such as "[SQL]"; or NULL */
    const char *summary; /* one line */
    unsigned takes;
    int min_arguments;
    int max_arguments;
    /* Its own options, or NULL. Text is UTF-8 whatever the locale, so read it as G_OPTION_ARG_FILENAME. */
    const GOptionEntry *options;
    /*
     * The result is the exit status. After a failure main prints `err`, unless the command has reported
     * it and left `err->message` empty.
     */
    qg_status (*run)(const qg_cli *cli, qg_error *err);
} qg_command;

/* The first argument, or all of standard input if there is none or it is "-". For g_free. */
qg_status qg_cli_text(char **out, const qg_cli *cli, qg_error *err);

/* Makes Ctrl-C cancel a request instead of ending the process, and forgets any earlier Ctrl-C. */
const qg_observer *qg_cli_interruptible(void);
