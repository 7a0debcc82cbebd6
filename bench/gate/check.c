/*
 * Usage: bench_check CONFIG SECONDS TENANT GROUP... < QUERIES
 * Times qg_gate_check beside libpg_query's bare parse, on queries that each end with a NUL. For check.py.
 */
#include <malloc.h>

#include "gate/gate.h"
#include "gate/pg.h"

typedef struct {
    qg_gate *gate;
    qg_caller caller;
    GPtrArray *queries;
    size_t refused;
} workload;

static void parse_all(workload *work)
{
    for (guint i = 0; i < work->queries->len; i++) {
        MemoryContext trees = pg_query_enter_memory_context();
        PgQueryInternalParsetreeAndError result = QG_RAW_PARSE(work->queries->pdata[i]);
        free(result.stderr_buffer);
        if (result.error)
            pg_query_free_error(result.error);
        pg_query_exit_memory_context(trees);
    }
}

static void check_all(workload *work)
{
    work->refused = 0;
    for (guint i = 0; i < work->queries->len; i++) {
        const char *sql = work->queries->pdata[i];
        qg_error err;
        g_autoptr(qg_scoped) scoped = NULL;
        work->refused += qg_gate_check(&scoped, work->gate, &work->caller, sql, strlen(sql), &err) != QG_OK;
    }
}

static double seconds_now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double time_pass(void (*pass)(workload *), workload *work)
{
    double start = seconds_now();
    pass(work);
    return seconds_now() - start;
}

static long status_kib(const char *field)
{
    g_autofree char *status = NULL;
    g_file_get_contents("/proc/self/status", &status, NULL, NULL);
    return strtol(strstr(status, field) + strlen(field), NULL, 10);
}

/* How far one pass raises the resident memory that holds data, once the heap has given back what is free. */
static long peak_kib(workload *work)
{
    check_all(work);
    malloc_trim(0);
    long before = status_kib("RssAnon:");
    mallopt(M_TRIM_THRESHOLD, INT_MAX);
    mallopt(M_MMAP_MAX, 0);
    check_all(work);
    return status_kib("RssAnon:") - before;
}

int main(int argc, char **argv)
{
    g_autofree char *text = NULL;
    gsize length = 0;
    if (argc < 4 || !g_file_get_contents("/dev/stdin", &text, &length, NULL))
        g_error("usage: bench_check CONFIG SECONDS TENANT GROUP... < QUERIES");
    qg_error err;
    g_autoptr(qg_gate) gate = NULL;
    if (qg_gate_open(&gate, argv[1], &err) != QG_OK)
        g_error("%s", err.message);
    g_autoptr(GPtrArray) queries = g_ptr_array_new();
    for (char *query = text; query < text + length; query += strlen(query) + 1)
        g_ptr_array_add(queries, query);
    workload work = {.gate = gate,
                     .caller = {.tenant = argv[3],
                                .groups = (const char *const *)argv + 4,
                                .group_count = (size_t)argc - 4},
                     .queries = queries};

    check_all(&work);
    double parse = 0;
    double check = 0;
    int passes = 0;
    for (; parse + check < g_ascii_strtod(argv[2], NULL); passes++) {
        parse += time_pass(parse_all, &work);
        check += time_pass(check_all, &work);
    }
    long peak = peak_kib(&work);
    g_print("{\"parse\": %g, \"check\": %g, \"refused\": %zu, \"peak_kib\": %ld}\n", parse / passes,
            check / passes, work.refused, peak);
    return 0;
}
