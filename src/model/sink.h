/* Collects a reply's bytes as valid text, and shows it to the prompt's `on_text` as it grows. */
#pragma once

#include "base/buf.h"
#include "querygate/model.h"

enum { QG_REPLY_LIMIT = 1 << 20 };

typedef struct qg_sink {
    const qg_prompt *prompt;
    qg_buf text;
    char partial[4]; /* a character whose last bytes are yet to come */
    size_t partial_length;
    bool stopped; /* by `on_text` */
} qg_sink;

/* Returns false once no more is wanted, or fits. A NUL or a stray byte becomes U+FFFD. */
bool qg_sink_add(qg_sink *sink, const char *bytes, size_t length);
