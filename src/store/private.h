/* What the store's own files share. */
#pragma once

#include "store/link.h"
#include "store/store.h"

struct qg_store {
    char *location;
    const qg_driver *driver;
    bool keeps_rows;
    qg_links *writer; /* the audit's alone, so that readers never delay an answer */
    qg_links *links;

    GMutex lock;
    GQueue waiting; /* records for the next commit */
    bool is_committing;
};

/* Turns a link's failure into the store's, and passes `status` on. */
qg_status qg_store_explain(const qg_store *store, qg_status status, qg_error *err);

/* One statement as a transaction. `visitor` may be NULL. */
qg_status qg_store_run(qg_store *store, qg_link_mode mode, qg_statement statement,
                       const qg_row_visitor *visitor, qg_error *err);

/* A visitor for a size_t. */
void qg_count_row(void *count, const char *const *values);
