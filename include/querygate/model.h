/* One interface to a language model: llama.cpp in this process, or an OpenAI-compatible server. */
#pragma once

#include "querygate/types.h"

/* Any number of threads may use one model at once. */
typedef struct qg_model qg_model;

enum { QG_MODEL_MAX_PARALLEL = 32 };

/* Give `path` or `url`. Zero and NULL mean the default. */
typedef struct qg_model_options {
    const char *path;         /* a GGUF file */
    const char *url;          /* such as http://127.0.0.1:4000/v1 */
    const char *name;         /* what the server calls the model; for a file, what the audit calls it */
    const char *api_key;      /* sent to `url` as a bearer token */
    const char *prefix_cache; /* a folder for evaluated prompt prefixes; NULL keeps them in memory only */
    int context_length;       /* in tokens, for one request's prompt and reply together */
    int timeout_ms;           /* for one reply */
    int threads;
    int gpu_layers;
    int parallel;        /* how many local replies are decoded in one batch */
    bool no_speculation; /* decode one token at a time */
    bool no_own_kernels; /* leave all the arithmetic to llama.cpp */
} qg_model_options;

typedef enum qg_role { QG_ROLE_USER, QG_ROLE_ASSISTANT } qg_role;

typedef struct qg_message {
    qg_role role;
    const char *text; /* always text: a model's control tokens mean nothing in it */
} qg_message;

typedef struct qg_prompt {
    const char *system; /* may be NULL */
    const qg_message *messages;
    size_t message_count;
    /*
     * The system prompt and this many leading messages are the fixed prefix. A local model evaluates it
     * once, reuses it for any prompt that starts with the same tokens, and saves it to disk. So it must
     * hold no question. Put what changes least first: a changed tail costs only that tail.
     */
    size_t fixed_messages;
    /* The `id` of the same caller's reply that these messages go on from, to reuse the rest of it too. */
    unsigned long long continues;

    float temperature; /* 0 is greedy */
    int max_tokens;    /* of the reply; 0 means 512 */
    int timeout_ms;    /* 0 means the model's own */

    const char *grammar;     /* GBNF with a `root` rule. A local model obeys it; a server never sees it. */
    const char *json_schema; /* of an object. Sent to a server, which may ignore it; unused locally. */

    /*
     * Called on the requesting thread as the reply grows, always by whole UTF-8 characters. `text` is the
     * terminated reply so far, and its last `added` bytes are new. Return false once you have enough.
     */
    bool (*on_text)(void *data, const char *text, size_t length, size_t added);
    void *data;
    const qg_observer *observer; /* asked only whether to cancel; may be NULL */
} qg_prompt;

typedef enum qg_finish {
    QG_FINISH_CUT_OFF, /* by the token limit, the context or a server's filter: never run such a query */
    QG_FINISH_ENDED,   /* the model ended its reply, or the grammar allows nothing more */
    QG_FINISH_STOPPED  /* `on_text` had enough; the text is exactly what it last saw */
} qg_finish;

/* A token that a local model chose, where the grammar did not choose for it. */
typedef struct qg_choice {
    size_t offset; /* of its bytes in the reply's text */
    size_t length;
    float probability; /* among the tokens that the grammar allowed */
} qg_choice;

typedef struct qg_reply {
    char *text; /* valid UTF-8 with no NUL, at most 1 MiB. A server's `reasoning` fields are left out. */
    size_t length;
    qg_finish finish;
    unsigned long long id;
    int prompt_tokens; /* these three are 0 if a server did not say */
    int reused_tokens; /* of the prompt, not evaluated again */
    int reply_tokens;
    int guessed_tokens; /* by a local model's speculation, and how many of those were right */
    int right_guesses;
    qg_choice *choices; /* none from a server, or if `on_text` stopped the reply */
    size_t choice_count;
} qg_reply;

/* Checks the options and copies them. A file is loaded on first use, once. */
QG_API qg_status qg_model_open(qg_model **out, const qg_model_options *options, qg_error *err);
/* No request may be running. */
QG_API void qg_model_free(qg_model *model);

/*
 * Fills `out`, which is left empty on failure. QG_CANCELLED, or these codes:
 *   QG_INVALID      prompt_too_long (a prompt is never cut), invalid_grammar, invalid_prompt
 *   QG_UNAVAILABLE  model_unavailable, model_timeout, model_error, reply_too_large,
 *                   prompt_cut (by the server), token_budget (all of it went on reasoning)
 */
QG_API qg_status qg_model_generate(qg_reply *out, qg_model *model, const qg_prompt *prompt, qg_error *err);
QG_API void qg_reply_clear(qg_reply *reply);

/* How many tokens `text` takes: exact for a file, a generous estimate for a server. */
QG_API qg_status qg_model_count_tokens(int *out, qg_model *model, const char *text, qg_error *err);
/* How many tokens a prompt and its reply may take together. Allow 8 a message for the chat template. */
QG_API qg_status qg_model_context_length(int *out, qg_model *model, qg_error *err);
/* Loads the file, or asks whether the server is there, without generating. */
QG_API qg_status qg_model_probe(qg_model *model, qg_error *err);

QG_API const char *qg_model_name(const qg_model *model);
/* Whether it runs in this process, and so obeys `grammar`. */
QG_API bool qg_model_is_local(const qg_model *model);
