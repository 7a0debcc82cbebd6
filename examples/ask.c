/*
 * The whole way through: a question in, a caller's rows out, and a record in the audit.
 *
 *   cc ask.c $(pkg-config --cflags --libs querygate) -o ask
 *   ./ask querygate.yaml TENANT 'How many tickets are open?' GROUP...
 */
#include <querygate/querygate.h>
#include <stdio.h>

static void show_progress(void *stream, const char *event, const char *json)
{
    fprintf(stream, "%s %s\n", event, json);
}

static qg_status report(const qg_error *err)
{
    fprintf(stderr, "%s: %s\n", err->code, err->message);
    return err->status;
}

static qg_status print_rows(const qg_answer *answer)
{
    if (qg_answer_refusal(answer))
        return report(qg_answer_refusal(answer));
    for (size_t row = 0; row < qg_answer_row_count(answer); row++) {
        for (size_t column = 0; column < qg_answer_column_count(answer); column++) {
            const char *value = qg_answer_value(answer, row, column);
            printf("%s%s=%s", column ? " " : "", qg_answer_column_name(answer, column),
                   value ? value : "null");
        }
        putchar('\n');
    }
    if (qg_answer_truncated(answer))
        fputs("There are more rows than the policy's max_rows.\n", stderr);
    return QG_OK;
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        fputs("usage: ask CONFIG TENANT QUESTION [GROUP...]\n", stderr);
        return QG_INVALID;
    }
    qg_request request = {
        .caller = {.tenant = argv[2],
                   .groups = (const char *const *)argv + 4,
                   .group_count = (size_t)argc - 4},
        .text = argv[3],
        .observer = &(qg_observer){.on_event = show_progress, .data = stderr},
    };
    qg_engine *engine = NULL;
    qg_answer *answer = NULL;
    qg_error err;

    qg_status status = qg_engine_open(&engine, argv[1], &err);
    if (status == QG_OK)
        status = qg_ask(&answer, engine, &request, &err);
    status = status == QG_OK ? print_rows(answer) : report(&err);

    qg_answer_free(answer);
    qg_engine_free(engine);
    return (int)status;
}
