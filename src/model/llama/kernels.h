/*
 * Puts the files of kernels/ in the place of llama.cpp's attention and matrix products, where they apply. A
 * reply's steps have a few tokens each (forced, guessed, or of other replies), which llama.cpp's serve
 * poorly.
 */
#pragma once

#include <llama.h>

#include "querygate/model.h"

void qg_kernels_prepare_model(struct llama_model_params *settings, const qg_model_options *options);
void qg_kernels_prepare_context(struct llama_context_params *settings, const qg_model_options *options);
