/* The binder's failures, limits and spelling. */
#include "gate/binder.h"

enum { MAX_WORK = 20 * 1000 * 1000, MAX_MEMORY_BYTES = 32 * 1024 * 1024, FIRST_CAPACITY = 8 };

void qg_refuse(qg_binder *b, int location, const char *code, const char *hint, const char *format, ...)
{
    if (b->failed)
        return;
    b->failed = true;
    va_list arguments;
    va_start(arguments, format);
    qg_vfail(b->err, QG_REFUSED, code, format, arguments);
    va_end(arguments);
    qg_hint(b->err, "%s", hint);
    if (location >= 0)
        b->err->position = (int)g_utf8_strlen(b->text, location);
}

void qg_refuse_unsupported(qg_binder *b, int location, const char *what)
{
    qg_refuse(b, location, "unsupported", "Write the query without it.", "%s is not supported", what);
}

bool qg_enter(qg_binder *b)
{
    if (G_UNLIKELY(b->depth >= QG_MAX_DEPTH))
        qg_refuse(b, -1, "too_deep", "Use IN for a long list, and WITH for nested subqueries.",
                  "the query is nested deeper than the limit of 1,000 levels");
    b->depth += !b->failed;
    return !b->failed;
}

bool qg_spend(qg_binder *b, size_t steps)
{
    b->work += steps;
    if (G_UNLIKELY(b->work > MAX_WORK || b->arena.total > MAX_MEMORY_BYTES || b->draft.text.overflowed))
        qg_refuse(b, -1, "too_complex", "Use fewer tables and columns.",
                  "the query is past the limit on tables times columns");
    return !b->failed;
}

void *qg_grow(qg_binder *b, void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;
    *capacity = MAX(FIRST_CAPACITY, 2 * count);
    void *larger = qg_arena_alloc(&b->arena, *capacity * item_size);
    return count ? memcpy(larger, items, count * item_size) : larger;
}

/* Servers newer than the parser may reserve these. */
static bool is_newer_keyword(const char *name)
{
    if (strncmp(name, "json", 4) != 0)
        return g_str_equal(name, "system_user") || g_str_equal(name, "merge_action");
    return g_strv_contains(QG_KEYS("", "_array", "_arrayagg", "_exists", "_object", "_objectagg", "_query",
                                   "_scalar", "_serialize", "_table", "_value"),
                           name + 4);
}

static bool is_plain_word(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!g_ascii_islower(*c) && *c != '_' && (c == name || *c < '0' || *c > '9'))
            return false;
    if (is_newer_keyword(name))
        return false;
    int keyword = ScanKeywordLookup(name, &ScanKeywords);
    return keyword < 0 || ScanKeywordCategories[keyword] == UNRESERVED_KEYWORD;
}

const char *qg_spell(qg_binder *b, const char *name)
{
    if (is_plain_word(name))
        return name;
    char *quoted = qg_arena_alloc(&b->arena, 2 * strlen(name) + 3);
    char *end = quoted;
    *end++ = '"';
    for (; *name; name++) {
        *end++ = *name;
        if (*name == '"')
            *end++ = '"';
    }
    *end = '"';
    return quoted;
}

void qg_emit_names(qg_binder *b, const List *names)
{
    for (int i = 0; i < list_length(names); i++) {
        qg_emit_comma(b, i);
        qg_emit(b, qg_spell(b, strVal(list_nth(names, i))));
    }
}

qg_column qg_new_column(qg_binder *b, const char *name, qg_value value)
{
    return (qg_column){.name = name,
                       .sql = qg_spell(b, name),
                       .hash = qg_name_hash(name),
                       .type = value.type,
                       .collation = value.collation,
                       .is_computed = value.risk != QG_STORED};
}

qg_status qg_finish(qg_binder *b, qg_buf *out)
{
    qg_passage whole = qg_draft_begin(&b->draft);
    if (qg_spend(b, 0))
        qg_render(b, out, whole);
    if (out->overflowed)
        qg_refuse(b, -1, "too_complex", "Use fewer tables and conditions.",
                  "once scoped, the query is longer than the limit of 4 MiB");
    return b->failed ? QG_REFUSED : QG_OK;
}

void qg_binder_free(qg_binder *b)
{
    qg_buf_free(&b->draft.text);
    qg_arena_free(&b->arena);
}
