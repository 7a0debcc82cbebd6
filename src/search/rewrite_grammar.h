/* The form to which a local model's rewrites are held: the intent, then a query a line. */
#pragma once

/* GBNF, for g_free. */
char *qg_rewrite_grammar(const char *question, int query_count);
