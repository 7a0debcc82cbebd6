#include "base/question.h"

#include <string.h>

static bool is_blank(const char *at)
{
    enum { BYTE_ORDER_MARK = 0xFEFF };
    gunichar character = g_utf8_get_char(at);
    return g_unichar_isspace(character) || character == BYTE_ORDER_MARK;
}

qg_status qg_question_clean(char **out, const char *text, qg_error *err)
{
    const char *start = text ? text : "";
    const char *end;
    if (!g_utf8_validate(start, -1, &end))
        return qg_fail(err, QG_INVALID, "invalid_question", "the question is not valid UTF-8");
    while (start < end && is_blank(start))
        start = g_utf8_next_char(start);
    while (start < end && is_blank(g_utf8_prev_char(end)))
        end = g_utf8_prev_char(end);

    long characters = g_utf8_strlen(start, end - start);
    if (characters == 0)
        return qg_fail(err, QG_INVALID, "empty_question", "the question is empty");
    if (characters > QG_MAX_QUESTION_CHARACTERS)
        return qg_fail(err, QG_INVALID, "question_too_long",
                       "the question has %ld characters; the limit is %d", characters,
                       QG_MAX_QUESTION_CHARACTERS);
    *out = g_strndup(start, (size_t)(end - start));
    return QG_OK;
}
