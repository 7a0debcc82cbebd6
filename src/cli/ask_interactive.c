#include "cli/ask_interactive.h"

#include <dlfcn.h>
#include <jansson.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"

#define ERASE_LINE "\r\033[K"

typedef struct {
    char *(*read_line)(const char *prompt);
    int (*add_history)(const char *line);
} line_editor;

static void show_step(void *data G_GNUC_UNUSED, const char *event G_GNUC_UNUSED, const char *json)
{
    json_auto_t *status = json_loads(json, 0, NULL);
    const char *step = json_string_value(json_object_get(status, "step"));
    if (step)
        fprintf(stderr, ERASE_LINE "%s...", step);
}

qg_status qg_cli_ask(qg_answer **out, const qg_cli *cli, const char *question, const char *follows,
                     qg_error *err)
{
    qg_observer observer = *qg_cli_interruptible();
    observer.on_event = isatty(STDERR_FILENO) ? show_step : NULL;
    qg_request request = {.caller = cli->caller, .text = question, .follows = follows, .observer = &observer};
    qg_status status = qg_ask(out, cli->engine, &request, err);
    if (observer.on_event)
        fputs(ERASE_LINE, stderr);
    return status;
}

qg_status qg_print_asked(const qg_cli *cli, const qg_answer *answer)
{
    const qg_error *refusal = qg_answer_refusal(answer);
    bool is_unsure = refusal && g_str_equal(refusal->code, "unsure");
    if (is_unsure ? cli->format != QG_FORMAT_JSON : !refusal && cli->format == QG_FORMAT_TABLE) {
        qg_print_text(stderr, answer->sql);
        fputs("\n\n", stderr);
    }
    return qg_print_answer(cli, answer);
}

/* Loaded here rather than linked, so that no other command pays for libedit and the terminal libraries. */
static qg_status load_editor(line_editor *out, qg_error *err)
{
    void *library = dlopen("libedit.so.2", RTLD_NOW);
    if (!library) {
        qg_fail(err, QG_INVALID, "no_line_editor", "a conversation needs libedit: %s", dlerror());
        qg_hint(err, "Install libedit2, or give the question as an argument.");
        return QG_INVALID;
    }
    out->read_line = dlsym(library, "readline");
    out->add_history = dlsym(library, "add_history");
    /* Questions are UTF-8 whatever the user's locale, and libedit drops what its locale cannot decode. */
    setlocale(LC_CTYPE, "C.UTF-8");
    return QG_OK;
}

/* A failure is printed, and the conversation goes on from where it was. */
static void take_turn(const qg_cli *cli, const char *question, char **last_id)
{
    g_autoptr(qg_answer) answer = NULL;
    qg_error err;
    if (qg_cli_ask(&answer, cli, question, *last_id, &err) != QG_OK) {
        qg_print_error(&err, NULL);
    } else if (qg_print_asked(cli, answer) == QG_OK) {
        g_free(*last_id);
        *last_id = g_strdup(qg_answer_id(answer));
    }
    fflush(stdout);
}

qg_status qg_ask_interactively(const qg_cli *cli, const char *follows, qg_error *err)
{
    line_editor editor = {0};
    QG_TRY(load_editor(&editor, err));
    fputs("Each question continues the last answer. \\new starts afresh; \\q or Ctrl-D quits.\n", stderr);

    g_autofree char *last_id = g_strdup(follows);
    for (;;) {
        const qg_observer *interrupt = qg_cli_interruptible();
        g_autofree char *line = editor.read_line(last_id ? "follow up> " : "ask> ");
        if (!line) {
            fputc('\n', stderr);
            if (interrupt->is_cancelled(interrupt->data))
                continue;
            return QG_OK;
        }
        if (!*g_strstrip(line))
            continue;
        editor.add_history(line);
        if (g_str_equal(line, "\\q"))
            return QG_OK;
        if (g_str_equal(line, "\\new"))
            g_clear_pointer(&last_id, g_free);
        else
            take_turn(cli, line, &last_id);
    }
}
