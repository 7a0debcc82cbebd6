/* Every command, in the order of `querygate --help`. X(name) stands for `const qg_command qg_command_name`.
 */
#pragma once

#include "cli/cli.h"

/* clang-format off */
#define QG_COMMANDS(X) \
    /* questions */ \
    X(ask) \
    X(check) \
    X(run) \
    X(eval) \
    /* search */ \
    X(rewrite) \
    X(search) \
    X(eval_retrieval) \
    /* services */ \
    X(serve) \
    X(mcp) \
    /* the audit and credentials */ \
    X(audit_list) \
    X(audit_show) \
    X(audit_replay) \
    X(audit_export) \
    X(audit_prune) \
    X(audit_erase) \
    X(token) \
    X(key_create) \
    X(key_list) \
    X(key_revoke) \
    /* setting up */ \
    X(init) \
    X(doctor)
/* clang-format on */

#define QG_DECLARE_COMMAND(name) extern const qg_command qg_command_##name;
QG_COMMANDS(QG_DECLARE_COMMAND)
