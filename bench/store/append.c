/* Usage: bench_append CONFIG THREADS RECORDS. Appends typical records of 50 tenants, and prints the seconds.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "store/audit.h"

static atomic_long remaining;

static void *append_records(void *store)
{
    for (long n; (n = atomic_fetch_sub(&remaining, 1)) > 0;) {
        char id[QG_ID_SIZE], tenant[16], user[32];
        qg_id_new(id);
        g_snprintf(tenant, sizeof tenant, "%ld", n % 50);
        g_snprintf(user, sizeof user, "user%ld", n % 1000);
        qg_record record = {
            .id = id,
            .kind = "run",
            .status = n % 10000 ? "answered" : "blocked",
            .caller = {tenant, user, (const char *const[]){"support", "billing"}, 2, NULL},
            .sql = "SELECT status, count(*) FROM tickets GROUP BY status",
            .scoped_sql =
                "SELECT status, count(*) FROM public.tickets WHERE tenant_id = 7 AND access_group IN "
                "('billing', 'support') GROUP BY status LIMIT 1001",
            .policy_digest = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08",
            .columns_json =
                "[{\"name\":\"status\",\"type\":\"text\"},{\"name\":\"count\",\"type\":\"bigint\"}]",
            .rows_json = "[[\"open\",4000],[\"pending\",312],[\"closed\",18244]]",
            .row_count = 3,
        };
        qg_error err;
        if (qg_audit_append(store, &record, &err) != QG_OK)
            g_error("%s", err.message);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(qg_config) config = NULL;
    g_autoptr(qg_store) store = NULL;
    qg_error err = {.message = "usage: bench_append CONFIG THREADS RECORDS"};
    if (argc != 4 || qg_config_load(&config, argv[1], &err) != QG_OK ||
        qg_store_open(&store, config, &err) != QG_OK || qg_store_probe(store, &err) != QG_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    remaining = atol(argv[3]);
    gint64 start = g_get_monotonic_time();
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    for (int i = 0; i < atoi(argv[2]); i++)
        g_ptr_array_add(threads, g_thread_new(NULL, append_records, store));
    for (guint i = 0; i < threads->len; i++)
        g_thread_join(threads->pdata[i]);
    printf("%f\n", (double)(g_get_monotonic_time() - start) / G_USEC_PER_SEC);
    return 0;
}
