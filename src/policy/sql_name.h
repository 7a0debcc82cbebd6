/* Names as the configuration spells them, which is as SQL does. */
#pragma once

#include <stdbool.h>

enum { QG_NAME_SIZE = 64 };

typedef struct qg_sql_name {
    char schema[QG_NAME_SIZE]; /* empty if there is none */
    char name[QG_NAME_SIZE];
} qg_sql_name;

/* Reads `name` or `schema.name`, folding the case of each part unless it is in double quotes. */
bool qg_sql_name_parse(qg_sql_name *out, const char *text);
