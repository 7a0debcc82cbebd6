/* Drafts querygate.yaml in the current folder. It never replaces a file. */
#pragma once

#include "base/error.h"

#define QG_DRAFT_FILE "querygate.yaml"
/* A password in the URL goes here, for its owner's eyes only, so that the draft can be shared. */
#define QG_PASSWORD_FILE "querygate.pgpass"

typedef struct qg_init_summary {
    size_t scoped_tables;
    size_t doubtful_tables;
    char tenant_column[64]; /* empty if there is none */
    bool wrote_password_file;
} qg_init_summary;

/* `tenant_column` may be NULL, to have it guessed. */
qg_status qg_init(qg_init_summary *out, const char *url, const char *tenant_column, qg_error *err);
