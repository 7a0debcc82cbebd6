/* The time inside an id. */
#pragma once

#include "store/record.h"

/* Such as 2027-01-31T09:30:00.000Z, and its terminator. */
enum { QG_TIME_SIZE = 25 };

void qg_time_format(char text[QG_TIME_SIZE], int64_t ms);

bool qg_id_is_valid(const char *id);
/* Milliseconds since 1970. */
int64_t qg_id_time(const char *id);
/* Text that sorts after every id made before that moment, and before all others. */
void qg_id_floor(char id[QG_ID_SIZE], int64_t ms);

/* From the kernel's generator; at most 256 bytes. */
void qg_random_bytes(void *bytes, size_t size);
