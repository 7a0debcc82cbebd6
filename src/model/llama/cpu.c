#include "model/llama/cpu.h"

#include <llama.h>
#include <sched.h>
#include <string.h>

#include "model/processor.h"

/* A second thread on a core only slows matrix products down. */
static int physical_cores(void)
{
    cpu_set_t allowed;
    int processors = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                         : (int)g_get_num_processors();
    g_autofree char *smt = NULL;
    g_file_get_contents("/sys/devices/system/cpu/smt/active", &smt, NULL, NULL);
    return smt && *smt == '1' && processors > 2 ? processors / 2 : processors;
}

/* A container sees all of its host's cores, but may have the time of only a few. */
static int quota_in_cores(void)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/sys/fs/cgroup/cpu.max", &text, NULL, NULL))
        return G_MAXINT;
    char *rest = NULL;
    guint64 quota = g_ascii_strtoull(text, &rest, 10);
    guint64 period = g_ascii_strtoull(rest, NULL, 10);
    return quota && period ? (int)CLAMP(quota / period, 1, G_MAXINT) : G_MAXINT;
}

int qg_cpu_cores(void)
{
    int cores = physical_cores();
    int quota = quota_in_cores();
    return MIN(cores, quota);
}

/* As llama.cpp and as Linux name them, for x86 and then Arm. */
static const struct {
    const char *name;
    const char *flag;
} instructions[] = {
    {"AVX", "avx"},
    {"AVX2", "avx2"},
    {"FMA", "fma"},
    {"F16C", "f16c"},
    {"AVX_VNNI", "avx_vnni"},
    {"AVX512", "avx512f"},
    {"AVX512_VNNI", "avx512_vnni"},
    {"NEON", "asimd"},
    {"DOTPROD", "asimddp"},
    {"MATMUL_INT8", "i8mm"},
    {"SVE", "sve"},
};

void qg_cpu_list_instructions(GString *used, GString *unused)
{
    /* llama.cpp writes its answer in one static string. */
    G_LOCK_DEFINE_STATIC(system_info);
    G_LOCK(system_info);
    g_autofree char *build = g_strdup(llama_print_system_info());
    G_UNLOCK(system_info);
    g_auto(GStrv) flags = qg_processor_flags();
    for (size_t i = 0; i < G_N_ELEMENTS(instructions); i++) {
        g_autofree char *enabled = g_strdup_printf(" %s = 1", instructions[i].name);
        if (strstr(build, enabled))
            g_string_append_printf(used, "%s ", instructions[i].name);
        else if (g_strv_contains((const char *const *)flags, instructions[i].flag))
            g_string_append_printf(unused, "%s ", instructions[i].name);
    }
}
