/* Holding a local model to one read, or to declining. A grammar only steers: the gate still judges. */
#pragma once

#include "ask/knowledge.h"

/* GBNF over these tables, for g_free; NULL for QG_CONSTRAIN_OFF. */
char *qg_sql_grammar(qg_constraint constraint, const GPtrArray *tables);
