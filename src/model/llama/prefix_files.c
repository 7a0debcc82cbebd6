/* A file is named MODEL-TOKENS.prefix by their hashes, and holds a header, the tokens and the state. */
#include "model/llama/prefix_files.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <utime.h>

#define FORMAT "qgprefx1"
#define SUFFIX ".prefix"
#define FOLDER_LIMIT ((goffset)2 << 30)

enum { MOST_FILES = 64, MOST_WAITING = 2, NAME_DIGITS = 24 };

typedef struct header {
    char format[8];
    guint64 token_count;
    guint64 state_size;
} header;

struct qg_prefix_files {
    char *folder;
    char *model_hash;
    GThreadPool *writer;
};

typedef struct entry {
    char *path;
    goffset size;
    gint64 used_at;
} entry;

static char *short_hash(const void *bytes, size_t length)
{
    char *hash = g_compute_checksum_for_data(G_CHECKSUM_SHA256, bytes, length);
    hash[NAME_DIGITS] = '\0';
    return hash;
}

static gint64 nanoseconds(struct timespec time)
{
    return time.tv_sec * G_GINT64_CONSTANT(1000000000) + time.tv_nsec;
}

static void clear_entry(void *data)
{
    g_free(((entry *)data)->path);
}

static int latest_first(const void *a, const void *b)
{
    gint64 difference = ((const entry *)b)->used_at - ((const entry *)a)->used_at;
    return (difference > 0) - (difference < 0);
}

/* Files that a killed process left half written have more after the suffix, and are listed too. */
static GArray *list_files(const char *folder, const char *name_start)
{
    GArray *entries = g_array_new(false, false, sizeof(entry));
    g_array_set_clear_func(entries, clear_entry);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        struct stat status;
        if (g_str_has_prefix(name, name_start) && strstr(name, SUFFIX) && stat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            g_array_append_vals(
                entries, &(entry){g_steal_pointer(&path), status.st_size, nanoseconds(status.st_mtim)}, 1);
    }
    g_array_sort(entries, latest_first);
    return entries;
}

static void remove_least_used(const char *folder)
{
    g_autoptr(GArray) entries = list_files(folder, "");
    goffset total = 0;
    for (size_t i = 0; i < entries->len; i++) {
        const entry *file = &g_array_index(entries, entry, i);
        total += file->size;
        if (i > 0 && (i >= MOST_FILES || total > FOLDER_LIMIT))
            g_unlink(file->path);
    }
}

static bool write_all(FILE *file, const qg_saved_prefix *prefix)
{
    header head = {.token_count = prefix->tokens->len, .state_size = g_bytes_get_size(prefix->state)};
    memcpy(head.format, FORMAT, sizeof head.format);
    return fwrite(&head, sizeof head, 1, file) == 1 &&
           fwrite(prefix->tokens->data, sizeof(llama_token), head.token_count, file) == head.token_count &&
           fwrite(g_bytes_get_data(prefix->state, NULL), head.state_size, 1, file) == 1 &&
           fflush(file) == 0 && fsync(fileno(file)) == 0;
}

static void write_prefix(void *task, void *data)
{
    const qg_prefix_files *files = data;
    g_autofree qg_saved_prefix *prefix = task;
    g_autofree char *hash = short_hash(prefix->tokens->data, prefix->tokens->len * sizeof(llama_token));
    g_autofree char *path = g_strconcat(files->folder, "/", files->model_hash, "-", hash, SUFFIX, NULL);
    g_autofree char *draft = g_strconcat(path, ".XXXXXX", NULL);
    g_mkdir_with_parents(files->folder, 0700);
    FILE *file = fdopen(g_mkstemp_full(draft, O_WRONLY | O_CLOEXEC, 0600), "wb");
    if (file) {
        bool is_whole = write_all(file, prefix);
        if (fclose(file) != 0 || !is_whole || g_rename(draft, path) != 0)
            g_unlink(draft);
        remove_least_used(files->folder);
    }
    qg_saved_prefix_clear(prefix);
}

static bool read_prefix(qg_saved_prefix *out, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    size_t size = file ? g_mapped_file_get_length(file) : 0;
    if (size < sizeof(header))
        return false;
    const header *head = (const header *)g_mapped_file_get_contents(file);
    size_t state_start = sizeof *head + head->token_count * sizeof(llama_token);
    if (memcmp(head->format, FORMAT, sizeof head->format) != 0 || head->token_count > size ||
        state_start > size || head->state_size != size - state_start)
        return false;
    out->tokens = g_array_append_vals(qg_tokens_new(), head + 1, head->token_count);
    g_autoptr(GBytes) bytes = g_mapped_file_get_bytes(file);
    out->state = g_bytes_new_from_bytes(bytes, state_start, head->state_size);
    return true;
}

qg_prefix_files *qg_prefix_files_new(const qg_model_options *options)
{
    struct stat model;
    if (!options->prefix_cache || stat(options->path, &model) != 0)
        return NULL;
    /* Hashing the weights would take longer than the cache saves. No change to a file keeps its ctime. */
    g_autofree char *identity = g_strdup_printf(
        "%ju %jd %" G_GINT64_FORMAT " %d %d %s", (uintmax_t)model.st_ino, (intmax_t)model.st_size,
        nanoseconds(model.st_ctim), options->gpu_layers, LLAMA_STATE_SEQ_VERSION, ggml_version());
    qg_prefix_files *files = g_new(qg_prefix_files, 1);
    files->folder = g_strdup(options->prefix_cache);
    files->model_hash = short_hash(identity, strlen(identity));
    files->writer = g_thread_pool_new(write_prefix, files, 1, false, NULL);
    return files;
}

void qg_prefix_files_free(qg_prefix_files *files)
{
    if (!files)
        return;
    g_thread_pool_free(files->writer, false, true);
    g_free(files->folder);
    g_free(files->model_hash);
    g_free(files);
}

void qg_saved_prefix_clear(qg_saved_prefix *prefix)
{
    g_clear_pointer(&prefix->tokens, g_array_unref);
    g_clear_pointer(&prefix->state, g_bytes_unref);
}

size_t qg_prefix_files_find(qg_saved_prefix *out, const qg_prefix_files *files, const qg_tokens *tokens,
                            size_t fixed)
{
    g_autoptr(GArray) entries = list_files(files->folder, files->model_hash);
    const char *best_path = NULL;
    size_t best = 0;
    for (size_t i = 0; i < entries->len && best < fixed; i++) {
        const char *path = g_array_index(entries, entry, i).path;
        g_auto(qg_saved_prefix) prefix = {0};
        size_t shared = g_str_has_suffix(path, SUFFIX) && read_prefix(&prefix, path)
                            ? qg_tokens_common(prefix.tokens, tokens, fixed)
                            : 0;
        if (shared > best) {
            best = shared;
            best_path = path;
            qg_saved_prefix_clear(out);
            *out = (qg_saved_prefix){g_steal_pointer(&prefix.tokens), g_steal_pointer(&prefix.state)};
        }
    }
    if (best == fixed && best_path)
        g_utime(best_path, NULL);
    return best;
}

void qg_prefix_files_save(qg_prefix_files *files, qg_saved_prefix prefix)
{
    if (g_thread_pool_unprocessed(files->writer) < MOST_WAITING)
        g_thread_pool_push(files->writer, g_memdup2(&prefix, sizeof prefix), NULL);
    else
        qg_saved_prefix_clear(&prefix);
}
