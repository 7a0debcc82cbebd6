#include "base/question.h"

#include <string.h>

#include "base/trim.h"

qg_status qg_question_clean(char **out, const char *text, qg_error *err)
{
    text = text ? text : "";
    if (!g_utf8_validate(text, -1, NULL))
        return qg_fail(err, QG_INVALID, "invalid_question", "the question is not valid UTF-8");
    size_t length = strlen(text);
    const char *start = qg_trim(&length, text);

    long characters = g_utf8_strlen(start, (gssize)length);
    if (characters == 0)
        return qg_fail(err, QG_INVALID, "empty_question", "the question is empty");
    if (characters > QG_MAX_QUESTION_CHARACTERS)
        return qg_fail(err, QG_INVALID, "question_too_long",
                       "the question has %ld characters; the limit is %d", characters,
                       QG_MAX_QUESTION_CHARACTERS);
    *out = g_strndup(start, length);
    return QG_OK;
}
