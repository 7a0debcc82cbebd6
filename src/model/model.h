/* The model, as the rest of querygate uses it. */
#pragma once

#include "base/config.h"
#include "querygate/model.h"

/* Opens the model that the `model` section describes. Cheap: it neither loads nor connects. */
qg_status qg_model_from_config(qg_model **out, const qg_config *config, qg_error *err);

/*
 * The vector instructions that llama.cpp uses, and those that this CPU has but llama.cpp was built without.
 * Each is a list with spaces, for g_free. Both are empty for a server.
 */
qg_status qg_model_vector_instructions(char **used, char **unused, qg_model *model, qg_error *err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_model, qg_model_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_reply, qg_reply_clear)
