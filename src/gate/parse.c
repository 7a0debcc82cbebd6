#include "gate/parse.h"

#include <mb/pg_wchar.h>
#include <parser/scanner.h>
#include <pthread.h>

enum {
    SHALLOW_TEXT_BYTES = 600, /* too short to nest deeply enough to trouble a 256 KiB stack */
    AMPLE_STACK_BYTES = 4 * 1024 * 1024,
    OWN_STACK_BYTES = 16 * 1024 * 1024
};

static pthread_key_t thread_exit_key;

static void release_thread(void *unused)
{
    (void)unused;
    pg_query_exit();
    pg_query_initialized = 0;
}

static void create_key(void)
{
    pthread_key_create(&thread_exit_key, release_thread);
}

/* Stands in for pg_query_init, which uses up a pthread key for each thread and fails after 1,024. */
static void prepare_thread(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (pg_query_initialized)
        return;
    pg_query_initialized = 1;
    MemoryContextInit();
    SetDatabaseEncoding(PG_UTF8);
    pthread_once(&once, create_key);
    pthread_setspecific(thread_exit_key, &thread_exit_key);
}

static bool has_ample_stack(void)
{
    static _Thread_local char *lowest;
    static _Thread_local size_t size;
    pthread_attr_t attributes;
    if (!lowest && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, (void **)&lowest, &size);
        pthread_attr_destroy(&attributes);
    }
    uintptr_t room = (uintptr_t)__builtin_frame_address(0) - (uintptr_t)lowest;
    return room >= AMPLE_STACK_BYTES && room <= size; /* beyond `size`, this is a coroutine's stack */
}

typedef struct task {
    qg_parser_job *job;
    void *data;
    qg_error *err;
    qg_status status;
} task;

static void *run_task(void *argument)
{
    task *t = argument;
    prepare_thread();
    MemoryContext trees = pg_query_enter_memory_context();
    t->status = t->job(t->data, t->err);
    pg_query_exit_memory_context(trees);
    return NULL;
}

qg_status qg_with_parser(qg_parser_job *job, void *data, size_t length, qg_error *err)
{
    task t = {job, data, err, QG_REFUSED};
    if (length <= SHALLOW_TEXT_BYTES || has_ample_stack()) {
        run_task(&t);
        return t.status;
    }
    /* The parser's own error paths recurse without a bound, so a limit of ours could not protect the host. */
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, OWN_STACK_BYTES);
    int problem = pthread_create(&thread, &attributes, run_task, &t);
    pthread_attr_destroy(&attributes);
    if (problem)
        return qg_fail(err, QG_UNAVAILABLE, "no_thread", "cannot start a thread: %s", g_strerror(problem));
    pthread_join(thread, NULL);
    return t.status;
}

static void blank_scanned_comments(char *copy, const char *text)
{
    struct {
        core_yy_extra_type state;
        char patched_fields[64]; /* libpg_query's struct is longer than the server's */
    } extra;
    core_yyscan_t scanner = scanner_init(text, &extra.state, &ScanKeywords, ScanKeywordTokens);
    int comment_start = -1;
    for (int token = 1; token;) {
        core_YYSTYPE value;
        YYLTYPE start = 0;
        token = core_yylex(&value, &start, scanner);
        if (comment_start >= 0)
            memset(copy + comment_start, ' ', (token ? (size_t)start : strlen(text)) - (size_t)comment_start);
        comment_start = token == QG_LINE_COMMENT_TOKEN || token == QG_BLOCK_COMMENT_TOKEN ? start : -1;
    }
}

/* libpg_query, unlike the server, trips on a comment between two words such as NOT and IN. */
static const char *without_comments(const char *text)
{
    char *volatile copy = pstrdup(text);
    MemoryContext trees = qg_pg_current_context;
    sigjmp_buf on_error;
    if (sigsetjmp(on_error, 0) == 0) {
        qg_pg_exception_stack = &on_error;
        blank_scanned_comments(copy, text);
    } else {
        FlushErrorState(); /* parsing the copy meets the same error again */
        qg_pg_current_context = trees;
    }
    qg_pg_exception_stack = NULL;
    return copy;
}

/* `parsed` is `text` with some of its bytes blanked. */
static qg_status fail_syntax(PgQueryError *problem, const char *text, const char *parsed, qg_error *err)
{
    if (g_str_has_prefix(problem->message, "memory exhausted"))
        qg_fail(err, QG_REFUSED, "too_deep", "the query is nested deeper than the limit of 1,000 levels");
    else
        qg_fail(err, QG_REFUSED, "syntax_error", "%.300s", problem->message);
    if (problem->cursorpos > 0) {
        glong characters = MIN(problem->cursorpos - 1, g_utf8_strlen(parsed, -1));
        err->position = (int)g_utf8_strlen(text, g_utf8_offset_to_pointer(parsed, characters) - parsed);
    }
    pg_query_free_error(problem);
    if (strchr(text, '`'))
        return qg_hint(err, "This is PostgreSQL: quote names with double quotes, not backticks.");
    return qg_hint(err, "Write one SELECT statement in PostgreSQL's dialect.");
}

qg_status qg_parse(Node **out, const char *text, qg_error *err)
{
    const char *parsed = text;
    PgQueryInternalParsetreeAndError result = QG_RAW_PARSE(text);
    if (result.error && (strstr(text, "--") || strstr(text, "/*"))) {
        pg_query_free_error(result.error);
        free(result.stderr_buffer);
        parsed = without_comments(text);
        result = QG_RAW_PARSE(parsed);
    }
    free(result.stderr_buffer);
    if (result.error)
        return fail_syntax(result.error, text, parsed, err);

    if (list_length(result.tree) == 1) {
        *out = ((RawStmt *)linitial(result.tree))->stmt;
        return QG_OK;
    }
    if (!result.tree) {
        qg_fail(err, QG_REFUSED, "empty_query", "there is no query");
    } else {
        qg_fail(err, QG_REFUSED, "multiple_statements", "only one statement may run, not %d",
                list_length(result.tree));
        err->position = (int)g_utf8_strlen(text, ((RawStmt *)lsecond(result.tree))->stmt_location);
    }
    qg_hint(err, "Write one SELECT statement.");
    return QG_REFUSED;
}
