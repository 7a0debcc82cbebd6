#include "ask/words.h"

#include <string.h>

enum { SHORTEST_STEM = 4 };

static const char stop_words[] = " a all an and any are as at be been by can did do does each for from give "
                                 "had has have how i in is it its "
                                 "list many me more most much my no not of on or our per please return s "
                                 "show than that the their them there "
                                 "these they this those to was we were what when where which who whose with ";

static void end_word(GString *words)
{
    if (words->str[words->len - 1] != ' ')
        g_string_append_c(words, ' ');
}

char *qg_words(const char *text)
{
    g_autofree char *decomposed = g_str_is_ascii(text) ? NULL : g_utf8_normalize(text, -1, G_NORMALIZE_NFKD);
    GString *words = g_string_new(" ");
    gunichar previous = ' ';
    for (const char *at = decomposed ? decomposed : text; *at; at = g_utf8_next_char(at)) {
        gunichar letter = g_utf8_get_char(at);
        if (g_unichar_ismark(letter))
            continue;
        /* Chinese and Japanese have no spaces, so each of their characters stands as a word. */
        if (!g_unichar_isalnum(letter) || g_unichar_iswide(letter) || g_unichar_iswide(previous) ||
            (g_unichar_isupper(letter) && g_unichar_islower(previous)))
            end_word(words);
        if (g_unichar_isalnum(letter))
            g_string_append_unichar(words, g_unichar_tolower(letter));
        previous = letter;
    }
    end_word(words);
    return g_string_free(words, FALSE);
}

static size_t stem_length(const char *word, size_t length)
{
    static const char *const endings[] = {"ations", "ation", "ings", "ing", "ies", "ied",
                                          "es",     "ed",    "s",    "e",   "y"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        size_t ending = strlen(endings[i]);
        if (length >= ending + SHORTEST_STEM - 1 && memcmp(word + length - ending, endings[i], ending) == 0)
            return length - ending;
    }
    return length;
}

GPtrArray *qg_stems(const char *text)
{
    g_autofree char *words = qg_words(text);
    GPtrArray *stems = g_ptr_array_new_with_free_func(g_free);
    for (const char *space = words; space[1]; space = strchr(space + 1, ' ')) {
        size_t length = strcspn(space + 1, " ");
        if (memmem(stop_words, sizeof stop_words, space, length + 2))
            continue;
        /* A word of one or two letters must match whole, so it keeps the space after it. */
        g_autofree char *stem =
            g_strndup(space, 1 + (length <= 2 ? length + 1 : stem_length(space + 1, length)));
        if (!g_ptr_array_find_with_equal_func(stems, stem, g_str_equal, NULL))
            g_ptr_array_add(stems, g_steal_pointer(&stem));
    }
    return stems;
}

double qg_stem_match(const char *stem, const char *words)
{
    const char *inside = strstr(words, stem + 1);
    if (!inside)
        return 0;
    if (strstr(inside - 1, stem))
        return 1;
    return strlen(stem + 1) >= SHORTEST_STEM ? 0.7 : 0;
}

/* ASCII alone, since Chinese text runs right up to a name. */
static bool is_name_part(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_';
}

bool qg_mentions(const char *text, const char *name)
{
    for (const char *at = text; *name && (at = strcasestr(at, name)); at++)
        if ((at == text || !is_name_part(at[-1])) && !is_name_part(at[strlen(name)]))
            return true;
    return false;
}
