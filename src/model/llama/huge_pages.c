/*
 * Every step reads all the weights and the whole context, and attention touches a new small page for each
 * token. Huge pages spare the processor those lookups, and the kernel most faults while loading.
 *
 * llama.cpp has no setting for this. But it allocates through two exported functions, and this module comes
 * before it in the dynamic linker's search. A libllama that binds its own calls merely keeps small pages.
 */
#include <stdlib.h>
#include <sys/mman.h>

#include "querygate/types.h"

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

QG_API void *ggml_aligned_malloc(size_t size);
QG_API void ggml_aligned_free(void *memory, size_t size);

void *ggml_aligned_malloc(size_t size)
{
    void *memory = NULL;
    if (size == 0 || posix_memalign(&memory, size < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, size) != 0)
        return NULL;
    if (size >= HUGE_PAGE)
        madvise(memory, size, MADV_HUGEPAGE);
    return memory;
}

void ggml_aligned_free(void *memory, size_t size)
{
    (void)size;
    free(memory);
}
