#include "engine/engine.h"

#include <stdatomic.h>

#include "base/config_path.h"
#include "db/catalog.h"
#include "model/model.h"
#include "store/store.h"

/* One part of the engine, open or not yet. */
typedef struct entry {
    const qg_slot *slot;
    _Atomic(void *) state; /* NULL until it is open */
    GMutex opening;
    atomic_uint failures;
    qg_error last_failure;
    struct entry *next;
} entry;

struct qg_engine {
    qg_config *config;
    char *config_path;        /* absolute, so that a reload finds it wherever the process has moved to */
    GMutex lock;              /* for adding to `entries` and `opened`, and for `gate` */
    _Atomic(entry *) entries; /* only grows, so it is read without the lock */
    GSList *opened;           /* the latest first */
    qg_gate *gate;
    GMutex reloading;
};

const char *qg_version(void)
{
    return QG_VERSION;
}

qg_engine *qg_engine_new(qg_config *config)
{
    qg_engine *engine = g_new0(qg_engine, 1);
    engine->config = config;
    engine->config_path = g_canonicalize_filename(qg_config_path(config), NULL);
    g_mutex_init(&engine->lock);
    g_mutex_init(&engine->reloading);
    return engine;
}

qg_status qg_engine_open(qg_engine **out, const char *config_path, qg_error *err)
{
    *out = NULL;
    qg_config *config = NULL;
    QG_TRY(qg_config_load(&config, qg_config_default_path(config_path), err));
    *out = qg_engine_new(config);
    return QG_OK;
}

static void close_entry(void *opened)
{
    entry *part = opened;
    if (part->slot->free)
        part->slot->free(part->state);
}

void qg_engine_free(qg_engine *engine)
{
    if (!engine)
        return;
    g_slist_free_full(engine->opened, close_entry);
    for (entry *part = engine->entries, *next; part; part = next) {
        next = part->next;
        g_mutex_clear(&part->opening);
        g_free(part);
    }
    g_clear_pointer(&engine->gate, qg_gate_free);
    g_mutex_clear(&engine->reloading);
    g_mutex_clear(&engine->lock);
    g_free(engine->config_path);
    qg_config_free(engine->config);
    g_free(engine);
}

const qg_config *qg_engine_config(const qg_engine *engine)
{
    return engine->config;
}

static entry *find_entry(qg_engine *engine, const qg_slot *slot)
{
    entry *part = engine->entries;
    while (part && part->slot != slot)
        part = part->next;
    return part;
}

static entry *add_entry(qg_engine *engine, const qg_slot *slot)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&engine->lock);
    entry *part = find_entry(engine, slot);
    if (!part) {
        part = g_new0(entry, 1);
        part->slot = slot;
        g_mutex_init(&part->opening);
        part->next = engine->entries;
        engine->entries = part;
    }
    return part;
}

static qg_status open_entry(qg_engine *engine, entry *part, qg_error *err)
{
    unsigned failures = part->failures;
    g_autoptr(GMutexLocker) opening G_GNUC_UNUSED = g_mutex_locker_new(&part->opening);
    if (part->state)
        return QG_OK;
    /* Those who waited for an attempt share its failure, and do not each wait out a timeout in turn. */
    void *state = NULL;
    if (part->failures != failures || part->slot->open(&state, engine, &part->last_failure) != QG_OK) {
        part->failures += part->failures == failures;
        *err = part->last_failure;
        return err->status;
    }
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&engine->lock);
    engine->opened = g_slist_prepend(engine->opened, part);
    part->state = state;
    return QG_OK;
}

qg_status qg_engine_slot(void **out, qg_engine *engine, const qg_slot *slot, qg_error *err)
{
    entry *part = find_entry(engine, slot);
    if (!part)
        part = add_entry(engine, slot);
    if (!part->state)
        QG_TRY(open_entry(engine, part, err));
    *out = part->state;
    return QG_OK;
}

static qg_status open_pool(void **out, qg_engine *engine, qg_error *err)
{
    return qg_pool_open((qg_pool **)out, engine->config, err);
}

qg_status qg_engine_pool(qg_pool **out, qg_engine *engine, qg_error *err)
{
    static const qg_slot slot = {open_pool, (GDestroyNotify)qg_pool_free};
    return qg_engine_slot((void **)out, engine, &slot, err);
}

static qg_status open_model(void **out, qg_engine *engine, qg_error *err)
{
    return qg_model_from_config((qg_model **)out, engine->config, err);
}

qg_status qg_engine_model(qg_model **out, qg_engine *engine, qg_error *err)
{
    static const qg_slot slot = {open_model, (GDestroyNotify)qg_model_free};
    return qg_engine_slot((void **)out, engine, &slot, err);
}

static qg_status open_store(void **out, qg_engine *engine, qg_error *err)
{
    return qg_store_open((qg_store **)out, engine->config, err);
}

qg_status qg_engine_store(qg_store **out, qg_engine *engine, qg_error *err)
{
    static const qg_slot slot = {open_store, (GDestroyNotify)qg_store_free};
    return qg_engine_slot((void **)out, engine, &slot, err);
}

/* Makes the policy in `config` the current one. Call it while holding `reloading`. */
static qg_status load_gate(qg_engine *engine, const qg_config *config, qg_error *err)
{
    qg_pool *pool = NULL;
    QG_TRY(qg_engine_pool(&pool, engine, err));
    qg_gate *gate = NULL;
    QG_TRY(qg_gate_load(&gate, pool, config, err));
    g_mutex_lock(&engine->lock);
    qg_gate *replaced = engine->gate;
    engine->gate = gate;
    g_mutex_unlock(&engine->lock);
    qg_gate_free(replaced);
    return QG_OK;
}

static qg_status load_first_gate(void **out, qg_engine *engine, qg_error *err)
{
    g_autoptr(GMutexLocker) reloading G_GNUC_UNUSED = g_mutex_locker_new(&engine->reloading);
    *out = engine;
    return engine->gate ? QG_OK : load_gate(engine, engine->config, err);
}

qg_status qg_engine_gate(qg_gate **out, qg_engine *engine, qg_error *err)
{
    static const qg_slot slot = {load_first_gate, NULL};
    void *loaded = NULL;
    QG_TRY(qg_engine_slot(&loaded, engine, &slot, err));
    g_mutex_lock(&engine->lock);
    *out = qg_gate_ref(engine->gate);
    g_mutex_unlock(&engine->lock);
    return QG_OK;
}

qg_status qg_engine_reload(qg_engine *engine, qg_error *err)
{
    g_autoptr(GMutexLocker) reloading G_GNUC_UNUSED = g_mutex_locker_new(&engine->reloading);
    g_autoptr(qg_config) config = NULL;
    QG_TRY(qg_config_load(&config, engine->config_path, err));
    return load_gate(engine, config, err);
}
