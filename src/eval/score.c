#include "eval/score.h"

#include <math.h>

#include "base/config.h"
#include "eval/compare.h"

const char *const qg_outcome_names[QG_OUTCOME_COUNT] = {"right",   "wrong",  "declined",
                                                        "blocked", "failed", "unscored"};

static qg_cells cells_of(GPtrArray *memory, const qg_result *result)
{
    const char **values = g_new(const char *, result->row_count * result->column_count);
    bool *is_number = g_new(bool, result->column_count);
    g_ptr_array_add(memory, values);
    g_ptr_array_add(memory, is_number);
    for (size_t column = 0; column < result->column_count; column++) {
        is_number[column] =
            result->columns[column].kind == QG_VALUE_NUMBER && !result->columns[column].array_delimiter;
        for (size_t row = 0; row < result->row_count; row++)
            values[row * result->column_count + column] = qg_result_value(result, row, column);
    }
    return (qg_cells){values, is_number, result->column_count, result->row_count};
}

static bool matches_any(const GPtrArray *golds, const qg_answer *answer, bool is_ordered)
{
    g_autoptr(GPtrArray) memory = g_ptr_array_new_with_free_func(g_free);
    qg_cells given = cells_of(memory, answer->result);
    for (size_t i = 0; i < golds->len && !qg_answer_truncated(answer); i++) {
        const qg_answer *gold = golds->pdata[i];
        qg_cells wanted = cells_of(memory, gold->result);
        if (qg_same_result(&wanted, &given, is_ordered))
            return true;
    }
    return false;
}

/* QG_REFUSED if the query's rows cannot serve as the truth. */
static qg_status run_gold(GPtrArray *golds, qg_engine *engine, qg_request request, const char *sql,
                          qg_error *err)
{
    qg_answer *gold;
    request.text = sql;
    QG_TRY(qg_run(&gold, engine, &request, err));
    g_ptr_array_add(golds, gold);

    const qg_error *refusal = qg_answer_refusal(gold);
    if (refusal)
        return qg_fail(err, QG_REFUSED, refusal->code, "the gold query is refused: %s", refusal->message);
    if (qg_answer_truncated(gold))
        return qg_fail(err, QG_REFUSED, "truncated", "the gold query returns more than policy.max_rows rows");
    /* Every query would agree with it, on no rows. */
    if (gold->no_access)
        return qg_fail(err, QG_REFUSED, "no_access",
                       "the gold query needs a --tenant, --user or --groups that was not given");
    return QG_OK;
}

static bool concerns_one_question(const qg_error *failure)
{
    return g_strv_contains((const char *const[]){"model_timeout", "token_budget", "reply_too_large",
                                                 "prompt_cut", "prompt_too_long", NULL},
                           failure->code);
}

qg_status qg_score_case(qg_score *out, qg_engine *engine, const qg_request *asker, const qg_eval_case *item,
                        qg_error *err)
{
    g_autoptr(GPtrArray) golds = g_ptr_array_new_with_free_func((GDestroyNotify)qg_answer_free);
    for (char **sql = item->gold; *sql; sql++) {
        qg_status status = run_gold(golds, engine, *asker, *sql, err);
        if (status != QG_OK) {
            *out = (qg_score){.outcome = QG_OUTCOME_UNSCORED, .reason = *err, .confidence = -1};
            return status == QG_REFUSED ? QG_OK : status;
        }
    }

    g_autoptr(qg_answer) answer = NULL;
    qg_request request = *asker;
    request.text = item->question;
    int64_t started = g_get_monotonic_time();
    qg_status status = qg_ask(&answer, engine, &request, err);
    *out =
        (qg_score){.seconds = (double)(g_get_monotonic_time() - started) / G_USEC_PER_SEC, .confidence = -1};
    if (status != QG_OK) {
        out->outcome = QG_OUTCOME_FAILED;
        out->reason = *err;
        return concerns_one_question(err) ? QG_OK : status;
    }

    out->sql = g_strdup(answer->sql);
    if (answer->has_confidence)
        out->confidence = answer->confidence;
    if (qg_answer_refusal(answer)) {
        out->reason = *qg_answer_refusal(answer);
        out->outcome = g_strv_contains(QG_KEYS("declined", "unsure"), out->reason.code) ? QG_OUTCOME_DECLINED
                                                                                        : QG_OUTCOME_BLOCKED;
    } else {
        out->outcome = matches_any(golds, answer, item->is_ordered) ? QG_OUTCOME_RIGHT : QG_OUTCOME_WRONG;
        out->is_corrected = answer->attempts > 1;
    }
    return QG_OK;
}

void qg_tally_add(qg_tally *tally, const qg_score *score)
{
    if (!tally->seconds)
        tally->seconds = g_array_new(FALSE, FALSE, sizeof(double));
    tally->questions++;
    tally->outcomes[score->outcome]++;
    tally->corrected += score->is_corrected;
    if (score->outcome != QG_OUTCOME_UNSCORED)
        g_array_append_vals(tally->seconds, &score->seconds, 1);
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double qg_tally_seconds(qg_tally *tally, double share)
{
    if (!tally->seconds || tally->seconds->len == 0)
        return 0;
    g_array_sort(tally->seconds, ascending);
    return g_array_index(tally->seconds, double, (size_t)fmax(ceil(share * tally->seconds->len) - 1, 0));
}

void qg_tally_clear(qg_tally *tally)
{
    g_clear_pointer(&tally->seconds, g_array_unref);
}
