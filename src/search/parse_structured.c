/*
 * JSON as models write it: any quotes, commas optional, keys perhaps bare, the end perhaps missing. A strict
 * parser gives nothing for such text, so this one only follows brackets, keys and strings.
 */
#include <string.h>

#include "base/pattern.h"
#include "search/findings.h"

enum { DEEPEST = 8, LONGEST_KEY = 40 };

/* A string's rank is the sum of these. */
enum { UNDER_QUERY_KEY = 1, IN_ARRAY = 2, HAS_QUERY_KEY = 4 };

typedef struct {
    qg_label label; /* of the nearest key */
    int rank;
    int depth;
} place;

typedef struct {
    qg_findings *findings;
    const char *at;
} reader;

static const char SPACE[] = " \t\r\n";

/* The length of the quotation mark at `at`, or 0. */
static size_t quote_length(const char *at)
{
    if (*at == '"' || *at == '\'')
        return 1;
    gunichar mark = g_utf8_get_char(at);
    return mark == U'“' || mark == U'”' || mark == U'‘' || mark == U'’' ? strlen("“") : 0;
}

static bool pairs_with(gunichar opening, gunichar mark)
{
    if (opening == U'“' || opening == U'”')
        return mark == U'”' || mark == '"';
    return mark == (opening == U'‘' ? U'’' : opening);
}

/* The length of an unquoted key at `at`, without its colon, or 0. */
static size_t bare_key_length(const char *at)
{
    size_t length = 0;
    while (length < LONGEST_KEY && (g_ascii_isalnum(at[length]) || at[length] == '_'))
        length++;
    return at[length] == ':' ? length : 0;
}

static bool is_comment(const char *at)
{
    return *at == '#' || g_str_has_prefix(at, "//") || g_str_has_prefix(at, "/*");
}

static bool is_literal(const char *at)
{
    static const char *const words[] = {"null", "None", "true", "false", "...", "…"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
        if (g_str_has_prefix(at, words[i]))
            return true;
    return strchr(",]", at[strspn(at, "0123456789.")]);
}

static bool starts_value(const char *at)
{
    return quote_length(at) || strchr("[]{}\r\n", *at) || bare_key_length(at) || is_comment(at) ||
           is_literal(at);
}

/* A quotation mark ends its string only if structure follows. Otherwise it is an inch mark or the like. */
static bool is_followed_by_structure(const char *after)
{
    const char *next = after + strspn(after, " \t");
    if (*next == ',' || *next == ';' || g_str_has_prefix(next, "，")) {
        next = g_utf8_next_char(next);
        return starts_value(next + strspn(next, " \t"));
    }
    return strchr(":]}\r\n", *next) || is_comment(next) || (next > after && quote_length(next));
}

static bool read_code_unit(gunichar *out, const char *escape)
{
    if (!g_str_has_prefix(escape, "\\u"))
        return false;
    *out = 0;
    for (int i = 2; i < 6; i++) {
        if (!g_ascii_isxdigit(escape[i]))
            return false;
        *out = *out * 16 + (gunichar)g_ascii_xdigit_value(escape[i]);
    }
    return true;
}

/* Returns what follows the escape. One that JSON lacks, as in C:\Users, stands for itself. */
static const char *read_escape(GString *out, const char *at)
{
    gunichar high, low;
    if (read_code_unit(&high, at)) {
        at += 6;
        if (high >= 0xD800 && high < 0xDC00 && read_code_unit(&low, at) && low >= 0xDC00 && low < 0xE000) {
            high = 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
            at += 6;
        }
        g_string_append_unichar(out, high && g_unichar_validate(high) ? high : ' ');
        return at;
    }
    static const char names[] = "\"'\\/nrt";
    const char *name = at[1] ? strchr(names, at[1]) : NULL;
    g_string_append_c(out, name ? "\"'\\/\n\r\t"[name - names] : '\\');
    return at + (name ? 2 : 1);
}

/* Returns false if the text ends inside the string. */
static bool read_string(GString *out, reader *in)
{
    gunichar opening = g_utf8_get_char(in->at);
    in->at = g_utf8_next_char(in->at);
    while (*in->at && *in->at != '\n') {
        if (*in->at == '\\') {
            in->at = read_escape(out, in->at);
            continue;
        }
        gunichar letter = g_utf8_get_char(in->at);
        in->at = g_utf8_next_char(in->at);
        if (pairs_with(opening, letter) && is_followed_by_structure(in->at))
            return true;
        g_string_append_unichar(out, letter);
    }
    /* If the structure goes on below, the closing mark was merely forgotten. */
    while (out->len && strchr(", \r", out->str[out->len - 1]))
        g_string_truncate(out, out->len - 1);
    const char *next = in->at + strspn(in->at, SPACE);
    return *next && starts_value(next);
}

static bool opens_structure(const char *at)
{
    if (*at != '[' && *at != '{')
        return false;
    const char *first = at + 1 + strspn(at + 1, SPACE);
    const char *after_numbers = first + strspn(first, "0123456789, ");
    if (*after_numbers == '"')
        return true;
    if (first > at + 1 && is_comment(first))
        return true;
    return quote_length(first) || strchr("[]{}", *first) || g_str_has_prefix(first, "null") ||
           (*at == '{' && bare_key_length(first));
}

static place under_key(place outer, const char *key)
{
    static qg_pattern complaint = {.source = "^(error|message|refusal|status|role)$"};
    qg_label label = qg_pattern_matches(&complaint, key) ? QG_LABEL_NOTE : qg_label_meaning(key);
    /* Alone it is the user's question said back; in a list, each is a rewording. */
    if (outer.rank & IN_ARRAY && g_ascii_strcasecmp(key, "question") == 0)
        label = QG_LABEL_OTHER;
    if (outer.label == QG_LABEL_NOTE || (outer.label == QG_LABEL_INTENT && label == QG_LABEL_OTHER))
        return outer;
    outer.label = label;
    outer.rank =
        label == QG_LABEL_QUERY ? outer.rank | HAS_QUERY_KEY | UNDER_QUERY_KEY : outer.rank & ~HAS_QUERY_KEY;
    /* Where each item is an object, its own strings outrank its lists of tags. */
    if (label == QG_LABEL_OTHER && !(outer.rank & UNDER_QUERY_KEY))
        outer.rank &= ~IN_ARRAY;
    return outer;
}

static void read_container(reader *in, place outer);

static void take_string(qg_findings *findings, const char *text, place here)
{
    static qg_pattern markup = {.source = "^\\s*(\\d\\d?[.)] |[-*•] |\\*\\*)|\\S\\s*\\n\\s*\\S"};
    if (here.label == QG_LABEL_NOTE || qg_findings_offer_intent(findings, text) ||
        here.label == QG_LABEL_INTENT)
        return;
    if (opens_structure(text) && strchr("]}", text[strlen(text) - 1])) {
        read_container(&(reader){findings, text}, here);
    } else if (qg_pattern_matches(&markup, text)) {
        g_auto(qg_findings) inner = {0};
        qg_read_lines(&inner, text);
        for (int i = 0; i < inner.count; i++)
            qg_findings_offer(findings, inner.queries[i], here.rank);
    } else {
        qg_findings_offer(findings, text, here.rank);
    }
}

/* Reads from an opening bracket to its partner, or to a fence or the end if it has none. */
static void read_container(reader *in, place outer)
{
    bool is_array = *in->at++ == '[';
    outer.rank |= is_array ? IN_ARRAY : 0;
    if (++outer.depth > DEEPEST)
        return;

    place here = outer;
    g_autoptr(GString) text = g_string_new(NULL);
    while (*in->at && *in->at != '`') {
        size_t key_length = is_array ? 0 : bare_key_length(in->at);
        g_string_truncate(text, 0);
        if (*in->at == ']' || *in->at == '}') {
            in->at++;
            return;
        }
        if (*in->at == '[' || *in->at == '{') {
            read_container(in, here);
        } else if (is_comment(in->at)) {
            const char *line_end = strchrnul(in->at, '\n');
            const char *end = in->at[1] == '*' ? g_strstr_len(in->at, line_end - in->at, "*/") : NULL;
            in->at = end ? end + 2 : line_end;
        } else if (key_length) {
            here = under_key(outer, g_string_append_len(text, in->at, (gssize)key_length)->str);
            in->at += key_length;
        } else if (!quote_length(in->at)) {
            in->at = g_utf8_next_char(in->at);
        } else if (read_string(text, in)) {
            if (in->at[strspn(in->at, " \t")] == ':')
                here = under_key(outer, text->str);
            else
                take_string(in->findings, text->str, here);
        }
    }
}

/* Brackets in the middle of a line may belong to a query, as in `1. sort ["b", "a"] in Python`. */
static bool stands_apart(const char *line, const char *at)
{
    static qg_pattern lead_in = {.source = "(^\\W*|[:=>(.!：]\\W*|```\\w*\\s*)$"};
    static qg_pattern phrase_first = {.source = "^\\W*\\w[^\"',]* \\w|^\\{\\W*(intent|\\w*quer)"};
    static qg_pattern item = {.source = "^\\s*(\\d+[.)]|[-*•])\\s+\\w"};
    enum { ENOUGH = 200 };
    const char *from = at - line > ENOUGH ? g_utf8_find_next_char(at - ENOUGH, NULL) : line;
    g_autofree char *before = g_strndup(from, (size_t)(at - from));
    g_autofree char *after = g_utf8_make_valid(at, (gssize)strnlen(at, ENOUGH));
    bool holds_phrases = g_str_has_suffix(before, " ") && qg_pattern_matches(&phrase_first, after);
    return (holds_phrases || qg_pattern_matches(&lead_in, before)) && !qg_pattern_matches(&item, before);
}

bool qg_read_structured(qg_findings *findings, const char *text)
{
    reader in = {findings, text};
    const char *line = text;
    bool is_structured = false;
    while (*in.at) {
        if (opens_structure(in.at) && stands_apart(line, in.at)) {
            const char *start = in.at;
            read_container(&in, (place){0});
            /* An empty pair of brackets is the answer only if it is all there is. */
            is_structured |= findings->count || memchr(start, ':', (size_t)(in.at - start)) || !*in.at;
            line = in.at;
        } else if (*in.at++ == '\n') {
            line = in.at;
        }
    }
    return is_structured;
}
