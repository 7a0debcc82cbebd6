#include "engine/answer.h"

qg_answer *qg_answer_new(void)
{
    return g_new0(qg_answer, 1);
}

void qg_answer_free(qg_answer *answer)
{
    if (!answer)
        return;
    g_free(answer->sql);
    g_free(answer->scoped_sql);
    qg_result_free(answer->result);
    g_free(answer->columns_json);
    g_free(answer->rows_json);
    g_free(answer->json);
    g_free(answer);
}

void qg_error_write_members(qg_buf *out, const qg_error *error)
{
    qg_buf_puts(out, "\"code\":");
    qg_buf_json(out, error->code);
    qg_buf_puts(out, ",\"message\":");
    qg_buf_json(out, error->message);
    if (*error->hint) {
        qg_buf_puts(out, ",\"hint\":");
        qg_buf_json(out, error->hint);
    }
    if (error->position >= 0) {
        qg_buf_puts(out, ",\"position\":");
        qg_buf_int(out, error->position);
    }
}

void qg_check_write(qg_buf *out, const qg_scoped *scoped, const qg_error *refusal, bool with_scoped_sql)
{
    if (!scoped) {
        qg_buf_puts(out, "{\"ok\":false,");
        qg_error_write_members(out, refusal);
        qg_buf_putc(out, '}');
        return;
    }
    qg_buf_puts(out, "{\"ok\":true");
    if (with_scoped_sql) {
        qg_buf_puts(out, ",\"sql\":");
        qg_buf_json(out, qg_scoped_sql(scoped));
    }
    qg_buf_puts(out, qg_scoped_no_access(scoped) ? ",\"no_access\":true}" : "}");
}

static void write_table(qg_buf *out, const qg_answer *answer)
{
    qg_buf_puts(out, ",\"columns\":");
    qg_buf_puts(out, answer->columns_json);
    qg_buf_puts(out, ",\"rows\":");
    qg_buf_puts(out, answer->rows_json);
    qg_buf_puts(out, answer->result->truncated ? ",\"truncated\":true" : ",\"truncated\":false");
    if (answer->no_access)
        qg_buf_puts(out, ",\"no_access\":true");
}

void qg_answer_write(qg_buf *out, const qg_answer *answer, bool with_scoped_sql)
{
    if (answer->json) {
        qg_buf_puts(out, answer->json);
        return;
    }
    qg_buf_puts(out, "{\"id\":");
    qg_buf_json(out, answer->id);
    if (qg_answer_refusal(answer)) {
        qg_buf_puts(out, ",\"status\":\"blocked\",");
        qg_error_write_members(out, &answer->refusal);
    } else {
        qg_buf_puts(out, ",\"status\":\"answered\"");
    }
    if (answer->sql) {
        qg_buf_puts(out, ",\"sql\":");
        qg_buf_json(out, answer->sql);
    }
    if (answer->scoped_sql && with_scoped_sql) {
        qg_buf_puts(out, ",\"scoped_sql\":");
        qg_buf_json(out, answer->scoped_sql);
    }
    qg_buf_puts(out, ",\"attempts\":");
    qg_buf_int(out, answer->attempts);
    if (answer->result)
        write_table(out, answer);
    qg_buf_putc(out, '}');
}

char *qg_answer_json(const qg_answer *answer, bool with_scoped_sql)
{
    qg_buf json = QG_BUF(G_MAXSIZE / 2);
    qg_answer_write(&json, answer, with_scoped_sql);
    return qg_buf_steal(&json);
}

void qg_free(char *text)
{
    g_free(text);
}

const qg_error *qg_answer_refusal(const qg_answer *answer)
{
    return answer->refusal.status == QG_OK ? NULL : &answer->refusal;
}

const char *qg_answer_id(const qg_answer *answer)
{
    return answer->id;
}

bool qg_answer_truncated(const qg_answer *answer)
{
    return answer->result && answer->result->truncated;
}

size_t qg_answer_column_count(const qg_answer *answer)
{
    return answer->result ? answer->result->column_count : 0;
}

size_t qg_answer_row_count(const qg_answer *answer)
{
    return answer->result ? answer->result->row_count : 0;
}

const char *qg_answer_column_name(const qg_answer *answer, size_t column)
{
    return column < qg_answer_column_count(answer) ? answer->result->columns[column].name : NULL;
}

const char *qg_answer_value(const qg_answer *answer, size_t row, size_t column)
{
    bool exists = row < qg_answer_row_count(answer) && column < qg_answer_column_count(answer);
    return exists ? qg_result_value(answer->result, row, column) : NULL;
}
