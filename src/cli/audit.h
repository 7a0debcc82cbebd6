/* What the audit commands share. */
#pragma once

#include "cli/cli.h"
#include "store/select.h"

/* A command's store, and the records that its options select. Declare it as `g_auto(…) = {0}`. */
typedef struct qg_audit_scope {
    qg_store *store;
    qg_audit_filter filter;
    qg_arena arena;
} qg_audit_scope;

/* Here --tenant, --user and --groups name no caller: they pick records. */
qg_status qg_audit_scope_open(qg_audit_scope *scope, const qg_cli *cli, qg_error *err);
void qg_audit_scope_clear(qg_audit_scope *scope);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_audit_scope, qg_audit_scope_clear)

/* Copies a record into the scope's arena. */
qg_status qg_audit_scope_read(const char *entry[QG_FIELD_COUNT], qg_audit_scope *scope, const char *id,
                              qg_error *err);

/* Visitors that print an entry as one line. */
void qg_print_entry_json(void *unused, const char *const *entry);
void qg_print_entry_csv(void *unused, const char *const *entry);
void qg_print_entry_csv_header(void);

/* Prints "label  text", with further lines indented. Nothing, if `text` is NULL or empty. */
void qg_print_field(const char *label, const char *text);
