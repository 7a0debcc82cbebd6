/*
 * What the readers of a reply collect. A reply shows which of its strings are the queries by marking them
 * more strongly than the rest, with a key, a number or a fence. So each string is offered with a rank, and
 * only those of the highest rank are kept.
 */
#pragma once

#include "search/parse.h"

enum { QG_LONGEST_QUERY = 400 /* bytes */ };

typedef struct qg_findings {
    const char *intent; /* NULL until one is found */
    char *queries[QG_MOST_QUERIES];
    int count;
    int rank;
} qg_findings;

/* Tidies `text`, and ignores it if it is a repeat, a placeholder or has no words. */
void qg_findings_offer(qg_findings *findings, const char *text, int rank);
/* Returns whether `text` names an intent. The first to do so is kept. */
bool qg_findings_offer_intent(qg_findings *findings, const char *text);
void qg_findings_clear(qg_findings *findings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_findings, qg_findings_clear)

/* What a JSON key, or the label that opens a line, says about the text after it. */
typedef enum { QG_LABEL_OTHER, QG_LABEL_QUERY, QG_LABEL_INTENT, QG_LABEL_NOTE } qg_label;
qg_label qg_label_meaning(const char *label);

/* Reads whatever looks like JSON, however broken. Returns false if there is none. */
bool qg_read_structured(qg_findings *findings, const char *text);
/* Reads lists, tables and plain lines. */
void qg_read_lines(qg_findings *findings, const char *text);
