/* The form to which a local model's rewrites are held: the intent, then a query a line. */
#pragma once

/* GBNF, for g_free. It allows three queries at most: a fourth from a small model is mostly a repeat. */
char *qg_rewrite_grammar(const char *question, int max_queries);
