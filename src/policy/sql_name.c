#include "policy/sql_name.h"

#include <glib.h>
#include <string.h>

/* Returns what follows the part, or NULL if it is empty, unclosed or too long. */
static const char *read_part(char *out, const char *text)
{
    size_t length = 0;
    bool is_quoted = *text == '"';
    for (text += is_quoted; *text && length < QG_NAME_SIZE; text++) {
        if (is_quoted ? *text == '"' && text[1] != '"' : strchr(".\" \t(", *text) != NULL)
            break;
        text += *text == '"';
        out[length++] = is_quoted ? *text : g_ascii_tolower(*text);
    }
    if (length == 0 || length == QG_NAME_SIZE || (is_quoted && *text != '"'))
        return NULL;
    out[length] = '\0';
    return text + is_quoted;
}

bool qg_sql_name_parse(qg_sql_name *out, const char *text)
{
    *out = (qg_sql_name){0};
    const char *rest = read_part(out->name, text);
    if (rest && *rest == '.') {
        memcpy(out->schema, out->name, QG_NAME_SIZE);
        rest = read_part(out->name, rest + 1);
    }
    return rest && !*rest;
}
