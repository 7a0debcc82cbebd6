/* The cited answer that the model writes from a search's sources. */
#pragma once

#include "engine/engine.h"
#include "search/citations.h"

typedef struct qg_summary {
    qg_citation_filter answer; /* its text is NULL if the model was not asked */
    qg_error shortfall;        /* why it is missing or unfinished; its status is QG_OK if it is neither */
} qg_summary;

/*
 * Streams `token` events. `hits` holds at least one qg_hit. The sources are useful without an answer, so a
 * failure of the model is a shortfall and not an error.
 */
qg_status qg_summarise(qg_summary *out, qg_engine *engine, const char *question, const GPtrArray *hits,
                       const qg_observer *observer, qg_error *err);
void qg_summary_clear(qg_summary *summary);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_summary, qg_summary_clear)
