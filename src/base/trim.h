/* White space at the ends of text, as Unicode knows it. */
#pragma once

#include <stddef.h>

/* Narrows `*length` bytes of valid UTF-8 to what lies between the white space, and returns where that starts.
 */
const char *qg_trim(size_t *length, const char *text);
