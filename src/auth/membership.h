/* A caller's tenant and groups from the user's own tables: the `auth.membership` section. */
#pragma once

#include "auth/claims.h"

typedef struct qg_membership qg_membership;

qg_status qg_membership_open(qg_membership **out, const qg_yaml *section, const char *user_claim,
                             qg_error *err);
void qg_membership_free(qg_membership *membership);

/* Runs the lookup for nobody, and for no rows. */
qg_status qg_membership_try(qg_membership *membership, qg_error *err);

int qg_membership_connections(const qg_membership *membership);
/* The claims that the lookup is given, as one text. */
const char *qg_membership_member(const qg_membership *membership, qg_arena *arena, const json_t *claims);

/* Replaces the identity's tenant and groups, and its user if the lookup gives one. `tenant` may be NULL. */
qg_status qg_membership_resolve(qg_identity *identity, qg_membership *membership, const char *tenant,
                                const qg_observer *observer, qg_error *err);
