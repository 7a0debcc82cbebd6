/* `eval retrieval`: how well search finds the documents that were judged relevant. */
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "eval/retrieval.h"

enum { COLUMNS = 4 };

static const char *const WAY_NAMES[QG_RETRIEVAL_WAYS] = {"question", "rewrites", "fused"};

static char *rewrites_path;
static int limit;

static size_t count_ways(const qg_retrieval_scores *scores)
{
    return scores->model ? QG_RETRIEVAL_WAYS : 1;
}

static void print_json(const qg_retrieval_scores *scores)
{
    g_auto(qg_buf) json = QG_BUF(G_MAXINT);
    qg_buf_printf(&json, "{\"questions\":%zu,\"fallbacks\":%zu,\"model\":", scores->questions,
                  scores->fallbacks);
    qg_buf_json(&json, scores->model);
    for (size_t way = 0; way < count_ways(scores); way++)
        qg_buf_printf(&json, ",\"%s\":{\"ndcg_at_10\":%.4f,\"recall_at_10\":%.4f,\"ms\":%.1f}",
                      WAY_NAMES[way], scores->ndcg[way], scores->recall[way], scores->milliseconds[way]);
    qg_buf_putc(&json, '}');
    qg_print_json(qg_buf_text(&json));
}

static void print_table(const qg_retrieval_scores *scores, qg_format format)
{
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    for (size_t way = 0; way < count_ways(scores); way++) {
        g_ptr_array_add(cells, g_strdup(WAY_NAMES[way]));
        g_ptr_array_add(cells, g_strdup_printf("%.4f", scores->ndcg[way]));
        g_ptr_array_add(cells, g_strdup_printf("%.4f", scores->recall[way]));
        g_ptr_array_add(cells, g_strdup_printf("%.1f", scores->milliseconds[way]));
    }
    qg_print_grid(&(qg_grid){.names = QG_KEYS("searched", "nDCG@10", "recall@10", "ms"),
                             .is_number = (bool[COLUMNS]){false, true, true, true},
                             .column_count = COLUMNS,
                             .cells = (const char **)cells->pdata,
                             .row_count = count_ways(scores)},
                  format);
    (void)fflush(stdout);
    g_autofree char *note =
        scores->model ? g_strdup_printf("Questions: %zu; %s gave no rewrites for %zu\n", scores->questions,
                                        scores->model, scores->fallbacks)
                      : g_strdup_printf("Questions: %zu; no model is configured\n", scores->questions);
    qg_print_text(stderr, note);
}

static qg_status run(const qg_cli *cli, qg_error *err)
{
    if (limit < 0)
        return qg_fail(err, QG_INVALID, "usage", "--limit must not be negative");
    qg_retrieval_trial trial = {.folder = cli->arguments[0],
                                .rewrites_path = rewrites_path,
                                .limit = (size_t)limit,
                                .request = {.caller = cli->caller, .observer = qg_cli_interruptible()},
                                .on_progress = qg_progress};
    qg_retrieval_scores scores;
    QG_TRY(qg_score_retrieval(&scores, cli->engine, &trial, err));
    if (cli->format == QG_FORMAT_JSON)
        print_json(&scores);
    else
        print_table(&scores, cli->format);
    if (scores.recall[QG_QUESTION_ALONE] == 0)
        (void)fputs("warning: no relevant document was found. Does the table hold this collection?\n",
                    stderr);
    return QG_OK;
}

static const GOptionEntry options[] = {
    {"rewrites", 0, 0, G_OPTION_ARG_FILENAME, &rewrites_path,
     "Keep the model's rewrites here, and reuse them", "FILE"},
    {"limit", 0, 0, G_OPTION_ARG_INT, &limit, "Score only the first N questions", "N"},
    {0},
};

const qg_command qg_command_eval_retrieval = {
    .name = "eval retrieval",
    .usage = "FOLDER",
    .summary = "Score search on questions with relevance judgments",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT,
    .min_arguments = 1,
    .max_arguments = 1,
    .options = options,
    .run = run,
};
