#include "contract/reply.h"

#include <glib.h>
#include <string.h>

enum { LONGEST_TAG = 32 };

/* What opens and closes reasoning in gpt-oss, whose channels some servers pass on as text, and in Kimi. */
static const char *const markers[] = {"<|channel|>analysis<|message|>", "<|channel|>final<|message|>",
                                      "◁think▷", "◁/think▷"};

typedef struct {
    size_t length; /* 0 if there is no tag */
    bool closes;
} reasoning_tag;

static size_t count_letters(const char *text)
{
    size_t count = 0;
    while (count < LONGEST_TAG && g_ascii_isalpha(text[count]))
        count++;
    return count;
}

/* Reads <think>, </seed:think>, [THINK] and their like. */
static reasoning_tag read_tag(const char *text)
{
    static const char *const names[] = {"think", "thinking", "thought", "reasoning"};
    for (size_t i = 0; i < G_N_ELEMENTS(markers); i++)
        if (*text == *markers[i] && g_str_has_prefix(text, markers[i]))
            return (reasoning_tag){strlen(markers[i]), i % 2};
    if (*text != '<' && *text != '[')
        return (reasoning_tag){0};

    bool closes = text[1] == '/';
    const char *name = text + 1 + closes;
    size_t length = count_letters(name);
    if (name[length] == ':') {
        name += length + 1;
        length = count_letters(name);
    }
    /* ARRAY[thought] is SQL, so square brackets count in one spelling only. */
    bool is_tag = *text == '[' && g_str_has_prefix(name, "THINK]");
    for (size_t i = 0; *text == '<' && i < G_N_ELEMENTS(names); i++)
        is_tag |= length == strlen(names[i]) && name[length] == '>' &&
                  g_ascii_strncasecmp(name, names[i], length) == 0;
    return (reasoning_tag){is_tag ? (size_t)(name - text) + length + 1 : 0, closes};
}

/* The length of a quotation that opens at `at` and closes on the same line, or 0. */
static size_t quotation_length(const char *text, const char *at)
{
    bool opens_nothing = at > text && (g_ascii_isalnum(at[-1]) || at[-1] == '\\'); /* as in it's and \" */
    if (!strchr("'\"`", *at) || opens_nothing)
        return 0;
    const char *end = at + 1;
    while (*end && *end != '\n' && *end != *at)
        end += end[0] == '\\' && end[1] == '"' ? 2 : 1;
    /* A quote with a word straight after it opens another quotation, and closes nothing. */
    return *end == *at && !g_ascii_isalnum(end[1]) ? (size_t)(end - at) + 1 : 0;
}

char *qg_strip_reasoning(const char *reply)
{
    GString *answer = g_string_new(NULL);
    bool is_reasoning = false;
    for (const char *at = reply; *at;) {
        reasoning_tag tag = read_tag(at);
        if (tag.length) {
            if (tag.closes && !is_reasoning)
                g_string_truncate(answer, 0);
            is_reasoning = !tag.closes;
            at += tag.length;
        } else if (is_reasoning) {
            at++;
        } else {
            size_t quoted = quotation_length(reply, at);
            size_t length = MAX(quoted, 1);
            g_string_append_len(answer, at, (gssize)length);
            at += length;
        }
    }
    return g_strstrip(g_string_free(answer, FALSE));
}

/* Whether more text could still turn the end of a reply into a tag. */
static bool may_become_tag(const char *rest, size_t length)
{
    for (size_t i = 0; i < G_N_ELEMENTS(markers); i++)
        if (g_str_has_prefix(markers[i], rest))
            return true;
    return (*rest == '<' || *rest == '[') && length < LONGEST_TAG && !strpbrk(rest + 1, ">] \n");
}

bool qg_find_answer_start(qg_answer_start *start, const char *reply, size_t length)
{
    while (!start->is_found && start->offset < length) {
        const char *at = reply + start->offset;
        reasoning_tag tag = read_tag(at);
        if (tag.length) {
            start->is_reasoning = !tag.closes;
            start->offset += tag.length;
        } else if (may_become_tag(at, length - start->offset)) {
            break;
        } else if (start->is_reasoning || g_ascii_isspace(*at)) {
            start->offset++;
        } else {
            start->is_found = true;
        }
    }
    return start->is_found;
}

/* The next run of three or more backticks that is not inside a quotation. */
static const char *find_marker(const char *text)
{
    for (const char *at = text; *at;) {
        if (g_str_has_prefix(at, "```"))
            return at;
        size_t quoted = *at == '`' ? 0 : quotation_length(text, at);
        at += MAX(quoted, 1);
    }
    return NULL;
}

bool qg_find_fence(qg_fence *out, const char *text)
{
    const char *opening = find_marker(text);
    if (!opening)
        return false;

    /* A word names the language only if it is alone on the marker's line. */
    const char *language = opening + strspn(opening, "`");
    language += strspn(language, " \t");
    size_t length = strcspn(language, " \t\r\n`{[(\"");
    const char *line_end = language + length + strspn(language + length, " \t\r");
    bool has_language =
        *line_end == '\n' && !(length == 6 && g_ascii_strncasecmp(language, "select", 6) == 0);

    const char *body = has_language ? line_end + 1 : language;
    const char *closing = find_marker(body);
    const char *end = closing ? closing : body + strlen(body);
    *out = (qg_fence){.language = language,
                      .language_length = has_language ? length : 0,
                      .body = body,
                      .length = (size_t)(end - body),
                      .rest = end + strspn(end, "`")};
    return true;
}
