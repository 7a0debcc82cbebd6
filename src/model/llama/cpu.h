/* What this machine offers llama.cpp. */
#pragma once

#include <glib.h>

int qg_cpu_cores(void);
/* Appends each name with a space after it. */
void qg_cpu_list_instructions(GString *used, GString *unused);
