#include "ask/confidence.h"

#include <glib.h>
#include <string.h>

#include "ask/words.h"

static bool follows(const char *text, const char *at, const char *words)
{
    size_t length = strlen(words);
    return (size_t)(at - text) >= length && g_ascii_strncasecmp(at - length, words, length) == 0;
}

static bool is_in_string(const char *text, const char *at)
{
    bool is_inside = false;
    for (; text < at; text++)
        is_inside ^= *text == '\'';
    return is_inside;
}

static bool is_in_cast(const char *text, const char *at)
{
    for (int depth = 1; at > text;) {
        at--;
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return follows(text, at, "CAST") || follows(text, at, "CAST ");
    }
    return false;
}

/* Whether the token is spacing, AS, or part of an alias after AS. Any other spelling would do as well. */
static bool is_matter_of_taste(const char *text, const qg_choice *choice)
{
    const char *start = text + choice->offset;
    const char *word = start + strspn(start, " \n\t");
    if (is_in_string(text, start))
        return false;
    if (word >= start + choice->length)
        return true;
    if (!qg_is_name_byte(*word) || is_in_cast(text, word))
        return false;
    while (word > text && qg_is_name_byte(word[-1]))
        word--;
    return g_ascii_strncasecmp(word, "AS ", 3) == 0 || follows(text, word, " AS ");
}

int qg_confidence(const qg_reply *reply)
{
    float least = 1;
    for (size_t i = 0; i < reply->choice_count; i++)
        if (reply->choices[i].probability < least && !is_matter_of_taste(reply->text, &reply->choices[i]))
            least = reply->choices[i].probability;
    return (int)(100 * least);
}
