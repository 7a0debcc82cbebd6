#include "cli/batch.h"

#include <jansson.h>
#include <signal.h>

#include "base/observer.h"
#include "cli/input.h"
#include "cli/output.h"

typedef struct batch {
    const qg_cli *cli;
    const char *field;
    qg_pipeline pipeline; /* or NULL, to check with `gate` */
    const qg_gate *gate;
    qg_buf text; /* the current line's field */
    qg_buf output;
} batch;

static const char *skip(const char *at, const char *expected)
{
    size_t length = strlen(expected);
    return at && strncmp(at, expected, length) == 0 ? at + length : NULL;
}

/*
 * jansson takes a third as long over a line as the gate does, so the usual line, {"field": "ASCII text"} with
 * the usual escapes, is read here. Every other line, good or bad, is left to jansson.
 */
static bool read_usual_line(qg_buf *text, const char *line, size_t length, const char *field)
{
    const char *at = skip(skip(skip(line, "{\""), field), "\":");
    at = at ? skip(at + (*at == ' '), "\"") : NULL;
    while (at) {
        const char *plain = at;
        while ((signed char)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        qg_buf_add(text, plain, (size_t)(at - plain));
        if (*at != '\\')
            return skip(at, "\"}") == line + length;
        switch (at[1]) {
        case '"':
        case '\\': qg_buf_putc(text, at[1]); break;
        case 'n': qg_buf_putc(text, '\n'); break;
        case 't': qg_buf_putc(text, '\t'); break;
        default: return false;
        }
        at += 2;
    }
    return false;
}

static qg_status read_object(qg_buf *text, const json_t *object, const char *field, size_t number,
                             qg_error *err)
{
    const json_t *value = json_object_get(object, field);
    if (!json_is_string(value))
        return qg_fail(err, QG_REFUSED, "bad_line", "line %zu is not an object with \"%s\" as a string",
                       number, field);
    if (strlen(json_string_value(value)) != json_string_length(value))
        return qg_fail(err, QG_REFUSED, "bad_line", "line %zu holds a NUL character", number);
    /* Other fields are the user's own, but to ignore these would answer for the wrong caller. */
    static const char *const caller_fields[] = {"tenant", "tenant_id", "user", "groups"};
    for (size_t i = 0; i < G_N_ELEMENTS(caller_fields); i++)
        if (json_object_get(object, caller_fields[i]))
            return qg_fail(err, QG_REFUSED, "bad_line",
                           "line %zu has \"%s\", but the command line names the caller", number,
                           caller_fields[i]);
    qg_buf_puts(text, json_string_value(value));
    return QG_OK;
}

static qg_status read_line(batch *b, const char *line, size_t length, size_t number, qg_error *err)
{
    qg_buf_reset(&b->text);
    if (read_usual_line(&b->text, line, length, b->field))
        return QG_OK;
    qg_buf_reset(&b->text);
    json_error_t problem;
    json_auto_t *object = json_loadb(
        line, length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL | JSON_DECODE_ANY,
        &problem);
    if (!object)
        return qg_fail(err, QG_REFUSED, "bad_line", "line %zu is not one JSON object in UTF-8: %s", number,
                       problem.text);
    return read_object(&b->text, object, b->field, number, err);
}

static qg_status write_verdict(batch *b, qg_error *err)
{
    g_autoptr(qg_scoped) scoped = NULL;
    QG_TRY(qg_gate_check(&scoped, b->gate, &b->cli->caller, qg_buf_text(&b->text), b->text.length, err));
    qg_check_write(&b->output, scoped, NULL, true);
    return QG_OK;
}

static qg_status write_answer(batch *b, qg_error *err)
{
    qg_request request = {
        .caller = b->cli->caller, .text = qg_buf_text(&b->text), .observer = qg_cli_interruptible()};
    g_autoptr(qg_answer) answer = NULL;
    qg_status status = b->pipeline(&answer, b->cli->engine, &request, err);
    (void)signal(SIGINT, SIG_DFL);
    QG_TRY(status);
    qg_answer_write(&b->output, answer, true);
    if (qg_is_cancelled(request.observer))
        return qg_fail(err, QG_CANCELLED, "cancelled", "the batch was cancelled");
    return qg_answer_refusal(answer) ? QG_REFUSED : QG_OK;
}

static void write_failure(batch *b, const qg_error *failure)
{
    qg_buf_puts(&b->output, b->pipeline ? "{\"ok\":false,\"status\":\"failed\"," : "{\"ok\":false,");
    qg_error_write_members(&b->output, failure);
    qg_buf_putc(&b->output, '}');
}

/* Whether every later line would fail in the same way. */
static bool ends_batch(const qg_error *failure)
{
    return failure->status == QG_CANCELLED ||
           g_strv_contains(QG_KEYS("bad_config", "bad_input", "invalid_setting"), failure->code) ||
           g_str_has_suffix(failure->code, "_not_configured");
}

static qg_status answer_lines(batch *b, qg_status *worst, qg_error *err)
{
    g_auto(qg_lines) lines = {0};
    while (!ferror(stdout)) {
        /* Verdicts come too fast to be written one by one, but none is held back while we wait. */
        if (b->pipeline || !qg_lines_is_ready(&lines))
            (void)fflush(stdout);
        char *line = NULL;
        size_t length = 0;
        qg_status status = qg_lines_next(&line, &length, &lines, err);
        if (status == QG_OK && !line)
            break;
        if (status == QG_OK && strspn(line, " \t\r") == length)
            continue;
        qg_buf_reset(&b->output);
        if (status == QG_OK)
            status = read_line(b, line, length, lines.number, err);
        if (status == QG_OK)
            status = b->pipeline ? write_answer(b, err) : write_verdict(b, err);
        if (status > QG_REFUSED && !b->output.length && ends_batch(err))
            return status;
        if (!b->output.length)
            write_failure(b, err);
        qg_print_json(qg_buf_text(&b->output));
        if (status == QG_CANCELLED)
            return status;
        *worst = MAX(*worst, status);
    }
    return QG_OK;
}

static qg_status run_batch(batch *b, qg_error *err)
{
    qg_buffer_output();
    b->text = QG_BUF(QG_MAX_INPUT_BYTES);
    b->output = QG_BUF(G_MAXSIZE / 2);
    qg_status worst = QG_OK;
    qg_status status = answer_lines(b, &worst, err);
    qg_buf_free(&b->text);
    qg_buf_free(&b->output);
    QG_TRY(status);
    *err->message = '\0'; /* each line has told its own story */
    return worst;
}

qg_status qg_batch(const qg_cli *cli, const char *field, qg_pipeline pipeline, qg_error *err)
{
    return run_batch(&(batch){.cli = cli, .field = field, .pipeline = pipeline}, err);
}

qg_status qg_batch_check(const qg_cli *cli, const qg_gate *gate, qg_error *err)
{
    return run_batch(&(batch){.cli = cli, .field = "sql", .gate = gate}, err);
}
