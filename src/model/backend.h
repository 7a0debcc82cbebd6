/* What the model interface asks of a back end. */
#pragma once

#include "base/error.h"
#include "model/sink.h"

typedef struct qg_backend {
    /* `options` has its defaults filled in, but for `context_length` and `threads`, and outlives `state`. */
    qg_status (*open)(void **state, const qg_model_options *options, qg_error *err);
    void (*close)(void *state);
    /* Writes the text to `sink` and all else to `reply`. The prompt's limits are filled in. */
    qg_status (*generate)(qg_reply *reply, qg_sink *sink, void *state, const qg_prompt *prompt,
                          qg_error *err);
    int (*count_tokens)(void *state, const char *text);
    int (*context_length)(void *state);
    /* NULL if having opened is proof enough. */
    qg_status (*probe)(void *state, qg_error *err);
    /* See qg_model_vector_instructions. NULL for a server. */
    void (*list_instructions)(GString *used, GString *unused);
} qg_backend;

enum { QG_DEFAULT_CONTEXT_LENGTH = 8192 };

extern const qg_backend qg_openai_backend;

/* Loads the module that holds the llama.cpp back end. It stays loaded. */
qg_status qg_load_llama_backend(const qg_backend **out, qg_error *err);

static inline qg_status qg_model_timed_out(const qg_prompt *prompt, qg_error *err)
{
    qg_fail(err, QG_UNAVAILABLE, "model_timeout", "the model did not finish within %d ms",
            prompt->timeout_ms);
    return qg_hint(err, "Raise the model's `timeout_ms`, or choose a faster model.");
}
