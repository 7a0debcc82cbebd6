#include "setup/init.h"

#include <errno.h>
#include <fcntl.h>
#include <libpq-fe.h>
#include <stdio.h>
#include <unistd.h>

#include "setup/draft.h"
#include "setup/guess.h"

static qg_status fail_to_write(const char *path, int cause, qg_error *err)
{
    if (cause != EEXIST)
        return qg_fail(err, QG_INVALID, "write_failed", "cannot write %s: %s", path, g_strerror(cause));
    qg_fail(err, QG_INVALID, "file_exists", "%s already exists, and init never replaces a file", path);
    return qg_hint(err, "Move it away, or run init in another folder.");
}

static qg_status write_new_file(const char *path, mode_t mode, qg_buf *text, qg_error *err)
{
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return fail_to_write(path, errno, err);
    bool is_written = dprintf(descriptor, "%s", qg_buf_text(text)) >= 0;
    if (close(descriptor) == 0 && is_written)
        return QG_OK;
    fail_to_write(path, errno, err);
    unlink(path);
    return QG_INVALID;
}

static void add_backslashed(qg_buf *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            qg_buf_putc(out, '\\');
        qg_buf_putc(out, *text);
    }
}

static void add_option(qg_buf *out, const char *keyword, const char *value)
{
    qg_buf_printf(out, "%s%s=", out->length ? " " : "", keyword);
    add_backslashed(out, value, " \t\n\\'");
}

/* If `url` holds a password, gives a password file's text and a connection string that names that file. */
static void split_password(qg_buf *without, qg_buf *password_file, const char *url)
{
    PQconninfoOption *options = PQconninfoParse(url, NULL);
    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        if (!option->val || !*option->val)
            continue;
        if (g_str_equal(option->keyword, "password")) {
            qg_buf_puts(password_file, "*:*:*:*:");
            add_backslashed(password_file, option->val, ":\\");
            qg_buf_putc(password_file, '\n');
        } else {
            add_option(without, option->keyword, option->val);
        }
    }
    PQconninfoFree(options);
    g_autofree char *path = g_canonicalize_filename(QG_PASSWORD_FILE, NULL);
    add_option(without, "passfile", path);
}

static qg_status write_files(qg_init_summary *summary, const qg_survey *survey, const char *url,
                             qg_error *err)
{
    g_auto(qg_buf) without_password = QG_BUF(G_MAXINT);
    g_auto(qg_buf) password_file = QG_BUF(G_MAXINT);
    split_password(&without_password, &password_file, url);
    summary->wrote_password_file = password_file.length > 0;

    g_auto(qg_buf) draft = QG_BUF(G_MAXINT);
    qg_draft_write(&draft, survey, password_file.length ? qg_buf_text(&without_password) : url);
    QG_TRY(write_new_file(QG_DRAFT_FILE, 0666, &draft, err));
    if (!password_file.length || write_new_file(QG_PASSWORD_FILE, 0600, &password_file, err) == QG_OK)
        return QG_OK;
    unlink(QG_DRAFT_FILE);
    return QG_INVALID;
}

qg_status qg_init(qg_init_summary *out, const char *url, const char *tenant_column, qg_error *err)
{
    *out = (qg_init_summary){0};
    /* To libpq it would mean the default database, and that is seldom the one that was meant. */
    if (!*url) {
        qg_fail(err, QG_INVALID, "usage", "the URL is empty; is its variable set?");
        return qg_hint(err, "To use the PG* variables alone, write postgresql://");
    }
    if (g_file_test(QG_DRAFT_FILE, G_FILE_TEST_EXISTS))
        return fail_to_write(QG_DRAFT_FILE, EEXIST, err);
    g_autoptr(qg_pool) pool = NULL;
    QG_TRY(qg_pool_open_url(&pool, url, err));
    g_auto(qg_survey) survey = {0};
    QG_TRY(qg_survey_read(&survey, pool, err));
    if (!survey.table_count) {
        qg_fail(err, QG_INVALID, "no_tables", "the database has no tables");
        return qg_hint(err, "Check the database's name at the end of the URL.");
    }
    QG_TRY(qg_guess_rules(&survey, tenant_column, err));
    for (size_t i = 0; i < survey.table_count; i++)
        out->doubtful_tables += survey.tables[i].doubt != NULL;
    out->scoped_tables = survey.table_count - out->doubtful_tables;
    g_strlcpy(out->tenant_column, survey.tenant_column ? survey.tenant_column : "",
              sizeof out->tenant_column);
    return write_files(out, &survey, url, err);
}
