#include "model/processor.h"

#include <string.h>

GStrv qg_processor_flags(void)
{
    g_autofree char *text = NULL;
    g_file_get_contents("/proc/cpuinfo", &text, NULL, NULL);
    /* Every core has a paragraph, and the first speaks for all. */
    char *end = text ? strstr(text, "\n\n") : NULL;
    if (end)
        *end = '\0';
    return g_strsplit_set(text ? text : "", " \n", -1);
}
