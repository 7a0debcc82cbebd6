/* A prompt in the model's own chat template. */
#pragma once

#include "base/error.h"
#include "model/llama/tokens.h"
#include "querygate/model.h"

/* Appends the prompt's tokens, of which the first `fixed` come from its fixed prefix alone. */
qg_status qg_chat_tokenize(qg_tokens *tokens, size_t *fixed, const struct llama_model *model,
                           const qg_prompt *prompt, qg_error *err);
