#include "search/text.h"

#include <string.h>

enum { BYTE_ORDER_MARK = 0xFEFF };

char *qg_one_line(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *line = g_string_new(NULL);
    bool needs_space = false;
    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_isspace(letter) || g_unichar_iscntrl(letter) || letter == BYTE_ORDER_MARK) {
            needs_space = line->len > 0;
            continue;
        }
        if (needs_space)
            g_string_append_c(line, ' ');
        needs_space = false;
        g_string_append_unichar(line, letter);
    }
    return g_string_free(line, FALSE);
}

void qg_shorten(char *text, size_t bytes)
{
    if (strlen(text) <= bytes)
        return;
    char *space = memrchr(text + bytes / 2, ' ', bytes - bytes / 2 + 1);
    *(space ? space : g_utf8_find_prev_char(text, text + bytes + 1)) = '\0';
}

bool qg_same_ignoring_case(const char *a, const char *b)
{
    g_autofree char *folded_a = g_utf8_casefold(a, -1);
    g_autofree char *folded_b = g_utf8_casefold(b, -1);
    return strcmp(folded_a, folded_b) == 0;
}
