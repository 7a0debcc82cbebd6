/* The driver for a SQLite file that only its owner can read. */
#include <errno.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "store/link.h"

typedef struct {
    sqlite3 *db;
    GHashTable *prepared; /* by text; all of it is ours, so there is a fixed number */
} connection;

static qg_status fail(sqlite3 *db, qg_error *err)
{
    int code = sqlite3_errcode(db);
    if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && sqlite3_system_errno(db))
        return QG_LINK_FAIL(err, "%s (%s)", sqlite3_errmsg(db), g_strerror(sqlite3_system_errno(db)));
    return QG_LINK_FAIL(err, "%s", sqlite3_errmsg(db));
}

/* SQLite's own handler backs off to 100 ms, and so starves beside a busy server. */
static int wait_for_lock(G_GNUC_UNUSED void *data, int tries)
{
    g_usleep(G_TIME_SPAN_MILLISECOND);
    return tries < QG_LINK_TIMEOUT_MS;
}

/* mknod needs no descriptor: closing one would drop this process's locks on the file. */
static qg_status create_private(const char *path, qg_error *err)
{
    struct stat file;
    if ((stat(path, &file) != 0 && mknod(path, S_IFREG | S_IRUSR | S_IWUSR, 0) != 0 && errno != EEXIST) ||
        stat(path, &file) != 0)
        return QG_LINK_FAIL(err, "%s", g_strerror(errno));
    return S_ISREG(file.st_mode) ? QG_OK : QG_LINK_FAIL(err, "it is not a regular file");
}

/* For a file that was made or restored by other means. */
static qg_status keep_private(const char *path, qg_error *err)
{
    for (const char *const *suffix = (const char *const[]){"", "-wal", "-shm", NULL}; *suffix; suffix++) {
        g_autofree char *name = g_strconcat(path, *suffix, NULL);
        struct stat file;
        if (stat(name, &file) == 0 && (file.st_mode & (S_IRWXG | S_IRWXO)) &&
            chmod(name, file.st_mode & S_IRWXU) != 0)
            return QG_LINK_FAIL(err, "others can read it, and that cannot be changed: %s", g_strerror(errno));
    }
    return QG_OK;
}

static qg_status configure(sqlite3 *db, qg_error *err)
{
    static const char settings[] = "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                                   "PRAGMA secure_delete = ON; PRAGMA wal_autocheckpoint = 4000;"
                                   "PRAGMA journal_size_limit = 33554432";
    /* Two processes that turn on WAL together fail without waiting, so the waiting is done here. */
    int code;
    int tries = 0;
    while ((code = sqlite3_exec(db, settings, NULL, NULL, NULL)) == SQLITE_BUSY && wait_for_lock(NULL, tries))
        tries++;
    if (code != SQLITE_OK)
        return fail(db, err);
    sqlite3_busy_handler(db, wait_for_lock, NULL);
    return keep_private(sqlite3_db_filename(db, "main"), err);
}

static void finalize(void *statement)
{
    sqlite3_finalize(statement);
}

static void close_file(void *handle)
{
    connection *link = handle;
    g_hash_table_unref(link->prepared);
    sqlite3_close(link->db);
    g_free(link);
}

static qg_status open_file(void **out, const char *path, qg_error *err)
{
    QG_TRY(create_private(path, err));
    connection *link = g_new0(connection, 1);
    link->prepared = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, finalize);
    int code = sqlite3_open_v2(path, &link->db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL);
    qg_status status = code == SQLITE_OK ? configure(link->db, err) : fail(link->db, err);
    if (status == QG_OK)
        *out = link;
    else
        close_file(link);
    return status;
}

/* Records written to a file that has been deleted would be lost without a word. */
static bool is_in_place(void *handle)
{
    const connection *link = handle;
    int moved = 1;
    sqlite3_file_control(link->db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
    return !moved;
}

static sqlite3_stmt *prepare(connection *link, const char *sql)
{
    sqlite3_stmt *prepared = g_hash_table_lookup(link->prepared, sql);
    if (!prepared && sqlite3_prepare_v2(link->db, sql, -1, &prepared, NULL) == SQLITE_OK)
        g_hash_table_insert(link->prepared, g_strdup(sql), prepared);
    return prepared;
}

static int visit_row(sqlite3_stmt *prepared, const qg_row_visitor *visitor)
{
    int count = sqlite3_column_count(prepared);
    const char **values = g_newa(const char *, count);
    for (int i = 0; i < count; i++) {
        bool is_null = sqlite3_column_type(prepared, i) == SQLITE_NULL;
        values[i] = (const char *)sqlite3_column_text(prepared, i);
        if (!values[i] && !is_null)
            return SQLITE_NOMEM;
    }
    visitor->visit(visitor->data, values);
    return SQLITE_OK;
}

static qg_status execute(connection *link, sqlite3_stmt *prepared, const qg_statement *statement,
                         const qg_row_visitor *visitor, qg_error *err)
{
    if (!prepared)
        return fail(link->db, err);
    /* SQLite numbers $n by first appearance, so our statements mention them in order. */
    int code = SQLITE_OK;
    for (int i = 0; i < statement->parameter_count && code == SQLITE_OK; i++)
        code = sqlite3_bind_text(prepared, i + 1, statement->parameters[i], -1, SQLITE_STATIC);
    while (code == SQLITE_OK && (code = sqlite3_step(prepared)) == SQLITE_ROW)
        code = visitor ? visit_row(prepared, visitor) : SQLITE_OK;
    qg_status status = code == SQLITE_DONE ? QG_OK : fail(link->db, err);
    sqlite3_reset(prepared);
    return status;
}

static qg_status command(connection *link, const char *sql, qg_error *err)
{
    return execute(link, prepare(link, sql), &(qg_statement){.sql = sql}, NULL, err);
}

static qg_status run(void *handle, qg_link_mode mode, const qg_statement *statements, size_t count,
                     const qg_row_visitor *visitor, qg_error *err)
{
    connection *link = handle;
    QG_TRY(command(link, mode == QG_LINK_WRITE ? "BEGIN IMMEDIATE" : "BEGIN", err));
    sqlite3_stmt *prepared = NULL;
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || statements[i].sql != statements[i - 1].sql)
            prepared = prepare(link, statements[i].sql);
        QG_TRY(execute(link, prepared, &statements[i], visitor, err));
    }
    return command(link, "COMMIT", err);
}

/* secure_delete has zeroed the pages, but their older versions remain in the log. */
static qg_status empty_log(void *handle, qg_error *err)
{
    const connection *link = handle;
    int code;
    int tries = 0;
    /* It does not wait for another process's checkpoint by itself. */
    gint64 deadline = g_get_monotonic_time() + QG_LINK_TIMEOUT_MS * G_TIME_SPAN_MILLISECOND;
    do
        code = sqlite3_wal_checkpoint_v2(link->db, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    while (code == SQLITE_BUSY && g_get_monotonic_time() < deadline && wait_for_lock(NULL, tries++));
    return code == SQLITE_OK ? QG_OK : fail(link->db, err);
}

const qg_driver qg_sqlite_driver = {
    .connect = open_file,
    .close = close_file,
    .is_sound = is_in_place,
    .run = run,
    .scrub = empty_log,
    .lock_schema = "SELECT 'a write holds the only lock'",
    .count_format_tables = "SELECT count(*) FROM sqlite_master WHERE name = 'querygate_format'",
    .id_type = "TEXT",
};
