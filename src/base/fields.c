#include "base/fields.h"

#include "base/buf.h"
#include "base/trim.h"

enum { MAX_QUOTED_NAME_BYTES = 100 };

qg_status qg_fields_fail(qg_fields *fields, const char *name, qg_error *err, const char *code,
                         const char *complaint)
{
    g_free(fields->culprit);
    fields->culprit = g_utf8_make_valid(name, strnlen(name, MAX_QUOTED_NAME_BYTES));
    return qg_fail(err, QG_INVALID, code, "the field \"%s\" %s", fields->culprit, complaint);
}

static qg_status fail_repeated(qg_fields *fields, const char *name, qg_error *err)
{
    return qg_fields_fail(fields, name, err, "repeated_field", "is given more than once");
}

/* jansson stops just after a repeated key, but quotes it only if it is short. */
static json_t *key_ending_at(const char *text, size_t end)
{
    size_t start = end - 2;
    while (start > 0 && (text[start] != '"' || text[start - 1] == '\\'))
        start--;
    return json_loadb(text + start, end - start, JSON_DECODE_ANY, NULL);
}

qg_status qg_fields_parse(qg_fields *fields, const char *text, size_t length, qg_error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (length >= 3 && memcmp(text, byte_order_mark, 3) == 0)
        text += 3, length -= 3;

    json_error_t error;
    qg_fields_clear(fields);
    fields->json = json_loadb(text, length, JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, &error);
    if (fields->json)
        return QG_OK;
    if (json_error_code(&error) != json_error_duplicate_key)
        return qg_fail(err, QG_INVALID, "not_json", "the request is not JSON: %s (line %d, column %d)",
                       error.text, error.line, error.column);
    json_auto_t *key = key_ending_at(text, error.position);
    return fail_repeated(fields, key ? json_string_value(key) : "", err);
}

qg_status qg_fields_parse_query(qg_fields *fields, const char *query, qg_error *err)
{
    qg_fields_clear(fields);
    if (!query)
        return QG_OK;
    fields->json = json_object();
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (!**pair)
            continue;
        const char *equals = strchrnul(g_strdelimit(*pair, "+", ' '), '=');
        g_autofree char *name = g_uri_unescape_segment(*pair, equals, NULL);
        g_autofree char *value = g_uri_unescape_string(*equals ? equals + 1 : "", NULL);
        if (name && json_object_get(fields->json, name))
            return fail_repeated(fields, name, err);
        if (json_object_set_new(fields->json, name, json_string(value)) != 0)
            return qg_fields_fail(fields, name ? name : *pair, err, "malformed_field",
                                  "is not percent-encoded UTF-8");
    }
    return QG_OK;
}

static void trim(json_t *string)
{
    size_t length = json_string_length(string);
    const char *start = qg_trim(&length, json_string_value(string));
    if (length < json_string_length(string))
        json_string_setn_nocheck(string, start, length);
}

static qg_status check_value(qg_fields *fields, const qg_field *field, qg_error *err)
{
    json_t *value = json_object_get(fields->json, field->name);
    if (!value)
        return field->is_required ? qg_fields_fail(fields, field->name, err, "missing_field", "is required")
                                  : QG_OK;
    if (!json_is_string(value))
        return qg_fields_fail(fields, field->name, err, "wrong_type", "must be a string");
    if (strlen(json_string_value(value)) != json_string_length(value))
        return qg_fields_fail(fields, field->name, err, "malformed_field", "holds a NUL character");

    trim(value);
    if (json_string_length(value) == 0)
        return qg_fields_fail(fields, field->name, err, "empty_field", "is empty");
    if (field->max_characters && (size_t)g_utf8_strlen(json_string_value(value), -1) > field->max_characters) {
        g_autofree char *complaint =
            g_strdup_printf("is longer than the limit of %zu characters", field->max_characters);
        return qg_fields_fail(fields, field->name, err, "field_too_long", complaint);
    }
    return QG_OK;
}

static qg_status check_name(qg_fields *fields, const char *name, const qg_field *allowed, qg_error *err)
{
    for (const qg_field *field = allowed; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return QG_OK;

    g_auto(qg_buf) names = QG_BUF(sizeof err->hint);
    for (const qg_field *field = allowed; field->name; field++)
        qg_buf_printf(&names, "%s%s", field == allowed ? "" : ", ", field->name);
    qg_fields_fail(fields, name, err, "unknown_field", "is unknown");
    return allowed->name ? qg_hint(err, "The fields here are: %s.", qg_buf_text(&names)) : QG_INVALID;
}

qg_status qg_fields_check(qg_fields *fields, const qg_field *allowed, qg_error *err)
{
    if (fields->json && !json_is_object(fields->json))
        return qg_fail(err, QG_INVALID, "wrong_type", "the request must be a JSON object");
    for (void *at = json_object_iter(fields->json); at; at = json_object_iter_next(fields->json, at))
        QG_TRY(check_name(fields, json_object_iter_key(at), allowed, err));
    for (const qg_field *field = allowed; field->name; field++)
        QG_TRY(check_value(fields, field, err));
    return QG_OK;
}

const char *qg_fields_get(const qg_fields *fields, const char *name)
{
    return json_string_value(json_object_get(fields->json, name));
}

void qg_fields_clear(qg_fields *fields)
{
    json_decref(fields->json);
    g_free(fields->culprit);
    *fields = (qg_fields){0};
}
