#include "ask/knowledge.h"

#include <string.h>

#include "ask/relevance.h"
#include "ask/words.h"
#include "base/nearest.h"

typedef struct {
    qg_ask_settings settings;
    GMutex lock;
    qg_knowledge *latest;
} ask_state;

static void free_state(void *data)
{
    ask_state *state = data;
    if (state->latest)
        qg_knowledge_unref(state->latest);
    qg_ask_settings_clear(&state->settings);
    g_mutex_clear(&state->lock);
    g_free(state);
}

static qg_status open_state(void **out, qg_engine *engine, qg_error *err)
{
    ask_state *state = g_new0(ask_state, 1);
    g_mutex_init(&state->lock);
    qg_status status = qg_ask_settings_read(&state->settings, qg_engine_config(engine), err);
    if (status == QG_OK)
        *out = state;
    else
        free_state(state);
    return status;
}

static const qg_slot state_slot = {open_state, free_state};

static void add_columns(GHashTable *names, const char *table, const qg_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_hash_table_insert(names, g_strconcat(table, ".", columns[i].sql, NULL), (void *)&columns[i]);
}

/* Every table and column, under each spelling that a description may use. */
static GHashTable *describable_names(const qg_policy *policy)
{
    GHashTable *names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (qg_table *table = policy->tables; table < policy->tables + policy->table_count; table++) {
        const char *spellings[] = {table->sql, table->short_sql};
        for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
            g_hash_table_insert(names, g_strdup(spellings[i]), table);
            add_columns(names, spellings[i], table->columns, table->column_count);
            add_columns(names, spellings[i], table->hidden_columns, table->hidden_count);
        }
    }
    return names;
}

static qg_status refuse_description(const qg_yaml *entry, GHashTable *names, qg_error *err)
{
    qg_nearest nearest = {.wanted = entry->key};
    g_autofree const char **known = (const char **)g_hash_table_get_keys_as_array(names, NULL);
    for (size_t i = 0; known[i]; i++)
        qg_nearest_offer(&nearest, known[i]);
    qg_yaml_fail(entry, err, "the policy has no table or column %s to describe", entry->key);
    return nearest.best ? qg_hint(err, "Did you mean %s?", nearest.best) : QG_INVALID;
}

/* Binds every description that it can, and fails on the first that it cannot. */
static qg_status bind_descriptions(qg_knowledge *knowledge, qg_error *err)
{
    const qg_yaml *map = knowledge->settings->descriptions;
    if (!map)
        return QG_OK;
    g_autoptr(GHashTable) names = describable_names(knowledge->policy);
    qg_status status = QG_OK;
    for (const qg_yaml *entry = map->items; entry < map->items + map->count; entry++) {
        void *described = g_hash_table_lookup(names, entry->key);
        if (described)
            g_hash_table_insert(knowledge->descriptions, described, (void *)entry->text);
        else if (status == QG_OK)
            status = refuse_description(entry, names, err);
    }
    return status;
}

/* A pair that not even a member of every group may run is a mistake, and would otherwise vanish unnoticed. */
static qg_status check_verified(const qg_knowledge *knowledge, qg_error *err)
{
    g_autoptr(GHashTable) groups = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < knowledge->policy->table_count; i++)
        for (size_t j = 0; j < knowledge->policy->tables[i].group_count; j++)
            g_hash_table_add(groups, (void *)knowledge->policy->tables[i].groups[j]);
    g_autofree const char **names = (const char **)g_hash_table_get_keys_as_array(groups, NULL);
    qg_caller member = {.groups = names, .group_count = g_hash_table_size(groups)};

    for (size_t i = 0; i < knowledge->settings->verified_count; i++) {
        const qg_verified *pair = &knowledge->settings->verified[i];
        g_autoptr(qg_scoped) scoped = NULL;
        qg_error refusal;
        member.tenant = pair->tenant;
        if (qg_gate_check(&scoped, knowledge->gate, &member, pair->sql, strlen(pair->sql), &refusal) !=
            QG_OK) {
            qg_yaml_fail(pair->node, err, "this verified query is refused: %s", refusal.message);
            return qg_hint(err, "%s", refusal.hint);
        }
    }
    return QG_OK;
}

static qg_status rebind(ask_state *state, qg_gate *gate, qg_error *err)
{
    g_autoptr(qg_knowledge) knowledge = g_atomic_rc_box_new0(qg_knowledge);
    knowledge->settings = &state->settings;
    knowledge->gate = qg_gate_ref(gate);
    knowledge->policy = qg_gate_policy(gate);
    knowledge->descriptions = g_hash_table_new(NULL, NULL);
    qg_status status = bind_descriptions(knowledge, err);

    /* A reload changes the policy but not this section, so what it strands is left out, and is no error. */
    if (state->latest) {
        qg_knowledge_unref(state->latest);
    } else {
        QG_TRY(status);
        QG_TRY(check_verified(knowledge, err));
    }
    state->latest = g_steal_pointer(&knowledge);
    return QG_OK;
}

qg_status qg_knowledge_get(qg_knowledge **out, qg_engine *engine, qg_gate *gate, qg_error *err)
{
    void *slot;
    QG_TRY(qg_engine_slot(&slot, engine, &state_slot, err));
    ask_state *state = slot;

    g_mutex_lock(&state->lock);
    qg_status status = state->latest && state->latest->gate == gate ? QG_OK : rebind(state, gate, err);
    if (status == QG_OK)
        *out = g_atomic_rc_box_acquire(state->latest);
    g_mutex_unlock(&state->lock);
    return status;
}

static void clear_knowledge(void *data)
{
    qg_knowledge *knowledge = data;
    g_clear_pointer(&knowledge->index, qg_table_index_free);
    g_hash_table_unref(knowledge->descriptions);
    qg_gate_free(knowledge->gate);
}

void qg_knowledge_unref(qg_knowledge *knowledge)
{
    g_atomic_rc_box_release_full(knowledge, clear_knowledge);
}

const qg_table_index *qg_knowledge_index(qg_knowledge *knowledge)
{
    if (g_once_init_enter(&knowledge->index))
        g_once_init_leave(&knowledge->index, qg_table_index_new(knowledge));
    return knowledge->index;
}

const char *qg_table_description(const qg_knowledge *knowledge, const qg_table *table)
{
    const char *configured = g_hash_table_lookup(knowledge->descriptions, table);
    return configured ? configured : table->comment;
}

const char *qg_column_description(const qg_knowledge *knowledge, const qg_column *column)
{
    const char *configured = g_hash_table_lookup(knowledge->descriptions, column);
    return configured ? configured : column->comment;
}

static void add_names(GHashTable *names, const qg_column *columns, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_hash_table_add(names, (void *)columns[i].name);
}

/* Closed tables, and the columns that the caller sees in no table. */
static GHashTable *hidden_names(const qg_view *view)
{
    const qg_policy *policy = view->knowledge->policy;
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (const qg_table *table = policy->tables; table < policy->tables + policy->table_count; table++) {
        add_names(names, table->hidden_columns, table->hidden_count);
        if (!qg_table_is_open(table, view->caller)) {
            g_hash_table_add(names, (void *)table->name);
            add_names(names, table->columns, table->column_count);
        }
    }
    for (size_t i = 0; i < view->tables->len; i++) {
        const qg_table *table = view->tables->pdata[i];
        g_hash_table_remove(names, table->name);
        for (size_t j = 0; j < table->column_count; j++)
            g_hash_table_remove(names, table->columns[j].name);
    }
    return names;
}

static gboolean is_named_by(void *name, void *value G_GNUC_UNUSED, void *data)
{
    const qg_yaml *entry = data;
    return qg_mentions(entry->key, name) || qg_mentions(entry->text, name);
}

qg_status qg_view_open(qg_view *out, qg_engine *engine, qg_gate *gate, const qg_caller *caller, qg_error *err)
{
    QG_TRY(qg_knowledge_get(&out->knowledge, engine, gate, err));
    const qg_policy *policy = out->knowledge->policy;
    out->caller = caller;
    out->tables = g_ptr_array_new();
    for (size_t i = 0; i < policy->table_count; i++)
        if (qg_table_is_open(&policy->tables[i], caller))
            g_ptr_array_add(out->tables, &policy->tables[i]);

    const qg_yaml *glossary = out->knowledge->settings->glossary;
    g_autoptr(GHashTable) hidden = glossary ? hidden_names(out) : NULL;
    out->glossary = g_ptr_array_new();
    for (size_t i = 0; glossary && i < glossary->count; i++)
        if (!g_hash_table_find(hidden, is_named_by, (void *)&glossary->items[i]))
            g_ptr_array_add(out->glossary, (void *)&glossary->items[i]);
    return QG_OK;
}

void qg_view_clear(qg_view *view)
{
    g_clear_pointer(&view->tables, g_ptr_array_unref);
    g_clear_pointer(&view->glossary, g_ptr_array_unref);
    g_clear_pointer(&view->knowledge, qg_knowledge_unref);
}

bool qg_view_accepts(const qg_view *view, const char *sql)
{
    g_autoptr(qg_scoped) scoped = NULL;
    qg_error refusal;
    return qg_gate_check(&scoped, view->knowledge->gate, view->caller, sql, strlen(sql), &refusal) == QG_OK;
}

bool qg_view_has_pair(const qg_view *view, const qg_verified *pair)
{
    return (!pair->tenant || g_strcmp0(pair->tenant, view->caller->tenant) == 0) &&
           qg_view_accepts(view, pair->sql);
}
