/* The contract loop, as the rest of querygate uses it. */
#pragma once

#include <glib.h>

#include "querygate/contract.h"

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_transcript, qg_transcript_clear)

/* For a checker that is shown cut-off replies, and will not have them. */
qg_status qg_refuse_cut_off(qg_error *violation);
