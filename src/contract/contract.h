/* The contract loop, as the rest of querygate uses it. */
#pragma once

#include <glib.h>

#include "querygate/contract.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_transcript, qg_transcript_clear)
