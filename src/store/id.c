#include "store/id.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define LAST_MS ((INT64_C(1) << 48) - 1)

void qg_random_bytes(void *bytes, size_t size)
{
    if (getentropy(bytes, size) != 0)
        g_error("the kernel gives no random bytes");
}

static void format_id(char id[QG_ID_SIZE], uint64_t high, uint64_t low)
{
    size_t at = 0;
    for (int digit = 0; digit < 32; digit++) {
        if (digit == 8 || digit == 12 || digit == 16 || digit == 20)
            id[at++] = '-';
        id[at++] = "0123456789abcdef"[((digit < 16 ? high : low) >> (60 - 4 * (digit % 16))) & 15];
    }
    id[at] = '\0';
}

/* RFC 9562, with the fraction of the millisecond in the 12 bits after the version. */
void qg_id_new(char id[QG_ID_SIZE])
{
    uint64_t now_us = (uint64_t)g_get_real_time();
    uint64_t noise;
    qg_random_bytes(&noise, sizeof noise);
    format_id(id, (now_us / 1000) << 16 | 0x7000 | (now_us % 1000) * 4096 / 1000,
              noise >> 2 | UINT64_C(1) << 63);
}

void qg_id_floor(char id[QG_ID_SIZE], int64_t ms)
{
    format_id(id, (uint64_t)CLAMP(ms, 0, LAST_MS) << 16, 0);
}

bool qg_id_is_valid(const char *id)
{
    return id && g_uuid_string_is_valid(id);
}

int64_t qg_id_time(const char *id)
{
    return g_ascii_strtoll(id, NULL, 16) << 16 | g_ascii_strtoll(id + 9, NULL, 16);
}

void qg_time_format(char text[QG_TIME_SIZE], int64_t ms)
{
    time_t seconds = ms / 1000;
    struct tm utc;
    size_t length = strftime(text, QG_TIME_SIZE, "%Y-%m-%dT%H:%M:%S", gmtime_r(&seconds, &utc));
    g_snprintf(text + length, QG_TIME_SIZE - length, ".%03dZ", (int)(ms % 1000));
}
