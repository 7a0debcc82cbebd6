#include "base/form.h"

#include "base/buf.h"
#include "base/trim.h"

enum { MAX_QUOTED_NAME_BYTES = 100, MAX_VALUES = 1000 };

qg_status qg_form_fail(qg_form *form, const char *name, qg_error *err, const char *code,
                       const char *complaint)
{
    g_free(form->culprit);
    form->culprit = g_utf8_make_valid(name, strnlen(name, MAX_QUOTED_NAME_BYTES));
    return qg_fail(err, QG_INVALID, code, "the field \"%s\" %s", form->culprit, complaint);
}

static qg_status fail_repeated(qg_form *form, const char *name, qg_error *err)
{
    return qg_form_fail(form, name, err, "repeated_field", "is given more than once");
}

/* jansson stops just after a repeated key, but quotes it only if it is short. */
static json_t *key_ending_at(const char *text, size_t end)
{
    size_t start = end - 2;
    while (start > 0 && (text[start] != '"' || text[start - 1] == '\\'))
        start--;
    return json_loadb(text + start, end - start, JSON_DECODE_ANY, NULL);
}

/* Parsed, the three bytes of "{}," take hundreds, so a small body could hold a great deal of memory. */
static bool has_too_many_values(const char *text, size_t length)
{
    size_t ends = 0;
    bool is_in_string = false;
    for (size_t i = 0; i < length && ends <= MAX_VALUES; i++) {
        if (text[i] == '"')
            is_in_string = !is_in_string;
        else if (is_in_string)
            i += text[i] == '\\';
        else
            ends += text[i] == ',' || text[i] == ']' || text[i] == '}';
    }
    return ends > MAX_VALUES;
}

qg_status qg_form_parse(qg_form *form, const char *text, size_t length, qg_error *err)
{
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    if (length >= 3 && memcmp(text, byte_order_mark, 3) == 0)
        text += 3, length -= 3;

    size_t flags = JSON_DECODE_ANY | JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL;
    json_error_t error;
    qg_form_clear(form);
    if (has_too_many_values(text, length))
        return qg_fail(err, QG_INVALID, "too_many_values",
                       "the request holds more than the limit of 1,000 values");
    form->json = json_loadb(text, length, flags, &error);
    if (!form->json && json_error_code(&error) == json_error_numeric_overflow)
        form->json = json_loadb(text, length, flags | JSON_DECODE_INT_AS_REAL, &error);
    if (form->json)
        return QG_OK;
    if (json_error_code(&error) == json_error_numeric_overflow)
        return qg_fail(err, QG_INVALID, "wrong_type", "the request holds a number that is out of range: %s",
                       error.text);
    if (json_error_code(&error) != json_error_duplicate_key)
        return qg_fail(err, QG_INVALID, "not_json", "the request is not JSON: %s (line %d, column %d)",
                       error.text, error.line, error.column);
    json_auto_t *key = key_ending_at(text, error.position);
    return fail_repeated(form, key ? json_string_value(key) : "", err);
}

qg_status qg_form_parse_query(qg_form *form, const char *query, qg_error *err)
{
    qg_form_clear(form);
    if (!query)
        return QG_OK;
    form->json = json_object();
    g_auto(GStrv) pairs = g_strsplit(query, "&", -1);
    for (char **pair = pairs; *pair; pair++) {
        if (!**pair)
            continue;
        const char *equals = strchrnul(g_strdelimit(*pair, "+", ' '), '=');
        g_autofree char *name = g_uri_unescape_segment(*pair, equals, NULL);
        g_autofree char *value = g_uri_unescape_string(*equals ? equals + 1 : "", NULL);
        if (name && json_object_get(form->json, name))
            return fail_repeated(form, name, err);
        if (json_object_set_new(form->json, name, json_string(value)) != 0)
            return qg_form_fail(form, name ? name : *pair, err, "malformed_field",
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

static qg_status check_value(qg_form *form, const qg_form_field *field, qg_error *err)
{
    json_t *value = json_object_get(form->json, field->name);
    if (!value)
        return field->is_required ? qg_form_fail(form, field->name, err, "missing_field", "is required")
                                  : QG_OK;
    if (!json_is_string(value))
        return qg_form_fail(form, field->name, err, "wrong_type", "must be a string");
    if (strlen(json_string_value(value)) != json_string_length(value))
        return qg_form_fail(form, field->name, err, "malformed_field", "holds a NUL character");

    trim(value);
    if (json_string_length(value) == 0)
        return qg_form_fail(form, field->name, err, "empty_field", "is empty");
    if (field->max_characters &&
        (size_t)g_utf8_strlen(json_string_value(value), -1) > field->max_characters) {
        g_autofree char *complaint =
            g_strdup_printf("is longer than the limit of %zu characters", field->max_characters);
        return qg_form_fail(form, field->name, err, "field_too_long", complaint);
    }
    return QG_OK;
}

static qg_status check_name(qg_form *form, const char *name, const qg_form_field *allowed, qg_error *err)
{
    for (const qg_form_field *field = allowed; field->name; field++)
        if (strcmp(field->name, name) == 0)
            return QG_OK;

    g_auto(qg_buf) names = QG_BUF(sizeof err->hint);
    for (const qg_form_field *field = allowed; field->name; field++)
        qg_buf_printf(&names, "%s%s", field == allowed ? "" : ", ", field->name);
    qg_form_fail(form, name, err, "unknown_field", "is unknown");
    return allowed->name ? qg_hint(err, "The fields here are: %s.", qg_buf_text(&names)) : QG_INVALID;
}

qg_status qg_form_check(qg_form *form, const qg_form_field *allowed, qg_error *err)
{
    if (form->json && !json_is_object(form->json))
        return qg_fail(err, QG_INVALID, "wrong_type", "the request must be a JSON object");
    for (void *at = json_object_iter(form->json); at; at = json_object_iter_next(form->json, at))
        QG_TRY(check_name(form, json_object_iter_key(at), allowed, err));
    for (const qg_form_field *field = allowed; field->name; field++)
        QG_TRY(check_value(form, field, err));
    return QG_OK;
}

const char *qg_form_get(const qg_form *form, const char *name)
{
    return json_string_value(json_object_get(form->json, name));
}

void qg_form_clear(qg_form *form)
{
    json_decref(form->json);
    g_free(form->culprit);
    *form = (qg_form){0};
}
