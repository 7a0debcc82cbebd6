/* The commands that turn a question into search queries: rewrite and search. */
#include <jansson.h>

#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/output.h"

enum { QUERY_COLUMNS = 3, SOURCE_COLUMNS = 4 };

static const char *member(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static void print_line(FILE *stream, const char *before, const char *text)
{
    (void)fputs(before, stream);
    qg_print_text(stream, text);
    (void)fputc('\n', stream);
}

/* The answer words a model's failure for any reader. Whoever runs the command may see its cause. */
static void print_warnings(const qg_answer *answer, const json_t *json)
{
    const json_t *warnings = json_object_get(json, "warnings");
    const char *last_code = "";
    (void)fflush(stdout);
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        const char *code = member(json_array_get(warnings, i), "code");
        bool has_cause = g_str_equal(code, answer->model_failure.code);
        if (!g_str_equal(code, last_code))
            print_line(stderr, "warning: ",
                       has_cause ? answer->model_failure.message
                                 : member(json_array_get(warnings, i), "message"));
        last_code = code;
    }
    if (json_is_true(json_object_get(json, "fallback")))
        (void)fputs("The question was not rewritten, and stands as its own query.\n", stderr);
}

static void print_queries(const json_t *json, qg_format format)
{
    const json_t *queries = json_object_get(json, "queries");
    const char *is_fallback = json_is_true(json_object_get(json, "fallback")) ? "true" : "false";
    g_autoptr(GPtrArray) cells = g_ptr_array_new();
    if (format == QG_FORMAT_TABLE)
        print_line(stdout, "intent: ", member(json, "intent"));
    for (size_t i = 0; i < json_array_size(queries); i++) {
        const char *query = json_string_value(json_array_get(queries, i));
        if (format == QG_FORMAT_TABLE)
            print_line(stdout, "  ", query);
        const char *row[QUERY_COLUMNS] = {member(json, "intent"), query, is_fallback};
        for (int column = 0; column < QUERY_COLUMNS; column++)
            g_ptr_array_add(cells, (char *)row[column]);
    }
    if (format == QG_FORMAT_CSV)
        qg_print_grid(&(qg_grid){.names = QG_KEYS("intent", "query", "fallback"),
                                 .column_count = QUERY_COLUMNS,
                                 .cells = (const char **)cells->pdata,
                                 .row_count = json_array_size(queries)},
                      format);
}

static void print_sources_as_csv(const json_t *sources)
{
    const char *const *names = QG_KEYS("id", "title", "url", "text");
    size_t count = json_array_size(sources);
    g_autofree const char **cells = g_new(const char *, count *SOURCE_COLUMNS);
    for (size_t i = 0; i < count * SOURCE_COLUMNS; i++)
        cells[i] = member(json_array_get(sources, i / SOURCE_COLUMNS), names[i % SOURCE_COLUMNS]);
    qg_print_grid(
        &(qg_grid){.names = names, .column_count = SOURCE_COLUMNS, .cells = cells, .row_count = count},
        QG_FORMAT_CSV);
}

static void print_sources(const json_t *sources)
{
    enum { PREVIEW_LETTERS = 100 };
    if (!json_array_size(sources))
        puts("Nothing was found.");
    for (size_t i = 0; i < json_array_size(sources); i++) {
        const json_t *source = json_array_get(sources, i);
        const char *text = member(source, "text");
        glong letters = g_utf8_strlen(text, -1);
        g_autofree char *start = g_utf8_substring(text, 0, MIN(letters, PREVIEW_LETTERS));
        g_autofree char *entry = g_strdup_printf("[%zu] %s%s(%s)\n    %s%s", i + 1, member(source, "title"),
                                                 *member(source, "title") ? " " : "",
                                                 member(source, member(source, "url") ? "url" : "id"), start,
                                                 letters > PREVIEW_LETTERS ? "…" : "");
        print_line(stdout, "", entry);
    }
}

/* `data` records whether the answer has begun. */
static void print_event(void *data, const char *event, const char *text)
{
    bool *has_begun = data;
    json_auto_t *json = json_loads(text, 0, NULL);
    if (g_str_equal(event, "sources")) {
        print_sources(json_object_get(json, "sources"));
    } else if (g_str_equal(event, "token")) {
        if (!*has_begun)
            putchar('\n');
        *has_begun = true;
        qg_print_text(stdout, member(json, "text"));
    }
    (void)fflush(stdout);
}

static qg_status answer_question(qg_answer **out, const qg_cli *cli, qg_pipeline pipeline, qg_error *err)
{
    g_autofree char *question = NULL;
    QG_TRY(qg_cli_text(&question, cli, err));
    bool has_begun = false;
    qg_observer observer = {.on_event = cli->format == QG_FORMAT_TABLE ? print_event : NULL,
                            .is_cancelled = qg_cli_interruptible()->is_cancelled,
                            .data = &has_begun};
    qg_request request = {.caller = cli->caller, .text = question, .observer = &observer};
    qg_status status = pipeline(out, cli->engine, &request, err);
    if (has_begun)
        putchar('\n');
    return status;
}

static qg_status rewrite(const qg_cli *cli, qg_error *err)
{
    if (cli->batch)
        return qg_batch(cli, "question", qg_rewrite, err);
    g_autoptr(qg_answer) answer = NULL;
    QG_TRY(answer_question(&answer, cli, qg_rewrite, err));
    json_auto_t *json = json_loads(answer->json, 0, NULL);
    if (cli->format == QG_FORMAT_JSON)
        qg_print_json(answer->json);
    else
        print_queries(json, cli->format);
    print_warnings(answer, json);
    return QG_OK;
}

static qg_status search(const qg_cli *cli, qg_error *err)
{
    if (cli->batch)
        return qg_batch(cli, "question", qg_search, err);
    g_autoptr(qg_answer) answer = NULL;
    QG_TRY(answer_question(&answer, cli, qg_search, err));
    if (qg_answer_refusal(answer))
        return qg_print_answer(cli, answer);
    json_auto_t *json = json_loads(answer->json, 0, NULL);
    if (cli->format == QG_FORMAT_JSON)
        qg_print_json(answer->json);
    if (cli->format == QG_FORMAT_CSV)
        print_sources_as_csv(json_object_get(json, "sources"));
    print_warnings(answer, json);
    if (answer->no_access && cli->format != QG_FORMAT_JSON)
        qg_print_no_access();
    return QG_OK;
}

const qg_command qg_command_rewrite = {
    .name = "rewrite",
    .usage = "[QUESTION]",
    .summary = "Turn a question into an intent and search queries",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT | QG_TAKES_BATCH,
    .max_arguments = 1,
    .run = rewrite,
};

const qg_command qg_command_search = {
    .name = "search",
    .usage = "[QUESTION]",
    .summary = "Find sources that the caller may read, and answer with citations",
    .takes = QG_TAKES_CONFIG | QG_TAKES_CALLER | QG_TAKES_FORMAT | QG_TAKES_BATCH,
    .max_arguments = 1,
    .run = search,
};
