#include "eval/retrieval.h"

#include <math.h>

#include "eval/retrieval_collection.h"
#include "querygate/model.h"
#include "search/parse.h"
#include "search/rewriter.h"
#include "search/source.h"

/* A local model decodes this many replies in much less than as many times one. */
enum { LOCAL_BATCH = 4 };

typedef struct {
    qg_retrieval_scores *scores; /* sums, until the end */
    qg_engine *engine;
    const qg_retrieval_trial *trial;
    const qg_searcher *searcher;
    json_t *saved;
} scorer;

typedef struct {
    const scorer *run;
    json_t *entry;
    qg_status status;
    qg_error failure;
} writing;

static double discounted(json_int_t gain, size_t rank)
{
    return (double)gain / log2((double)rank + 2);
}

static int by_gain(const void *a, const void *b)
{
    return (int)(*(const json_int_t *)b - *(const json_int_t *)a);
}

static double ideal_gain(json_t *gains)
{
    g_autoptr(GArray) best = g_array_new(FALSE, FALSE, sizeof(json_int_t));
    const char *id;
    json_t *gain;
    json_object_foreach(gains, id, gain)
        g_array_append_vals(best, &(json_int_t){json_integer_value(gain)}, 1);
    g_array_sort(best, by_gain);
    double sum = 0;
    for (size_t rank = 0; rank < MIN(best->len, QG_RANKS_SCORED); rank++)
        sum += discounted(g_array_index(best, json_int_t, rank), rank);
    return sum;
}

static qg_status score_way(scorer *run, qg_retrieval_way way, qg_queries queries, json_t *gains,
                           qg_error *err)
{
    g_auto(qg_job) job = {0};
    g_auto(qg_retrieval) found = {0};
    QG_TRY(qg_searcher_start(&job, run->searcher, run->engine, &run->trial->request, err));
    gint64 started = g_get_monotonic_time();
    QG_TRY(qg_retrieve(&found, run->searcher, &job, queries, QG_RANKS_SCORED, err));
    run->scores->milliseconds[way] += (double)(g_get_monotonic_time() - started) / 1000;

    double ideal = ideal_gain(gains);
    for (guint rank = 0; rank < found.hits->len; rank++) {
        const qg_hit *hit = found.hits->pdata[rank];
        json_int_t gain = json_integer_value(json_object_get(gains, hit->id));
        run->scores->ndcg[way] += discounted(gain, rank) / ideal;
        run->scores->recall[way] += (gain > 0) / (double)json_object_size(gains);
    }
    return QG_OK;
}

/* Finds a wrong table or caller before any of the model's time is spent. */
static qg_status try_search(const scorer *run, qg_error *err)
{
    g_auto(qg_job) job = {0};
    g_auto(qg_retrieval) found = {0};
    QG_TRY(qg_searcher_start(&job, run->searcher, run->engine, &run->trial->request, err));
    QG_TRY(qg_retrieve(&found, run->searcher, &job, (qg_queries){.question = "querygate"}, 1, err));
    if (!job.answer->no_access)
        return QG_OK;
    qg_fail(err, QG_INVALID, "no_access", "this caller may read none of the documents");
    return qg_hint(err, "Give --tenant, --user or --groups, as the table's rule needs.");
}

/* A fallback is kept as an empty list. A model that is down ends the run: its score would mean nothing. */
static qg_status add_queries(json_t *entry, const scorer *run, const char *question, qg_error *err)
{
    g_auto(qg_rewriting) rewriting = {0};
    QG_TRY(qg_rewrite_question(&rewriting, run->engine, &run->trial->request, question, err));
    if (rewriting.reason.status > QG_REFUSED) {
        *err = rewriting.reason;
        return err->status;
    }
    json_t *queries = json_array();
    for (char **query = rewriting.queries; *query && !qg_is_fallback(&rewriting); query++)
        json_array_append_new(queries, json_string(*query));
    json_object_set_new(entry, "queries", queries);
    return QG_OK;
}

/* Asks the model only for what has not been saved. Runs on several threads, each with an entry of its own. */
static void *complete_entry(void *data)
{
    writing *task = data;
    const scorer *run = task->run;
    const char *question = json_string_value(json_object_get(task->entry, "question"));
    if (!json_object_get(task->entry, "queries"))
        task->status = add_queries(task->entry, run, question, &task->failure);
    if (task->status == QG_OK && run->searcher->writes_passage) {
        g_autofree char *passage = NULL;
        task->status =
            qg_write_passage(&passage, run->engine, &run->trial->request, question, &task->failure);
        json_object_set_new(task->entry, "passage", json_string(passage));
    }
    return NULL;
}

static qg_status complete_together(const scorer *run, json_t *const *entries, size_t count, qg_error *err)
{
    writing tasks[LOCAL_BATCH];
    GThread *threads[LOCAL_BATCH];
    for (size_t i = 0; i < count; i++) {
        tasks[i] = (writing){.run = run, .entry = entries[i]};
        threads[i] = g_thread_new("rewriting", complete_entry, &tasks[i]);
    }
    for (size_t i = 0; i < count; i++)
        g_thread_join(threads[i]);
    for (size_t i = 0; i < count; i++) {
        if (tasks[i].status != QG_OK) {
            *err = tasks[i].failure;
            return tasks[i].status;
        }
        if (run->trial->rewrites_path)
            QG_TRY(qg_rewrites_append(run->trial->rewrites_path, entries[i], err));
    }
    return QG_OK;
}

/* Leaves in `saved` a whole entry by this model for every question. */
static qg_status write_missing(scorer *run, const json_t *collection, size_t batch, qg_error *err)
{
    g_autoptr(GPtrArray) missing = g_ptr_array_new();
    for (size_t i = 0; i < run->scores->questions; i++) {
        const char *question = json_string_value(json_object_get(json_array_get(collection, i), "question"));
        json_t *entry = json_object_get(run->saved, question);
        if (g_strcmp0(json_string_value(json_object_get(entry, "model")), run->scores->model) != 0) {
            entry = json_pack("{s:s, s:s}", "question", question, "model", run->scores->model);
            json_object_set_new(run->saved, question, entry);
        }
        bool is_whole = json_object_get(entry, run->searcher->writes_passage ? "passage" : "queries");
        if (!is_whole && !g_ptr_array_find(missing, entry, NULL))
            g_ptr_array_add(missing, entry);
    }
    qg_status status = QG_OK;
    for (size_t i = 0; i < missing->len && status == QG_OK; i += batch) {
        run->trial->on_progress("Rewriting", i, missing->len);
        status = complete_together(run, (json_t **)missing->pdata + i, MIN(batch, missing->len - i), err);
    }
    run->trial->on_progress("Rewriting", 1, 1);
    return status;
}

static qg_status score_question(scorer *run, const json_t *judged, qg_error *err)
{
    const char *question = json_string_value(json_object_get(judged, "question"));
    json_t *gains = json_object_get(judged, "gains");
    QG_TRY(score_way(run, QG_QUESTION_ALONE, (qg_queries){.question = question}, gains, err));
    if (!run->scores->model)
        return QG_OK;

    const json_t *entry = json_object_get(run->saved, question);
    char *rewrites[QG_MOST_QUERIES + 1] = {0};
    for (size_t i = 0; i < QG_MOST_QUERIES; i++)
        rewrites[i] = (char *)json_string_value(json_array_get(json_object_get(entry, "queries"), i));
    qg_queries queries = {.rewrites = rewrites};
    if (!rewrites[0]) {
        run->scores->fallbacks++;
        rewrites[0] = (char *)question;
    } else if (run->searcher->writes_passage) {
        queries.passage = json_string_value(json_object_get(entry, "passage"));
    }
    QG_TRY(score_way(run, QG_REWRITES_ALONE, queries, gains, err));
    queries.question = question;
    return score_way(run, QG_FUSED, queries, gains, err);
}

qg_status qg_score_retrieval(qg_retrieval_scores *out, qg_engine *engine, const qg_retrieval_trial *trial,
                             qg_error *err)
{
    *out = (qg_retrieval_scores){0};
    json_auto_t *collection = NULL;
    json_auto_t *saved = NULL;
    QG_TRY(qg_collection_read(&collection, trial->folder, err));
    QG_TRY(qg_rewrites_read(&saved, trial->rewrites_path, err));
    scorer run = {.scores = out, .engine = engine, .trial = trial, .saved = saved};
    QG_TRY(qg_searcher_get(&run.searcher, engine, err));
    out->questions =
        trial->limit ? MIN(trial->limit, json_array_size(collection)) : json_array_size(collection);
    QG_TRY(try_search(&run, err));
    if (qg_config_section(qg_engine_config(engine), "model")) {
        qg_model *model;
        QG_TRY(qg_engine_model(&model, engine, err));
        out->model = qg_model_name(model);
        QG_TRY(write_missing(&run, collection, qg_model_is_local(model) ? LOCAL_BATCH : 1, err));
    }

    qg_status status = QG_OK;
    for (size_t i = 0; i < out->questions && status == QG_OK; i++) {
        trial->on_progress("Searching", i, out->questions);
        status = score_question(&run, json_array_get(collection, i), err);
    }
    trial->on_progress("Searching", out->questions, out->questions);
    for (int way = 0; way < QG_RETRIEVAL_WAYS; way++) {
        out->ndcg[way] /= (double)out->questions;
        out->recall[way] /= (double)out->questions;
        out->milliseconds[way] /= (double)out->questions;
    }
    return status;
}
