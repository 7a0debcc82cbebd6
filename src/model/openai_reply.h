/* Reads a chat completion as its bytes arrive, be it an event stream or one JSON object. */
#pragma once

#include <jansson.h>

#include "base/error.h"
#include "model/estimate.h"
#include "model/sink.h"

typedef struct qg_openai_reply {
    qg_sink *sink;
    qg_reply *reply;
    qg_error *err;
    qg_status status;
    enum { QG_BODY_UNKNOWN, QG_BODY_EVENTS, QG_BODY_OBJECT } body;
    qg_buf line;  /* or all of an object */
    qg_buf event; /* its data so far */
    bool event_is_error;
    qg_estimate written; /* reasoning included */
    bool finished;       /* the server has said that the reply is over */
    bool out_of_tokens;
} qg_openai_reply;

qg_openai_reply qg_openai_reply_start(qg_reply *reply, qg_sink *sink, qg_error *err);
/* Returns false when reading on is pointless. */
bool qg_openai_reply_feed(qg_openai_reply *reader, const char *bytes, size_t length);
/* Judges the reply once no more of it will come. */
qg_status qg_openai_reply_end(qg_openai_reply *reader);
void qg_openai_reply_clear(qg_openai_reply *reader);

/* The message of an error object, in any of the shapes that servers use, or NULL. */
const char *qg_openai_error_text(const json_t *object);
