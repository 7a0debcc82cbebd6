#include "cli/progress.h"

#include <stdio.h>
#include <unistd.h>

enum { WIDTH = 30 };

void qg_progress(const char *label, size_t done, size_t total)
{
    if (!isatty(STDERR_FILENO))
        return;
    fputs("\r\033[K", stderr);
    if (done >= total)
        return;
    char bar[WIDTH + 1] = "";
    for (size_t i = 0; i < WIDTH; i++)
        bar[i] = i < done * WIDTH / total ? '#' : '.';
    fprintf(stderr, "%s [%s] %zu/%zu", label, bar, done, total);
}
