/*
 * The gate alone: scope one query to a caller, to run it with your own driver.
 *
 *   cc check.c $(pkg-config --cflags --libs querygate-gate) -o check
 *   ./check querygate.yaml TENANT 'SELECT count(*) FROM tickets' GROUP...
 */
#include <querygate/gate.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: check CONFIG TENANT SQL [GROUP...]\n", stderr);
        return QG_INVALID;
    }
    qg_caller caller = {
        .tenant = argv[2], .groups = (const char *const *)argv + 4, .group_count = (size_t)argc - 4};
    qg_gate *gate = NULL;
    qg_scoped *scoped = NULL;
    qg_error err;

    qg_status status = qg_gate_open(&gate, argv[1], &err);
    if (status == QG_OK)
        status = qg_gate_check(&scoped, gate, &caller, argv[3], strlen(argv[3]), &err);
    if (status == QG_OK)
        puts(qg_scoped_sql(scoped));
    else
        fprintf(stderr, "%s: %s\n%s\n", err.code, err.message, err.hint);

    qg_scoped_free(scoped);
    qg_gate_free(gate);
    return (int)status;
}
