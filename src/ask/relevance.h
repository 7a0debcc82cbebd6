/* Ranking a caller's tables by how likely a question is to need them. It reads no rows and no model. */
#pragma once

#include "ask/knowledge.h"

typedef struct qg_table_index qg_table_index;

qg_table_index *qg_table_index_new(const qg_knowledge *knowledge);
void qg_table_index_free(qg_table_index *index);

/* All of the view's tables, best first. Those that the caller cannot see have no effect on the order. */
GPtrArray *qg_rank_tables(const qg_view *view, const char *topic);
