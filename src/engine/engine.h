/* The engine's side that only querygate's own parts use. Each getter opens its part on first use. */
#pragma once

#include "db/pool.h"
#include "gate/gate.h"
#include "querygate/querygate.h"

struct qg_model;
struct qg_store;

/* Takes over `config`. */
qg_engine *qg_engine_new(qg_config *config);

/* The file as first read, which lives as long as the engine. A reload changes only the gate. */
const qg_config *qg_engine_config(const qg_engine *engine);

/* A new reference to the current gate, so that one request sees one policy. Drop it with qg_gate_free. */
qg_status qg_engine_gate(qg_gate **out, qg_engine *engine, qg_error *err);

/* These are borrowed, and live as long as the engine. */
qg_status qg_engine_pool(qg_pool **out, qg_engine *engine, qg_error *err);
qg_status qg_engine_model(struct qg_model **out, qg_engine *engine, qg_error *err);
qg_status qg_engine_store(struct qg_store **out, qg_engine *engine, qg_error *err);

/* State that a higher part keeps in the engine. Define one as a static constant: its address is the key. */
typedef struct qg_slot {
    /* Gives state that is not NULL. One thread runs it at a time, until it succeeds. It may use the getters
     * and other slots. */
    qg_status (*open)(void **out, qg_engine *engine, qg_error *err);
    /* Slots are freed in the reverse of the order in which they finished opening. */
    void (*free)(void *state);
} qg_slot;

qg_status qg_engine_slot(void **out, qg_engine *engine, const qg_slot *slot, qg_error *err);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_engine, qg_engine_free)
