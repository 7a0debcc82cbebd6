/* The `ask` section bound to one policy, and what of it a caller may be told. */
#pragma once

#include "ask/settings.h"
#include "engine/engine.h"

/* It never changes, so threads may share it. */
typedef struct qg_knowledge {
    const qg_ask_settings *settings;
    qg_gate *gate;
    const qg_policy *policy;
    GHashTable *descriptions;     /* by qg_table or qg_column */
    struct qg_table_index *index; /* made by qg_knowledge_index, since most schemas never need it */
} qg_knowledge;

/* A new reference to the engine's knowledge of `gate`. */
qg_status qg_knowledge_get(qg_knowledge **out, qg_engine *engine, qg_gate *gate, qg_error *err);
void qg_knowledge_unref(qg_knowledge *knowledge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_knowledge, qg_knowledge_unref)

const struct qg_table_index *qg_knowledge_index(qg_knowledge *knowledge);

/* The configured description, or else the database's comment, or NULL. */
const char *qg_table_description(const qg_knowledge *knowledge, const qg_table *table);
const char *qg_column_description(const qg_knowledge *knowledge, const qg_column *column);

/* What one caller may be told. The arrays borrow their items. */
typedef struct qg_view {
    qg_knowledge *knowledge;
    const qg_caller *caller;
    GPtrArray *tables;   /* of qg_table, in the policy's order */
    GPtrArray *glossary; /* of qg_yaml: entries that name nothing hidden from the caller */
} qg_view;

qg_status qg_view_open(qg_view *out, qg_engine *engine, qg_gate *gate, const qg_caller *caller,
                       qg_error *err);
void qg_view_clear(qg_view *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_view, qg_view_clear)

/* Whether the gate accepts this SQL from the view's caller. */
bool qg_view_accepts(const qg_view *view, const char *sql);
/* Whether a verified pair exists for the view's caller. */
bool qg_view_has_pair(const qg_view *view, const qg_verified *pair);
