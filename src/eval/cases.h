/* A question with gold SQL, as one line of JSON. */
#pragma once

#include "base/error.h"

typedef struct qg_eval_case {
    char *id; /* the line's own, or else its number */
    char *question;
    char **gold;     /* any of these queries is right; none means that the data cannot answer */
    bool is_ordered; /* the rows must come in the gold query's order */
} qg_eval_case;

/* `out` starts zeroed, and must be cleared whatever the status. Unknown fields are ignored. */
qg_status qg_eval_case_parse(qg_eval_case *out, const char *line, size_t length, size_t number,
                             qg_error *err);
void qg_eval_case_clear(qg_eval_case *item);
