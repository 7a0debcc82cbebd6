/* What the checks behind doctor.h share. */
#pragma once

#include "setup/doctor.h"

typedef struct qg_findings {
    const qg_report *report;
    qg_status worst;
} qg_findings;

/* A failure that is noted in this way counts as QG_INVALID. */
void qg_note(qg_findings *findings, const char *check, qg_health health, const char *remedy,
             const char *format, ...) G_GNUC_PRINTF(5, 6);
/* `remedy` serves where the error has no hint. */
void qg_note_failure(qg_findings *findings, const char *check, const qg_error *error, const char *remedy);

/* The role's privileges, row-level security and indexes, for the policy's tables. */
qg_status qg_check_tables(qg_findings *findings, qg_pool *pool, const qg_policy *policy, qg_error *err);
/* Whether the policy's filters and masks can run. Notes nothing for a policy that has none. */
void qg_check_expressions(qg_findings *findings, qg_pool *pool, const qg_gate *gate);
