/* The rewrite pipeline. */
#include "base/question.h"
#include "engine/answer.h"
#include "search/json.h"

qg_status qg_rewrite(qg_answer **out, qg_engine *engine, const qg_request *request, qg_error *err)
{
    *out = NULL;
    g_autofree char *question = NULL;
    g_auto(qg_rewriting) rewriting = {0};
    QG_TRY(qg_question_clean(&question, request->text, err));
    QG_TRY(qg_rewrite_question(&rewriting, engine, request, question, err));

    qg_buf json = QG_BUF(QG_LONGEST_SEARCH_JSON);
    qg_buf_putc(&json, '{');
    qg_write_rewriting(&json, &rewriting);
    if (qg_is_fallback(&rewriting)) {
        qg_buf_putc(&json, ',');
        qg_write_warnings(&json, (const qg_error *[]){&rewriting.reason, NULL});
    }
    qg_buf_putc(&json, '}');
    *out = qg_answer_new();
    (*out)->model_failure = rewriting.reason;
    (*out)->json = qg_buf_steal(&json);
    return QG_OK;
}
