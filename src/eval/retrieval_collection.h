/* Questions with relevance judgments, in BEIR's layout, and what a model has written for them so far. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/*
 * Reads queries.jsonl and qrels.tsv (or qrels/test.tsv) in `folder`. Gives the questions that have a
 * relevant document, in the file's order: [{"question": …, "gains": {document id: gain}}].
 */
qg_status qg_collection_read(json_t **out, const char *folder, qg_error *err);

/*
 * Reads JSON Lines of {"question", "model", "queries", "passage"} into an object keyed by question. A later
 * line replaces an earlier one, and a file that does not exist is empty.
 */
qg_status qg_rewrites_read(json_t **out, const char *path, qg_error *err);
qg_status qg_rewrites_append(const char *path, const json_t *entry, qg_error *err);
