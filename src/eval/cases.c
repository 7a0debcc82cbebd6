#include "eval/cases.h"

#include <jansson.h>

#include "base/question.h"

void qg_eval_case_clear(qg_eval_case *item)
{
    g_free(item->id);
    g_free(item->question);
    g_strfreev(item->gold);
}

static qg_status refuse(qg_error *err, const char *message)
{
    return qg_fail(err, QG_INVALID, "invalid_case", "%s", message);
}

static qg_status read_gold(char ***out, const json_t *sql, qg_error *err)
{
    if (!sql)
        return refuse(err, "\"sql\" is missing; give null if the data cannot answer the question");
    bool is_list = json_array_size(sql) > 0;
    size_t count = is_list ? json_array_size(sql) : !json_is_null(sql);
    *out = g_new0(char *, count + 1);
    for (size_t i = 0; i < count; i++) {
        (*out)[i] = g_strdup(json_string_value(is_list ? json_array_get(sql, i) : sql));
        if (!(*out)[i])
            return refuse(err, "\"sql\" must be a query, a list of queries, or null");
    }
    return QG_OK;
}

qg_status qg_eval_case_parse(qg_eval_case *out, const char *line, size_t length, size_t number, qg_error *err)
{
    json_error_t fault;
    json_auto_t *object = json_loadb(line, length, JSON_REJECT_DUPLICATES, &fault);
    if (!object)
        return qg_fail(err, QG_INVALID, "invalid_case", "not JSON: %s", fault.text);

    const char *question;
    const char *instructions = NULL;
    json_t *id = NULL;
    int is_ordered = false;
    if (json_unpack_ex(object, &fault, 0, "{s:s}", "question", &question) != 0)
        return refuse(err, "each line must be an object with a \"question\" string");
    if (json_unpack_ex(object, &fault, 0, "{s?s,s?o,s?b}", "instructions", &instructions, "id", &id,
                       "ordered", &is_ordered) != 0)
        return refuse(err, "\"instructions\" must be a string, and \"ordered\" true or false");

    out->is_ordered = is_ordered;
    out->id = g_strdup(json_string_value(id));
    if (!out->id)
        out->id = g_strdup_printf("%lld", json_is_integer(id) ? json_integer_value(id) : (long long)number);
    g_autofree char *asked = g_strjoin("\n", question, instructions, NULL);
    QG_TRY(qg_question_clean(&out->question, asked, err));
    return read_gold(&out->gold, json_object_get(object, "sql"), err);
}
