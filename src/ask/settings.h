/* The `ask` section. Its text is borrowed from the configuration. */
#pragma once

#include "base/config.h"

/* How far a local model's decoding is held to SQL. */
typedef enum { QG_CONSTRAIN_FORM, QG_CONSTRAIN_NAMES, QG_CONSTRAIN_OFF } qg_constraint;

typedef struct qg_verified {
    const char *question;
    const char *sql;
    const char *tenant; /* the only one that it is for, or NULL */
    char *key;          /* qg_question_key of the question */
    const qg_yaml *node;
} qg_verified;

typedef struct qg_ask_settings {
    const char *instructions;    /* or NULL */
    const qg_yaml *descriptions; /* a map of names to text, or NULL */
    const qg_yaml *glossary;     /* a map of terms to meanings, or NULL */
    qg_verified *verified;
    size_t verified_count;
    qg_constraint constraint;
    int min_confidence; /* in percent */
    int max_tokens;
    int schema_tokens; /* 0 for whatever the context has room for */
} qg_ask_settings;

/* Clear `out` whatever the status. */
qg_status qg_ask_settings_read(qg_ask_settings *out, const qg_config *config, qg_error *err);
void qg_ask_settings_clear(qg_ask_settings *settings);

/* The same for questions that differ only in spacing, final punctuation or unquoted case. For g_free. */
char *qg_question_key(const char *question);
