/* Where passages come from. Each source runs all of a search's queries at once and fuses their rankings. */
#pragma once

#include "engine/run.h"

enum { QG_LONGEST_EXCERPT = 1000 /* bytes */ };

/* Its text is UTF-8 on one line, without control characters. */
typedef struct qg_hit {
    char *id;
    char *title; /* may be empty */
    char *url;   /* http or https, or NULL */
    char *text;
    double score;
} qg_hit;

/* Tidies and copies what a source found. All but `id` may be NULL. */
qg_hit *qg_hit_new(const char *id, const char *title, const char *url, const char *text);
void qg_hit_free(void *hit);

/* What to look for. Any may be NULL, though a search always includes its question. */
typedef struct qg_queries {
    const char *question;
    char *const *rewrites;
    const char *passage;
} qg_queries;

typedef struct qg_retrieval {
    GPtrArray *hits;  /* of qg_hit, best first */
    qg_error partial; /* why some may be missing; its status is QG_OK if none are */
} qg_retrieval;

void qg_retrieval_clear(qg_retrieval *retrieval);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(qg_retrieval, qg_retrieval_clear)

typedef struct qg_source {
    const char *name; /* of its key in the `search` section */
    bool needs_gate;
    /* Reads that key's map into settings, for g_free. */
    qg_status (*configure)(void **out, const qg_yaml *map, qg_error *err);
    /* Holds the settings against the policy. Only for a source that needs the gate. */
    qg_status (*check)(const void *settings, const qg_policy *policy, qg_error *err);
    /* Adds up to `limit` hits to `out`. */
    qg_status (*retrieve)(qg_retrieval *out, const void *settings, qg_job *job, const qg_queries *queries,
                          int limit, qg_error *err);
} qg_source;

extern const qg_source qg_source_documents;
extern const qg_source qg_source_web;

/* The `search` section. */
typedef struct qg_searcher {
    const qg_source *source;
    void *settings;
    int max_sources;
    bool writes_passage;
} qg_searcher;

/* Borrowed from the engine. */
qg_status qg_searcher_get(const qg_searcher **out, qg_engine *engine, qg_error *err);
/* Finds a mistake in the section now, for a service. Names wait for the first search if the database is down.
 */
qg_status qg_searcher_check(qg_engine *engine, qg_error *err);
/* Starts a job of the kind that the source needs. */
qg_status qg_searcher_start(qg_job *job, const qg_searcher *searcher, qg_engine *engine,
                            const qg_request *request, qg_error *err);
/* Leaves out any query that repeats the question. `out` must be cleared whatever the status. */
qg_status qg_retrieve(qg_retrieval *out, const qg_searcher *searcher, qg_job *job, qg_queries queries,
                      int limit, qg_error *err);
