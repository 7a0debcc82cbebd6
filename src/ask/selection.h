/* Fitting a schema into the room that a prompt has for it. */
#pragma once

#include "ask/knowledge.h"
#include "querygate/model.h"

typedef struct qg_selection {
    char *text;        /* the tables and glossary, as the model reads them */
    GPtrArray *tables; /* those in `text` */
    bool is_whole;     /* nothing was left out, so the text does not depend on the question */
} qg_selection;

/*
 * Gives the caller's whole schema if it fits in `room` tokens, and otherwise the tables most relevant to
 * `topic`. QG_INVALID, "prompt_too_long", if the most relevant one does not fit.
 */
qg_status qg_select_schema(qg_selection *out, const qg_view *view, qg_model *model, const char *topic,
                           int room, qg_error *err);
void qg_selection_clear(qg_selection *selection);
