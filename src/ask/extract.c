#include "ask/extract.h"

#include <jansson.h>
#include <string.h>

#include "ask/words.h"
#include "base/error.h"
#include "contract/reply.h"

/* Writes are here too: the gate must see all of DELETE … (SELECT …), and not just its subquery. */
static const char verbs[] = " select with values table insert update delete merge create alter drop truncate "
                            "grant revoke copy explain call do set reset show begin commit rollback end lock "
                            "vacuum analyze prepare execute declare listen notify refresh ";
static const char clauses[] =
    " and or not from where group having order limit offset fetch union intersect "
    "except join inner left right full cross on using when then else as window for ";

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (qg_is_name_byte(text[length]))
        length++;
    return length;
}

static bool starts_with_one_of(const char *text, const char *words)
{
    size_t length = word_length(text);
    for (const char *space = words; length && space[1]; space = strchr(space + 1, ' '))
        if (g_ascii_strncasecmp(space + 1, text, length) == 0 && space[length + 1] == ' ')
            return true;
    return false;
}

static bool is_keyword(const char *text)
{
    return starts_with_one_of(text, verbs) || starts_with_one_of(text, clauses);
}

/* As the first word of a sentence is. */
static bool is_capitalised(const char *word)
{
    return g_ascii_isupper(word[0]) && !g_ascii_isupper(word[1]);
}

static const char *skip_comment(const char *at)
{
    if (g_str_has_prefix(at, "--"))
        return at + strcspn(at, "\n");
    if (!g_str_has_prefix(at, "/*"))
        return at;
    size_t depth = 0;
    do {
        bool opens = g_str_has_prefix(at, "/*");
        bool closes = g_str_has_prefix(at, "*/");
        depth = depth + opens - closes;
        at += opens || closes ? 2 : 1;
    } while (depth && *at);
    return at;
}

static const char *skip_blank(const char *at)
{
    for (const char *before = NULL; at != before;) {
        before = at;
        at = skip_comment(at + strspn(at, " \t\r\n;"));
    }
    return at;
}

static const char *skip_quoted(const char *at, bool has_escapes)
{
    char quote = *at++;
    for (; *at; at++) {
        if ((has_escapes && *at == '\\' && at[1]) || (*at == quote && at[1] == quote))
            at++;
        else if (*at == quote)
            return at + 1;
    }
    return at;
}

/* Steps over one word, comment or other byte. */
static const char *skip_plain(const char *at)
{
    const char *end = word_length(at) ? at + word_length(at) : skip_comment(at);
    return end > at ? end : at + 1;
}

/* Steps over one word, string, quoted name, comment or other byte. */
static const char *skip_token(const char *at)
{
    if (*at == '\'' || *at == '"')
        return skip_quoted(at, false);
    if (g_ascii_tolower(*at) == 'e' && at[1] == '\'')
        return skip_quoted(at + 1, true);
    if (*at == '$' && at[1 + word_length(at + 1)] == '$') {
        g_autofree char *tag = g_strndup(at, word_length(at + 1) + 2);
        const char *closing = strstr(at + strlen(tag), tag);
        return closing ? closing + strlen(tag) : at + strlen(at);
    }
    return skip_plain(at);
}

/* Whether a line ends as a sentence does, and SQL does not. */
static bool ends_as_prose(const char *line)
{
    size_t length = strcspn(line, "\n");
    while (length && g_ascii_isspace(line[length - 1]))
        length--;
    return length && strchr(".:!?", line[length - 1]) && !g_strstr_len(line, (gssize)length, "--");
}

/* Dropping a line of SQL would change the answer quietly, so a doubtful line is kept for the gate to refuse.
 */
static bool is_prose(const char *line)
{
    line += strspn(line, " \t*#");
    const char *after_word = line + word_length(line);
    bool is_label = g_ascii_isupper(*line) && after_word[0] == ':' && after_word[1] != ':';
    bool has_two_words = after_word[0] && strchr(" ,'", after_word[0]) && !strchr("*/+-<>=|(", after_word[1]);
    bool is_sentence = is_capitalised(line) && has_two_words && !is_keyword(line) && ends_as_prose(line);
    return is_label || is_sentence;
}

static char *take_statement(const char *start)
{
    const char *end = start;
    while (*end && *end != ';' && !(*end == '\n' && is_prose(end + 1)))
        end = skip_token(end);

    /* More SQL stays attached, so that the gate refuses the reply instead of running a part of it. */
    const char *next = skip_blank(end);
    if (*end == ';' && is_keyword(next) && !(is_capitalised(next) && ends_as_prose(next)))
        end += strlen(end);
    return g_strchomp(g_strndup(start, (size_t)(end - start)));
}

/* Steps over one word, comment, span of inline code or other byte. */
static const char *skip_in_prose(const char *at)
{
    if (*at == '`') {
        const char *closing = at + 1 + strcspn(at + 1, "`\n");
        return *closing == '`' ? closing + 1 : at + 1;
    }
    return skip_plain(at);
}

/*
 * A verb opens a statement if it leads a line or follows a label's colon, if it is in capitals, and if its
 * line is no sentence. Two of the three are enough.
 */
static const char *find_statement(const char *text)
{
    const char *parenthesis = NULL; /* the first of those that stand straight before this point */
    bool leads = true;
    bool in_sentence = ends_as_prose(text);
    for (const char *at = text; *at; at = skip_in_prose(at)) {
        if (starts_with_one_of(at, verbs) && at[word_length(at)] != ':' &&
            leads + g_ascii_isupper(at[1]) + !in_sentence >= 2)
            return parenthesis ? parenthesis : at;

        if (*at == '(')
            parenthesis = parenthesis ? parenthesis : at;
        else if (!g_ascii_isspace(*at))
            parenthesis = NULL;
        if (*at == '\n')
            in_sentence = ends_as_prose(at + 1);
        leads = *at == '\n' || *at == ':' || (leads && !word_length(at) && *at != '`');
    }
    return NULL;
}

static char *from_json(const char *text)
{
    json_auto_t *object = *text == '{' ? json_loads(text, JSON_REJECT_DUPLICATES, NULL) : NULL;
    const char *sql = json_string_value(json_object_get(object, "sql"));
    sql = sql ? sql : json_string_value(json_object_get(object, "query"));
    return sql && *skip_blank(sql) ? take_statement(skip_blank(sql)) : NULL;
}

static char *from_text(const char *text)
{
    if (*text == '{')
        return from_json(text);
    const char *start = find_statement(text);
    return start ? take_statement(start) : NULL;
}

static bool is_read(const char *sql)
{
    const char *first = skip_blank(sql);
    return *first == '(' || starts_with_one_of(first, " select with values table ");
}

/* Keeps a read over anything else, such as an echo of the schema. Returns false on a second, different read.
 */
static bool keep_best(char **best, char *found)
{
    g_autofree char *sql = found;
    if (!sql || (*best && !is_read(sql)))
        return true;
    if (*best && is_read(*best))
        return strcmp(*best, sql) == 0;
    g_free(*best);
    *best = g_steal_pointer(&sql);
    return true;
}

static bool from_fences(char **best, const char *reply)
{
    qg_fence fence;
    for (const char *rest = reply; qg_find_fence(&fence, rest); rest = fence.rest) {
        g_autofree char *body = g_strstrip(g_strndup(fence.body, fence.length));
        /* As in ```sql SELECT 1```, all on one line. */
        size_t label = g_ascii_strncasecmp(body, "sql ", 4) == 0 ? 4 : 0;
        if (!keep_best(best, from_text(body + label)))
            return false;
    }
    return true;
}

static bool from_inline_code(char **best, const char *reply)
{
    for (const char *open = strchr(reply, '`'), *close; open && (close = strchr(open + 1, '`'));
         open = strchr(close + 1, '`')) {
        g_autofree char *code = g_strndup(open + 1, (size_t)(close - open - 1));
        if (is_read(code) && strchr(code, ' ') && !keep_best(best, take_statement(skip_blank(code))))
            return false;
    }
    return true;
}

static bool declines(const char *reply, const char *sql)
{
    if (!sql)
        return strstr(reply, QG_DECLINE) != NULL;
    return g_str_has_prefix(reply, QG_DECLINE) || g_str_has_prefix(sql, "SELECT '" QG_DECLINE "'");
}

qg_status qg_extract_sql(char **out, const char *reply, qg_error *err)
{
    g_autofree char *sql = NULL;
    bool is_single = from_fences(&sql, reply);
    if (!sql)
        sql = from_text(reply);
    if (!sql)
        is_single = from_inline_code(&sql, reply);

    if (declines(reply, sql)) {
        qg_fail(err, QG_REFUSED, "declined",
                "the model found nothing in the tables that answers this question");
        return qg_hint(err, "If the data is there, ask again in the words that its tables and columns use.");
    }
    if (!sql || !is_single) {
        qg_fail(err, QG_REFUSED, sql ? "several_queries" : "no_sql", "the model's reply holds %s",
                sql ? "more than one query" : "no SQL query");
        return qg_hint(err, "Reply with exactly one SELECT statement.");
    }
    *out = g_steal_pointer(&sql);
    return QG_OK;
}
