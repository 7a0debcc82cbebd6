/* How sure a local model was of its query. Where it had to guess, the answer is usually wrong. */
#pragma once

#include "querygate/model.h"

/* The probability, in percent, of the reply's least likely choice that bears on what the query means. */
int qg_confidence(const qg_reply *reply);
