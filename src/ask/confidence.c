#include "ask/confidence.h"

#include <glib.h>
#include <string.h>

static bool is_name_byte(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (guchar)byte >= 0x80;
}

/* Whether the token is white space, AS, or part of the name after AS. Any other spelling would do as well. */
static bool is_matter_of_taste(const char *text, const qg_choice *choice)
{
    const char *end = text + choice->offset + choice->length;
    const char *word = text + choice->offset + strspn(text + choice->offset, " \n\t");
    if (word >= end)
        return choice->length > 0;
    if (!is_name_byte(*word))
        return false;
    while (word > text && is_name_byte(word[-1]))
        word--;
    bool is_as = g_ascii_strncasecmp(word, "AS ", 3) == 0;
    return is_as || (word - text >= 4 && g_ascii_strncasecmp(word - 4, " AS ", 4) == 0);
}

int qg_confidence(const qg_reply *reply)
{
    float least = 1;
    for (size_t i = 0; i < reply->choice_count; i++)
        if (!is_matter_of_taste(reply->text, &reply->choices[i]))
            least = MIN(least, reply->choices[i].probability);
    return (int)(100 * least);
}
