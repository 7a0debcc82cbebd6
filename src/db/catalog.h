/* Binding the policy to what the database holds now. */
#pragma once

#include "db/pool.h"
#include "gate/gate.h"

qg_status qg_gate_load(qg_gate **out, qg_pool *pool, const qg_config *config, qg_error *err);
