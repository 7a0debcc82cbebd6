/* The file into a tree. yaml.c reads values out of it. */
#include "base/config.h"

#include <yaml.h>

#include "base/arena.h"
#include "base/buf.h"

enum { MAX_FILE_BYTES = 16 * 1024 * 1024, MAX_DEPTH = 32 };

const char *const qg_config_sections[] = {"database", "model", "policy", "ask",    "rewrite",
                                          "search",   "auth",  "audit",  "server", NULL};

struct qg_config {
    qg_arena arena;
    const char *path;
    const char *folder;
    qg_yaml root;
};

typedef struct reader {
    yaml_parser_t parser;
    yaml_event_t event;
    qg_config *config;
    GTree *anchors;
    qg_error *err;
} reader;

static qg_status fail_at(const reader *r, size_t line, const char *problem)
{
    return qg_yaml_fail(&(qg_yaml){.line = (int)line + 1, .config = r->config}, r->err, "%s", problem);
}

static qg_status advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return QG_OK;
    if (r->parser.error == YAML_READER_ERROR)
        return qg_fail(r->err, QG_INVALID, "bad_config", "%s: not UTF-8 text: %s at byte %zu",
                       r->config->path, r->parser.problem, r->parser.problem_offset);
    fail_at(r, r->parser.problem_mark.line, r->parser.problem);
    if (r->parser.context)
        qg_hint(r->err, "This was %s on line %zu. Indent with spaces, and quote text that holds : or #.",
                r->parser.context, r->parser.context_mark.line + 1);
    return QG_INVALID;
}

static qg_status read_scalar(reader *r, qg_yaml *node)
{
    const char *text = (const char *)r->event.data.scalar.value;
    if (strlen(text) != r->event.data.scalar.length)
        return fail_at(r, r->event.start_mark.line, "text may not hold a NUL character");
    bool is_null = r->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
                   g_strv_contains(QG_KEYS("", "~", "null", "Null", "NULL"), text);
    node->kind = is_null ? QG_YAML_NULL : QG_YAML_SCALAR;
    node->text = is_null ? NULL : qg_arena_strdup(&r->config->arena, text);
    return QG_OK;
}

static qg_status read_node(reader *r, qg_yaml *node, int depth);

static qg_status read_entry(reader *r, qg_yaml *entry, GTree *seen, int depth)
{
    qg_yaml key = {0};
    QG_TRY(read_node(r, &key, depth));
    if (key.kind != QG_YAML_SCALAR)
        return qg_yaml_fail(&key, r->err, "a key must be text");
    int first_line = GPOINTER_TO_INT(g_tree_lookup(seen, key.text));
    if (first_line)
        return qg_yaml_fail(&key, r->err, "repeated key \"%s\", first given on line %d", key.text,
                            first_line);
    g_tree_insert(seen, (char *)key.text, GINT_TO_POINTER(key.line));

    QG_TRY(advance(r));
    QG_TRY(read_node(r, entry, depth));
    entry->key = key.text;
    entry->line = key.line;
    return QG_OK;
}

static int compare_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static qg_status read_items(reader *r, qg_yaml *node, qg_yaml_kind kind, int depth)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(qg_yaml));
    g_autoptr(GTree) seen = g_tree_new(compare_text);
    for (;;) {
        QG_TRY(advance(r));
        if (r->event.type == YAML_MAPPING_END_EVENT || r->event.type == YAML_SEQUENCE_END_EVENT)
            break;
        qg_yaml item = {0};
        QG_TRY(kind == QG_YAML_MAP ? read_entry(r, &item, seen, depth) : read_node(r, &item, depth));
        g_array_append_val(items, item);
    }
    qg_yaml *kept = QG_NEW(&r->config->arena, qg_yaml, items->len);
    for (guint i = 0; i < items->len; i++)
        kept[i] = g_array_index(items, qg_yaml, i);
    node->kind = kind;
    node->items = kept;
    node->count = items->len;
    return QG_OK;
}

/* An alias shares its anchor's items, so aliases of aliases cannot multiply memory. */
static qg_status read_alias(reader *r, qg_yaml *node)
{
    const qg_yaml *anchored = g_tree_lookup(r->anchors, r->event.data.alias.anchor);
    if (!anchored)
        return qg_yaml_fail(node, r->err, "unknown alias *%s; quote text that starts with *",
                            (const char *)r->event.data.alias.anchor);
    *node = *anchored;
    return QG_OK;
}

static qg_status read_node(reader *r, qg_yaml *node, int depth)
{
    *node = (qg_yaml){.line = (int)r->event.start_mark.line + 1, .config = r->config};
    if (depth > MAX_DEPTH)
        return qg_yaml_fail(node, r->err, "nested more than %d levels deep", MAX_DEPTH);
    if (r->event.type == YAML_ALIAS_EVENT)
        return read_alias(r, node);

    /* Scalars, lists and maps all begin with their anchor and tag. */
    if (r->event.data.scalar.tag)
        return qg_yaml_fail(node, r->err, "YAML tags are not supported; quote text that starts with !");
    char *anchor = qg_arena_strdup(&r->config->arena, (const char *)r->event.data.scalar.anchor);
    if (r->event.type == YAML_SCALAR_EVENT)
        QG_TRY(read_scalar(r, node));
    else
        QG_TRY(read_items(r, node, r->event.type == YAML_MAPPING_START_EVENT ? QG_YAML_MAP : QG_YAML_LIST,
                          depth + 1));
    if (anchor)
        g_tree_insert(r->anchors, anchor, memcpy(QG_NEW(&r->config->arena, qg_yaml, 1), node, sizeof *node));
    return QG_OK;
}

static qg_status read_file(reader *r)
{
    qg_yaml *root = &r->config->root;
    do {
        QG_TRY(advance(r));
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        QG_TRY(advance(r));
        qg_yaml document = {0};
        QG_TRY(read_node(r, &document, 0));
        if (root->kind == QG_YAML_NULL)
            *root = document;
        else if (document.kind != QG_YAML_NULL)
            return qg_yaml_fail(&document, r->err, "a second YAML document; remove the --- before it");
    } while (r->event.type != YAML_STREAM_END_EVENT);
    return qg_yaml_only(root, qg_config_sections, r->err);
}

qg_status qg_config_parse(qg_config **out, const char *path, const char *text, size_t length, qg_error *err)
{
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    g_autofree char *folder = g_path_get_dirname(absolute);
    g_autoptr(qg_config) config = g_new0(qg_config, 1);
    config->path = qg_arena_strdup(&config->arena, path);
    config->folder = qg_arena_strdup(&config->arena, folder);

    g_autoptr(GTree) anchors = g_tree_new(compare_text);
    reader r = {.config = config, .anchors = anchors, .err = err};
    yaml_parser_initialize(&r.parser);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text, length);
    qg_status status = read_file(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    *out = status == QG_OK ? g_steal_pointer(&config) : NULL;
    return status;
}

qg_status qg_config_load(qg_config **out, const char *path, qg_error *err)
{
    *out = NULL;
    g_auto(qg_buf) text = QG_BUF(MAX_FILE_BYTES);
    int problem = qg_buf_add_file(&text, path);
    if (problem)
        return qg_fail(err, QG_INVALID, "bad_config", "cannot read %s: %s", path, g_strerror(problem));
    if (text.overflowed)
        return qg_fail(err, QG_INVALID, "bad_config", "%s is larger than the limit of 16 MiB", path);
    return qg_config_parse(out, path, qg_buf_text(&text), text.length, err);
}

void qg_config_free(qg_config *config)
{
    if (config)
        qg_arena_free(&config->arena);
    g_free(config);
}

const char *qg_config_path(const qg_config *config)
{
    return config->path;
}

const qg_yaml *qg_config_section(const qg_config *config, const char *name)
{
    return qg_yaml_get(&config->root, name);
}

char *qg_config_resolve(const qg_config *config, const char *path)
{
    return g_path_is_absolute(path) ? g_strdup(path) : g_build_filename(config->folder, path, NULL);
}
