#include "setup/doctor.h"

#include "cli/commands.h"
#include "cli/output.h"

static const char *const health_names[] = {[QG_HEALTH_OK] = "ok",
                                           [QG_HEALTH_WARNING] = "warning",
                                           [QG_HEALTH_FAILED] = "failed",
                                           [QG_HEALTH_SKIPPED] = "skipped"};

static void print_finding(void *data G_GNUC_UNUSED, const qg_finding *finding)
{
    printf("%-8s %s: ", health_names[finding->health], finding->check);
    qg_print_text(stdout, finding->detail);
    g_auto(GStrv) lines = g_strsplit(finding->remedy ? finding->remedy : "", "\n", -1);
    for (char **line = lines; *line; line++) {
        printf("\n%11s", "");
        qg_print_text(stdout, *line);
    }
    putchar('\n');
    (void)fflush(stdout);
}

static void add_json(void *json, const qg_finding *finding)
{
    qg_buf *out = json;
    qg_buf_printf(out, "%s{\"check\":\"%s\",\"status\":\"%s\",\"detail\":", out->length ? "," : "",
                  finding->check, health_names[finding->health]);
    qg_buf_json(out, finding->detail);
    qg_buf_puts(out, ",\"remedy\":");
    qg_buf_json(out, finding->remedy);
    qg_buf_putc(out, '}');
}

static qg_status doctor(const qg_cli *cli, qg_error *err)
{
    if (cli->format == QG_FORMAT_CSV)
        return qg_fail(err, QG_INVALID, "usage", "doctor writes a table or json, not csv");
    if (cli->format == QG_FORMAT_TABLE)
        return qg_doctor(cli->engine, &(qg_report){.add = print_finding});
    g_auto(qg_buf) checks = QG_BUF(G_MAXINT);
    qg_status status = qg_doctor(cli->engine, &(qg_report){add_json, &checks});
    g_autofree char *json = g_strdup_printf("{\"ok\":%s,\"checks\":[%s]}", status == QG_OK ? "true" : "false",
                                            qg_buf_text(&checks));
    qg_print_json(json);
    return status;
}

const qg_command qg_command_doctor = {
    .name = "doctor",
    .summary = "Check the database, role, indexes, model and audit store",
    .takes = QG_TAKES_CONFIG | QG_TAKES_FORMAT,
    .run = doctor,
};
