/* Lengths of time and moments, as options give them. `option` names the option in an error. */
#pragma once

#include <stdint.h>

#include "base/error.h"

/* Such as 90s, 15m, 12h, 30d or 2w. */
qg_status qg_parse_duration(int64_t *seconds, const char *option, const char *text, qg_error *err);

/* An ISO 8601 date or time, in UTC unless it says otherwise, or a duration before now. At least 1. */
qg_status qg_parse_moment(int64_t *ms, const char *option, const char *text, qg_error *err);
