/* A question into an intent and search queries. No reply, and no failure of the model, fails a request. */
#pragma once

#include "base/buf.h"
#include "engine/engine.h"

typedef struct qg_rewriting {
    const char *intent;
    GStrv queries;   /* at least one; the question itself after a fallback */
    qg_error reason; /* for the fallback; its status is QG_OK if there was none */
} qg_rewriting;

/* Reads the `rewrite` section now, for a service that should not start with a bad one. */
qg_status qg_rewriter_open(qg_engine *engine, qg_error *err);

/*
 * `question` has been checked and trimmed. Tells the observer of both steps.
 * Fails only if it is cancelled or the configuration is wrong.
 */
qg_status qg_rewrite_question(qg_rewriting *out, qg_engine *engine, const qg_request *request,
                              const char *question, qg_error *err);
/* The question as its own query. The caller fills in the reason. */
qg_rewriting qg_rewriting_fallback(const char *question);
void qg_rewriting_clear(qg_rewriting *rewriting);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_rewriting, qg_rewriting_clear)

static inline bool qg_is_fallback(const qg_rewriting *rewriting)
{
    return rewriting->reason.status != QG_OK;
}

/* Text like that of a document which answers the question, for g_free; NULL if the model gives none. */
qg_status qg_write_passage(char **out, qg_engine *engine, const qg_request *request, const char *question,
                           qg_error *err);
