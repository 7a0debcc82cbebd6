/* Our own tables, in SQLite or PostgreSQL: the `audit` section. Any number of threads may share a store. */
#pragma once

#include "base/config.h"

typedef struct qg_store qg_store;

/* How many threads can read at once. More wait, in no order. */
enum { QG_STORE_READERS = 8 };

/*
 * Reads the section and does no I/O. The store connects and makes its tables on first use, and again after
 * any failure, which is QG_UNAVAILABLE with the code "audit_unavailable". It does not keep `config`.
 */
qg_status qg_store_open(qg_store **out, const qg_config *config, qg_error *err);
void qg_store_free(qg_store *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_store, qg_store_free)

/* Does now the slow part of freeing: SQLite copies its log into the file. The store remains usable. */
void qg_store_disconnect(qg_store *store);

/* Makes one durable write that changes nothing, to learn whether a record could be written now. */
qg_status qg_store_probe(qg_store *store, qg_error *err);
/* The file's path, or the database's name and host. Never holds a password. */
const char *qg_store_location(const qg_store *store);
