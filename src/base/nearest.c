#include "base/nearest.h"

#include <glib.h>
#include <string.h>

enum { LONGEST = 64, EDIT_COST = 2 };

/* Case and punctuation are what people and models most often get wrong, so they do not count. */
static size_t fold(char *out, const char *name)
{
    size_t length = 0;
    for (; *name && length < LONGEST; name++)
        if (!g_ascii_ispunct(*name) && *name != ' ')
            out[length++] = g_ascii_tolower(*name);
    out[length] = '\0';
    return length;
}

bool qg_is_same_word(const char *a, const char *b)
{
    char folded[2][LONGEST + 1];
    return fold(folded[0], a) == fold(folded[1], b) && g_str_equal(folded[0], folded[1]);
}

/* Insertions, deletions, substitutions and swaps of neighbours. */
static unsigned edits(const char *a, size_t a_length, const char *b, size_t b_length)
{
    unsigned char table[LONGEST + 1][LONGEST + 1];
    for (size_t j = 0; j <= b_length; j++)
        table[0][j] = (unsigned char)j;
    for (size_t i = 1; i <= a_length; i++) {
        table[i][0] = (unsigned char)i;
        for (size_t j = 1; j <= b_length; j++) {
            int best = MIN(table[i - 1][j], table[i][j - 1]) + 1;
            best = MIN(best, table[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = MIN(best, table[i - 2][j - 2] + 1);
            table[i][j] = (unsigned char)best;
        }
    }
    return table[a_length][b_length];
}

bool qg_nearest_offer(qg_nearest *nearest, const char *name)
{
    char wanted[LONGEST + 1];
    char offered[LONGEST + 1];
    size_t wanted_length = fold(wanted, nearest->wanted);
    size_t offered_length = fold(offered, name);
    size_t shorter = MIN(wanted_length, offered_length);
    unsigned cost = EDIT_COST * (unsigned)(MAX(wanted_length, offered_length) - shorter);
    if (!nearest->best || cost < nearest->cost) /* otherwise the lengths alone rule it out */
        cost = EDIT_COST * edits(wanted, wanted_length, offered, offered_length);

    /* A dropped or added word, as in name for customer_name, ranks between one slip and two. */
    if (shorter >= 4 && (strstr(wanted, offered) || strstr(offered, wanted)))
        cost = MIN(cost, EDIT_COST + 1);
    if (nearest->best && cost >= nearest->cost)
        return false;
    nearest->best = name;
    nearest->cost = cost;
    return true;
}

bool qg_nearest_is_close(const qg_nearest *nearest)
{
    return nearest->best && nearest->cost <= strlen(nearest->wanted) * EDIT_COST * 2 / 5;
}
