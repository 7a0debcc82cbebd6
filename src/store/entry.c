#include "store/entry.h"

#include <stdlib.h>

#include "base/escape.h"
#include "store/id.h"
#include "store/rows.h"

const qg_field qg_fields[QG_FIELD_COUNT] = {
    [QG_FIELD_ID] = {"id", "id", .is_summary = true},
    [QG_FIELD_TIME] = {"time", "created_at", .is_summary = true},
    [QG_FIELD_KIND] = {"kind", "kind", .is_summary = true},
    [QG_FIELD_STATUS] = {"status", "status", .is_summary = true},
    [QG_FIELD_CODE] = {"code", "code", .is_summary = true},
    [QG_FIELD_MESSAGE] = {"message", "message", .holds_data = true},
    [QG_FIELD_REQUEST_ID] = {"request_id", "request_id", .type = QG_STORED_TEXT},
    [QG_FIELD_TENANT] = {"tenant_id", "tenant_id", .is_summary = true},
    [QG_FIELD_USER] = {"user", "user_id", .is_summary = true},
    [QG_FIELD_GROUPS] = {"groups", "group_names", .type = QG_STORED_JSON},
    [QG_FIELD_TIME_ZONE] = {"time_zone", "time_zone", .type = QG_STORED_TEXT},
    [QG_FIELD_QUESTION] = {"question", "question", .is_summary = true},
    [QG_FIELD_FOLLOWS] = {"follows", "follows", .type = QG_STORED_TEXT},
    [QG_FIELD_MODEL] = {"model", "model", .type = QG_STORED_TEXT},
    [QG_FIELD_ATTEMPTS] = {"attempts", "attempts", .type = QG_STORED_JSON, .holds_data = true},
    [QG_FIELD_SQL] = {"sql", "written_sql", .is_summary = true},
    [QG_FIELD_SCOPED_SQL] = {"scoped_sql", "scoped_sql", .type = QG_STORED_TEXT},
    [QG_FIELD_POLICY_DIGEST] = {"policy_digest", "policy_digest", .type = QG_STORED_TEXT},
    [QG_FIELD_DETAILS] = {"details", "details", .type = QG_STORED_JSON},
    [QG_FIELD_MODEL_US] = {"model_us", "model_us", .type = QG_STORED_INTEGER},
    [QG_FIELD_DATABASE_US] = {"database_us", "database_us", .type = QG_STORED_INTEGER},
    [QG_FIELD_TOTAL_US] = {"total_us", "total_us", .type = QG_STORED_INTEGER},
    [QG_FIELD_ROW_COUNT] = {"row_count", "row_count", .type = QG_STORED_INTEGER, .is_summary = true},
    [QG_FIELD_TRUNCATED] = {"truncated", "truncated", .type = QG_STORED_FLAG},
    [QG_FIELD_NO_ACCESS] = {"no_access", "no_access", .type = QG_STORED_FLAG},
    [QG_FIELD_ROWS_DIGEST] = {"rows_digest", "rows_digest", .holds_data = true},
    [QG_FIELD_COLUMNS] = {"columns", "result_columns", .type = QG_STORED_JSON, .holds_data = true},
    [QG_FIELD_ROWS] = {"rows", "result_rows", .type = QG_STORED_JSON, .holds_data = true},
    [QG_FIELD_RESULT] = {"result", "result", .type = QG_STORED_JSON, .holds_data = true},
};

static const char *take_text(qg_arena *arena, qg_buf *buf)
{
    const char *text = qg_arena_strndup(arena, qg_buf_text(buf), buf->length);
    qg_buf_free(buf);
    return text;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

const char *qg_entry_groups(qg_arena *arena, const qg_caller *caller)
{
    const char **names = QG_NEW(arena, const char *, caller->group_count + 1);
    for (size_t i = 0; i < caller->group_count; i++)
        names[i] = caller->groups[i] ? caller->groups[i] : "";
    qsort((void *)names, caller->group_count, sizeof *names, compare_names);
    qg_buf json = QG_BUF(G_MAXSSIZE);
    qg_buf_putc(&json, '[');
    for (size_t i = 0; i < caller->group_count; i++) {
        if (i > 0 && strcmp(names[i], names[i - 1]) == 0)
            continue;
        qg_buf_puts(&json, i > 0 ? "," : "");
        qg_buf_json(&json, names[i]);
    }
    qg_buf_putc(&json, ']');
    return take_text(arena, &json);
}

static const char *encode_attempts(qg_arena *arena, const qg_record *record)
{
    if (record->attempt_count == 0)
        return "[]";
    qg_buf json = QG_BUF(G_MAXSSIZE);
    for (size_t i = 0; i < record->attempt_count; i++) {
        qg_buf_puts(&json, i > 0 ? ",{\"text\":" : "[{\"text\":");
        qg_buf_json(&json, record->attempts[i].text);
        qg_buf_puts(&json, ",\"code\":");
        qg_buf_json(&json, record->attempts[i].code);
        qg_buf_puts(&json, ",\"message\":");
        qg_buf_json(&json, record->attempts[i].message);
        qg_buf_putc(&json, '}');
    }
    qg_buf_putc(&json, ']');
    return take_text(arena, &json);
}

static const char *encode_number(qg_arena *arena, long long number)
{
    qg_buf text = QG_BUF(G_MAXSSIZE);
    qg_buf_int(&text, number);
    return take_text(arena, &text);
}

static void encode_result(const char **entry, qg_arena *arena, const qg_record *record, bool keeps_rows)
{
    entry[QG_FIELD_ROW_COUNT] = encode_number(arena, (long long)record->row_count);
    entry[QG_FIELD_TRUNCATED] = record->truncated ? "1" : "0";
    entry[QG_FIELD_NO_ACCESS] = record->no_access ? "1" : "0";
    entry[QG_FIELD_COLUMNS] = record->columns_json;
    entry[QG_FIELD_ROWS] = keeps_rows ? record->rows_json : NULL;
    entry[QG_FIELD_RESULT] = keeps_rows ? record->result_json : NULL;
    g_autofree char *digest = NULL;
    if (!keeps_rows && record->rows_json)
        digest = qg_rows_digest(record->rows_json);
    else if (!keeps_rows && record->result_json)
        digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, record->result_json, -1);
    entry[QG_FIELD_ROWS_DIGEST] = qg_arena_strdup(arena, digest);
}

/* GLib goes a byte at a time, which tells on megabytes of rows. */
static bool is_utf8(const char *text)
{
    return g_utf8_validate(text + qg_plain_prefix(text, strlen(text)), -1, NULL);
}

void qg_entry_encode(const char *entry[QG_FIELD_COUNT], qg_arena *arena, const qg_record *record,
                     bool keeps_rows)
{
    char *time = qg_arena_alloc(arena, QG_TIME_SIZE);
    qg_time_format(time, qg_id_time(record->id));
    entry[QG_FIELD_ID] = record->id;
    entry[QG_FIELD_TIME] = time;
    entry[QG_FIELD_KIND] = record->kind;
    entry[QG_FIELD_STATUS] = record->status;
    entry[QG_FIELD_CODE] = record->code;
    entry[QG_FIELD_MESSAGE] = record->message;
    entry[QG_FIELD_REQUEST_ID] = record->request_id;
    entry[QG_FIELD_TENANT] = record->caller.tenant ? record->caller.tenant : "";
    entry[QG_FIELD_USER] = record->caller.user ? record->caller.user : "";
    entry[QG_FIELD_GROUPS] = qg_entry_groups(arena, &record->caller);
    entry[QG_FIELD_TIME_ZONE] = record->caller.time_zone;
    entry[QG_FIELD_QUESTION] = record->question;
    entry[QG_FIELD_FOLLOWS] = record->follows;
    entry[QG_FIELD_MODEL] = record->model;
    entry[QG_FIELD_ATTEMPTS] = encode_attempts(arena, record);
    entry[QG_FIELD_SQL] = record->sql;
    entry[QG_FIELD_SCOPED_SQL] = record->scoped_sql;
    entry[QG_FIELD_POLICY_DIGEST] = record->policy_digest;
    entry[QG_FIELD_DETAILS] = record->details_json;
    entry[QG_FIELD_MODEL_US] = encode_number(arena, record->model_us);
    entry[QG_FIELD_DATABASE_US] = encode_number(arena, record->database_us);
    entry[QG_FIELD_TOTAL_US] = encode_number(arena, record->total_us);
    encode_result(entry, arena, record, keeps_rows);

    /* A refused request may be any bytes, and PostgreSQL would fail the whole commit for them. */
    for (int i = 0; i < QG_FIELD_COUNT; i++) {
        if (entry[i] && !is_utf8(entry[i])) {
            g_autofree char *valid = g_utf8_make_valid(entry[i], -1);
            entry[i] = qg_arena_strdup(arena, valid);
        }
    }
}

static void write_value(qg_buf *out, qg_field_id id, const char *value)
{
    bool is_missing_name = value && !*value && (id == QG_FIELD_TENANT || id == QG_FIELD_USER);
    if (!value || is_missing_name)
        qg_buf_puts(out, "null");
    else if (qg_fields[id].type == QG_STORED_TEXT)
        qg_buf_json(out, value);
    else if (qg_fields[id].type == QG_STORED_FLAG)
        qg_buf_puts(out, *value == '0' ? "false" : "true");
    else
        qg_buf_puts(out, value);
}

void qg_entry_json(qg_buf *out, const char *const *entry, qg_entry_view view)
{
    for (qg_field_id id = 0; id < QG_FIELD_COUNT; id++) {
        const qg_field *field = &qg_fields[id];
        if ((view.is_summary && !field->is_summary) || (view.hides_data && field->holds_data) ||
            (view.hides_scoped_sql && id == QG_FIELD_SCOPED_SQL))
            continue;
        qg_buf_puts(out, id == QG_FIELD_ID ? "{\"" : ",\"");
        qg_buf_puts(out, field->name);
        qg_buf_puts(out, "\":");
        write_value(out, id, entry[id]);
    }
    qg_buf_puts(out, view.hides_data ? ",\"rows_withheld\":true}" : "}");
}
