/* Matching a question's words against names and descriptions. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Folded words with a space on each side, for g_free: orderItems_2 becomes " order items 2 ". */
char *qg_words(const char *text);

/* The distinct words that carry a text's meaning, less their English endings, each after a space. */
GPtrArray *qg_stems(const char *text);

/* 1 if a stem starts one of `words`, less if it stands inside one (customer in sbcustomer), else 0. */
double qg_stem_match(const char *stem, const char *words);

/* Whether the byte can be part of an unquoted SQL name. */
static inline bool qg_is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (guchar)byte >= 0x80;
}

/* Whether `text` holds `name` as a whole SQL name, in any case. */
bool qg_mentions(const char *text, const char *name);
