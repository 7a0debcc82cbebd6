/* The request contract: a JSON object of known fields, each a string that is given once and not empty. */
#pragma once

#include <jansson.h>

#include "base/error.h"

typedef struct qg_form_field {
    const char *name;
    bool is_required;
    size_t max_characters;   /* after trimming; 0 for no limit */
    const char *description; /* for a schema, or NULL */
} qg_form_field;

/* Zeroed, it has no fields. Every failure below is QG_INVALID. */
typedef struct qg_form {
    json_t *json;
    char *culprit; /* after a failure, the field at fault if there is one */
} qg_form;

/* Takes any JSON value. Fails if the text is not JSON, repeats a key, or holds too many values. */
qg_status qg_form_parse(qg_form *form, const char *text, size_t length, qg_error *err);
/* The same for a URL's query, which may be NULL. */
qg_status qg_form_parse_query(qg_form *form, const char *query, qg_error *err);

/* Trims the values and holds them to `allowed`, which ends with a field that has no name. */
qg_status qg_form_check(qg_form *form, const qg_form_field *allowed, qg_error *err);
/* Fails with `the field "name" complaint`. */
qg_status qg_form_fail(qg_form *form, const char *name, qg_error *err, const char *code,
                       const char *complaint);

/* NULL if it is absent. */
const char *qg_form_get(const qg_form *form, const char *name);

void qg_form_clear(qg_form *form);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_form, qg_form_clear)
