/* A commented querygate.yaml for a surveyed database. */
#pragma once

#include "setup/survey.h"

void qg_draft_write(qg_buf *out, const qg_survey *survey, const char *url);
