/* What every pipeline requires of a question. */
#pragma once

#include "base/error.h"

enum { QG_MAX_QUESTION_CHARACTERS = 2000 };

/* Gives `text` trimmed, for g_free. QG_INVALID if it is missing, empty, too long or not UTF-8. */
qg_status qg_question_clean(char **out, const char *text, qg_error *err);
