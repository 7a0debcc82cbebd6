/* What every querygate call shares: statuses, errors, the caller and progress. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
#define QG_API extern "C" __attribute__((visibility("default")))
#else
#define QG_API __attribute__((visibility("default")))
#endif

/* The first four are also the command's exit statuses. */
typedef enum qg_status {
    QG_OK = 0,
    QG_REFUSED = 1,     /* the query or the model's reply breaks a rule */
    QG_INVALID = 2,     /* a bad argument or configuration */
    QG_UNAVAILABLE = 3, /* the database, model or audit store failed */
    QG_CANCELLED = 4    /* the observer asked to stop */
} qg_status;

/* Filled by a call that does not return QG_OK. It owns no memory, so it may be copied. */
typedef struct qg_error {
    qg_status status;
    int position;      /* in the SQL, in characters from 0; -1 if there is none */
    char code[40];     /* stable, such as "unknown_column" */
    char message[512]; /* what is wrong */
    char hint[512];    /* what to do about it; may be empty */
} qg_error;

/* Who is asking. A rule whose part of the caller is NULL or empty matches no rows. */
typedef struct qg_caller {
    const char *tenant;
    const char *user;
    const char *const *groups;
    size_t group_count;
    const char *time_zone; /* NULL for the configured one */
} qg_caller;

/* Follows a request, on the thread that made it. Either function may be NULL. */
typedef struct qg_observer {
    /* `event` is "status", "sources" or "token", and `json` is its object on one line. */
    void (*on_event)(void *data, const char *event, const char *json);
    /* Asked at least ten times a second while the request waits on the model or the database. */
    bool (*is_cancelled)(void *data);
    void *data;
} qg_observer;
