#include <errno.h>

#include "cli/commands.h"
#include "cli/input.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "eval/score.h"
#include "querygate/model.h"

enum { MOST_JOBS = 64 };

static char *details_path;
static int jobs = 1;

static const GOptionEntry options[] = {
    {"details", 0, 0, G_OPTION_ARG_FILENAME, &details_path,
     "Append each question's outcome here, as JSON Lines", "FILE"},
    {"jobs", 0, 0, G_OPTION_ARG_INT, &jobs, "Ask this many questions at once", "N"},
    {0},
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

/* All of the file is read first, so that a bad line costs no model time. */
static qg_status read_cases(GArray *cases, const char *path, qg_error *err)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
        qg_fail(err, QG_INVALID, "unreadable_file", "%s is a folder, not a file of questions", path);
        return qg_hint(err, "To score search on a collection, use `querygate eval retrieval FOLDER`.");
    }
    if (!g_str_equal(path, "-") && !freopen(path, "r", stdin))
        return qg_fail(err, QG_INVALID, "unreadable_file", "cannot read %s: %s", path, g_strerror(errno));
    g_auto(qg_lines) lines = {0};
    for (;;) {
        char *line = NULL;
        size_t length = 0;
        qg_status status = qg_lines_next(&line, &length, &lines, err);
        if (status == QG_OK && !line)
            break;
        if (status == QG_OK && strspn(line, " \t\r") < length) {
            g_array_set_size(cases, cases->len + 1);
            qg_eval_case *item = &g_array_index(cases, qg_eval_case, cases->len - 1);
            status = qg_eval_case_parse(item, line, length, lines.number, err);
        }
        if (status != QG_OK)
            return qg_fail(err, QG_INVALID, "invalid_case", "%s:%zu: %s", path, MAX(lines.number, 1),
                           err->message);
    }
    return cases->len ? QG_OK : qg_fail(err, QG_INVALID, "invalid_case", "%s holds no questions", path);
}

static qg_status write_details(FILE *file, const qg_eval_case *item, const qg_score *score, qg_error *err)
{
    g_auto(qg_buf) line = QG_BUF(G_MAXINT);
    qg_buf_puts(&line, "{\"id\":");
    qg_buf_json(&line, item->id);
    qg_buf_printf(&line, ",\"outcome\":\"%s\",\"corrected\":%s,\"seconds\":%.3f,\"sql\":",
                  qg_outcome_names[score->outcome], score->is_corrected ? "true" : "false", score->seconds);
    qg_buf_json(&line, score->sql);
    if (score->confidence >= 0)
        qg_buf_printf(&line, ",\"confidence\":%d", score->confidence);
    if (score->reason.status != QG_OK) {
        qg_buf_putc(&line, ',');
        qg_error_write_members(&line, &score->reason);
    }
    if (fprintf(file, "%s}\n", qg_buf_text(&line)) < 0 || fflush(file) != 0)
        return qg_fail(err, QG_UNAVAILABLE, "write_failed", "cannot write %s: %s", details_path,
                       g_strerror(errno));
    return QG_OK;
}

/* What the threads that ask share. The lock covers everything below it. */
typedef struct {
    qg_engine *engine;
    qg_request asker;
    const GArray *cases;
    GMutex lock;
    FILE *details;
    qg_tally *tally;
    qg_error failure; /* the first, after which no question is started */
} evaluation;

static qg_status record_score(evaluation *run, const qg_eval_case *item, const qg_score *score, qg_error *err)
{
    qg_tally_add(run->tally, score);
    if (score->outcome == QG_OUTCOME_UNSCORED) {
        g_autofree char *note =
            g_strdup_printf("note: %s is not scored: %s\n", item->id, score->reason.message);
        qg_progress("Asking", run->cases->len, run->cases->len);
        qg_print_text(stderr, note);
    }
    qg_progress("Asking", run->tally->questions, run->cases->len);
    return run->details ? write_details(run->details, item, score, err) : QG_OK;
}

static void score_case(void *item, void *data)
{
    evaluation *run = data;
    g_mutex_lock(&run->lock);
    bool has_failed = run->failure.status != QG_OK;
    g_mutex_unlock(&run->lock);
    if (has_failed)
        return;

    qg_score score = {0};
    qg_error err;
    qg_status status = qg_score_case(&score, run->engine, &run->asker, item, &err);
    g_mutex_lock(&run->lock);
    if (status == QG_OK)
        status = record_score(run, item, &score, &err);
    if (status != QG_OK && run->failure.status == QG_OK)
        run->failure = err;
    g_mutex_unlock(&run->lock);
    g_free(score.sql);
}

static qg_status score_cases(qg_tally *tally, const qg_cli *cli, const GArray *cases, qg_error *err)
{
    if (jobs < 1 || jobs > MOST_JOBS)
        return qg_fail(err, QG_INVALID, "usage", "--jobs must be from 1 to %d", MOST_JOBS);
    g_autoptr(FILE) details = details_path ? fopen(details_path, "a") : NULL;
    if (details_path && !details)
        return qg_fail(err, QG_INVALID, "usage", "cannot write %s: %s", details_path, g_strerror(errno));

    evaluation run = {.engine = cli->engine,
                      .asker = {.caller = cli->caller, .observer = qg_cli_interruptible()},
                      .cases = cases,
                      .details = details,
                      .tally = tally};
    g_mutex_init(&run.lock);
    qg_progress("Asking", 0, cases->len);
    GThreadPool *threads = g_thread_pool_new(score_case, &run, jobs, TRUE, NULL);
    for (size_t i = 0; i < cases->len; i++)
        g_thread_pool_push(threads, &g_array_index(cases, qg_eval_case, i), NULL);
    g_thread_pool_free(threads, FALSE, TRUE);
    qg_progress("Asking", cases->len, cases->len);
    g_mutex_clear(&run.lock);
    *err = run.failure;
    return err->status;
}

static void print_tally(qg_tally *tally, const char *model, qg_format format)
{
    enum { COLUMNS = QG_OUTCOME_COUNT + 5 };
    const char *names[COLUMNS] = {"model", "questions", [COLUMNS - 3] = "corrected", "median_s", "p95_s"};
    g_auto(GStrv) cells = g_new0(char *, COLUMNS + 1);
    cells[0] = g_strdup(model);
    cells[1] = g_strdup_printf("%zu", tally->questions);
    for (size_t i = 0; i < QG_OUTCOME_COUNT; i++) {
        names[2 + i] = qg_outcome_names[i];
        cells[2 + i] = g_strdup_printf("%zu", tally->outcomes[i]);
    }
    cells[COLUMNS - 3] = g_strdup_printf("%zu", tally->corrected);
    cells[COLUMNS - 2] = g_strdup_printf("%.3f", qg_tally_seconds(tally, 0.5));
    cells[COLUMNS - 1] = g_strdup_printf("%.3f", qg_tally_seconds(tally, 0.95));

    bool is_number[COLUMNS] = {false};
    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    qg_buf_puts(&json, "{\"model\":");
    qg_buf_json(&json, model);
    for (size_t i = 1; i < COLUMNS; i++) {
        is_number[i] = true;
        qg_buf_printf(&json, ",\"%s\":%s", names[i], cells[i]);
    }
    qg_buf_putc(&json, '}');
    if (format == QG_FORMAT_JSON)
        qg_print_json(qg_buf_text(&json));
    else
        qg_print_grid(&(qg_grid){names, is_number, COLUMNS, (const char *const *)cells, 1}, format);
}

static qg_status eval(const qg_cli *cli, qg_error *err)
{
    g_autoptr(GArray) cases = g_array_new(FALSE, TRUE, sizeof(qg_eval_case));
    g_array_set_clear_func(cases, (GDestroyNotify)qg_eval_case_clear);
    QG_TRY(read_cases(cases, cli->arguments[0], err));

    qg_model *model;
    g_auto(qg_tally) tally = {0};
    QG_TRY(qg_engine_model(&model, cli->engine, err));
    QG_TRY(score_cases(&tally, cli, cases, err));
    if (tally.outcomes[QG_OUTCOME_UNSCORED] == tally.questions)
        return qg_fail(err, QG_INVALID, "invalid_case", "no question could be scored");
    print_tally(&tally, qg_model_name(model), cli->format);
    return QG_OK;
}

const qg_command qg_command_eval = {
    .name = "eval",
    .usage = "FILE",
    .summary = "Score the model on JSON Lines of questions with gold SQL",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = eval,
};
