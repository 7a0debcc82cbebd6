/* A progress bar on standard error, drawn only if that is a terminal. */
#pragma once

#include <stddef.h>

/* Redraws the bar, and erases it once `done` reaches `total`. */
void qg_progress(const char *label, size_t done, size_t total);
