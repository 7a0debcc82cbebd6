/*
 * The configuration file as a strict tree. Each part reads its own section, and every failure is
 * QG_INVALID with the file and line. Nodes and their strings live as long as the qg_config.
 */
#pragma once

#include "base/error.h"

typedef enum { QG_YAML_NULL, QG_YAML_SCALAR, QG_YAML_LIST, QG_YAML_MAP } qg_yaml_kind;

typedef struct qg_yaml {
    qg_yaml_kind kind;
    int line;
    const char *key;  /* within a map */
    const char *text; /* of a scalar */
    const struct qg_yaml *items;
    size_t count;
    struct qg_config *config;
} qg_yaml;

typedef struct qg_config qg_config;

/* The names that a file's top level may hold, ending with NULL. */
extern const char *const qg_config_sections[];

/* Refuses repeated keys and unknown sections. */
qg_status qg_config_load(qg_config **out, const char *path, qg_error *err);
/* The same for text that stands for the file at `path`. */
qg_status qg_config_parse(qg_config **out, const char *path, const char *text, size_t length, qg_error *err);
void qg_config_free(qg_config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(qg_config, qg_config_free)

const char *qg_config_path(const qg_config *config);
/* A top-level section, or NULL. */
const qg_yaml *qg_config_section(const qg_config *config, const char *name);
/* Joins a relative path to the file's folder. Free it with g_free. */
char *qg_config_resolve(const qg_config *config, const char *path);

/* Everything below takes a NULL `map` as an empty one. */

const qg_yaml *qg_yaml_get(const qg_yaml *map, const char *key);
/* Requires a map with no keys but the NULL-terminated `known`; names the nearest otherwise. */
qg_status qg_yaml_only(const qg_yaml *map, const char *const *known, qg_error *err);
#define QG_KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Each leaves `*out` alone when the key is absent, so set the default first. A key with no value fails. */
qg_status qg_yaml_string(const char **out, const qg_yaml *map, const char *key, qg_error *err);
qg_status qg_yaml_int(int *out, const qg_yaml *map, const char *key, int min, int max, qg_error *err);
qg_status qg_yaml_bool(bool *out, const qg_yaml *map, const char *key, qg_error *err);
/* Gives the index of the value among the NULL-terminated `choices`. */
qg_status qg_yaml_choice(int *out, const qg_yaml *map, const char *key, const char *const *choices,
                         qg_error *err);
/* Gives a list whose items are all scalars. */
qg_status qg_yaml_strings(const qg_yaml **out, const qg_yaml *map, const char *key, qg_error *err);

/* Fails with "file:line: message". */
qg_status qg_yaml_fail(const qg_yaml *node, qg_error *err, const char *format, ...) G_GNUC_PRINTF(3, 4);
