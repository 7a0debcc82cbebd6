/* The configuration's verified pairs, as answers and as examples. */
#pragma once

#include "ask/knowledge.h"

/* The caller's verified pair for this very question, or NULL. One that is for their tenant alone wins. */
const qg_verified *qg_find_verified(const qg_view *view, const char *question);

/*
 * The qg_verified pairs to show the model. A few are all shown, whatever the question, and `is_fixed` says
 * so. Out of many, those most like the question are picked, the closest last.
 */
GPtrArray *qg_choose_examples(bool *is_fixed, const qg_view *view, const char *question);
