/* Tables and glossary entries as text for a model. */
#pragma once

#include "ask/knowledge.h"

/* A ceiling for such text, far above any model's context. */
enum { QG_MAX_SCHEMA_BYTES = 64 * 1024 * 1024 };

/*
 * False for a tenant column that no join needs. It has one value for the caller, and a model that sees it
 * filters on a guess, which empties the answer.
 */
bool qg_column_is_shown(const qg_table *table, const qg_column *column);

/* Appends a CREATE TABLE statement with its types and keys. */
void qg_write_table(qg_buf *out, const qg_view *view, const qg_table *table, bool with_descriptions);

/* Appends a comment line for each of these glossary entries. */
void qg_write_glossary(qg_buf *out, const GPtrArray *entries);

/* The view's glossary entries whose term occurs in `topic`. */
GPtrArray *qg_glossary_for(const qg_view *view, const char *topic);
