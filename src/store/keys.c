#include "store/keys.h"

#include "store/id.h"
#include "store/private.h"

enum { ID_BYTES = 6, SECRET_BYTES = 32 };

static void add_random_hex(qg_buf *out, size_t count)
{
    unsigned char bytes[SECRET_BYTES];
    qg_random_bytes(bytes, count);
    for (size_t i = 0; i < count; i++)
        qg_buf_printf(out, "%02x", bytes[i]);
}

/* A slow hash would add nothing: the secret is 256 random bits, not a password. */
static char *digest_of(const char *key)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, key, -1);
}

static char *id_of(const char *key)
{
    if (g_str_has_prefix(key, QG_KEY_PREFIX))
        key += strlen(QG_KEY_PREFIX);
    g_autofree char *id = g_strndup(key, strcspn(key, "_"));
    return g_utf8_make_valid(id, -1);
}

qg_status qg_key_create(char **out, qg_store *store, const char *name, const char *claims, qg_error *err)
{
    g_auto(qg_buf) key = QG_BUF(256);
    qg_buf_puts(&key, QG_KEY_PREFIX);
    add_random_hex(&key, ID_BYTES);
    qg_buf_putc(&key, '_');
    add_random_hex(&key, SECRET_BYTES);
    g_autofree char *digest = digest_of(qg_buf_text(&key));
    g_autofree char *id = id_of(qg_buf_text(&key));
    char now[QG_TIME_SIZE];
    qg_time_format(now, g_get_real_time() / 1000);
    QG_TRY(qg_store_run(store, QG_LINK_WRITE,
                        QG_STATEMENT("INSERT INTO querygate_keys (digest, id, name, claims, created_at) "
                                     "VALUES ($1, $2, $3, $4, $5)",
                                     digest, id, name, claims, now),
                        NULL, err));
    *out = qg_buf_steal(&key);
    return QG_OK;
}

static void keep_text(void *data, const char *const *values)
{
    *(char **)data = g_strdup(values[0]);
}

qg_status qg_key_find(char **out, qg_store *store, const char *key, qg_error *err)
{
    g_autofree char *digest = digest_of(key);
    *out = NULL;
    return qg_store_run(
        store, QG_LINK_READ,
        QG_STATEMENT("SELECT claims FROM querygate_keys WHERE digest = $1 AND revoked_at IS NULL", digest),
        &(qg_row_visitor){keep_text, (void *)out}, err);
}

qg_status qg_key_revoke(qg_store *store, const char *id, qg_error *err)
{
    g_autofree char *bare_id = id_of(id);
    char now[QG_TIME_SIZE];
    qg_time_format(now, g_get_real_time() / 1000);
    size_t count = 0;
    QG_TRY(qg_store_run(
        store, QG_LINK_WRITE,
        QG_STATEMENT(
            "UPDATE querygate_keys SET revoked_at = coalesce(revoked_at, $1) WHERE id = $2 RETURNING 1", now,
            bare_id),
        &(qg_row_visitor){qg_count_row, &count}, err));
    if (count > 0)
        return QG_OK;
    qg_fail(err, QG_INVALID, "not_found", "there is no API key with that id");
    return qg_hint(err, "`querygate key list` shows the ids.");
}

qg_status qg_key_list(qg_store *store, const qg_row_visitor *visitor, qg_error *err)
{
    qg_statement all = {.sql = "SELECT id, name, claims, created_at, revoked_at FROM querygate_keys "
                               "ORDER BY created_at, id"};
    return qg_store_run(store, QG_LINK_READ, all, visitor, err);
}
