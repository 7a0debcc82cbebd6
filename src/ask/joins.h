/* Which tables join which: by foreign key, by `via`, or, since many schemas declare no keys, by name. */
#pragma once

#include "policy/policy.h"

/* For each of the policy's tables, a GArray of its neighbours' positions in the policy, as guint. */
GPtrArray *qg_joins_new(const qg_policy *policy);
