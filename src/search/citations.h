/*
 * Passes a growing answer on, less any citation of a source that does not exist. Text that might be a
 * citation is held back until it is known, so a false one is never sent and then withdrawn.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

enum { QG_MOST_SOURCES = 20 };

typedef struct qg_citation_filter {
    GString *text;  /* what may be shown; it only grows, and each citation in it reads [n] */
    uint32_t cited; /* bit n is set once source n is cited */
    bool has_removed;

    unsigned source_count; /* at most QG_MOST_SOURCES */
    GString *space;        /* held, to go with a false citation */
    GString *bracket;      /* held since an opening bracket */
    bool is_nested;        /* in a bracket that was not a citation */
    bool is_code;
} qg_citation_filter;

qg_citation_filter qg_citation_filter_new(unsigned source_count);
/* Takes whole UTF-8 characters. */
void qg_citation_filter_add(qg_citation_filter *filter, const char *text);
void qg_citation_filter_finish(qg_citation_filter *filter);
void qg_citation_filter_clear(qg_citation_filter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_citation_filter, qg_citation_filter_clear)
