/*
 * BM25 as SQL that passes the gate. The gate scopes every read of the table, so the counts behind each score
 * come from the caller's rows alone.
 */
#pragma once

#include <jansson.h>

#include "search/source.h"

/* Names as SQL spells them. */
typedef struct qg_corpus {
    const char *table;
    const char *id;
    const char *text;
    const char *title;    /* or NULL */
    const char *url;      /* or NULL */
    const char *vector;   /* or NULL, and then each search parses every visible document */
    const char *language; /* a text search configuration, unquoted */
} qg_corpus;

/* A query for one JSON object, null if it would be empty, that maps the queries' terms to their weights. */
void qg_write_terms_sql(qg_buf *out, const qg_corpus *corpus, const qg_queries *queries);

enum { QG_RANKED_ID, QG_RANKED_TITLE, QG_RANKED_URL, QG_RANKED_TEXT, QG_RANKED_SCORE };

/* A query for the best documents for those terms, with the columns above. */
void qg_write_ranking_sql(qg_buf *out, const qg_corpus *corpus, json_t *terms, int limit);
