#include "search/citations.h"

#include <string.h>

#include "base/pattern.h"

enum { LONGEST_HELD = 200, NO_SUCH_SOURCE = 1000 };

qg_citation_filter qg_citation_filter_new(unsigned source_count)
{
    return (qg_citation_filter){.text = g_string_new(NULL),
                                .source_count = source_count,
                                .space = g_string_new(NULL),
                                .bracket = g_string_new(NULL)};
}

static void show(qg_citation_filter *filter, const char *text)
{
    if (filter->text->len)
        g_string_append(filter->text, filter->space->str);
    g_string_truncate(filter->space, 0);
    g_string_append(filter->text, text);
}

static unsigned read_number(const char **at)
{
    unsigned number = 0;
    for (int digit; (digit = g_unichar_digit_value(g_utf8_get_char(*at))) >= 0; *at = g_utf8_next_char(*at))
        number = MIN(number * 10 + (unsigned)digit, NO_SUCH_SOURCE);
    return number;
}

/* The real sources among a list of numbers and ranges, as bits. */
static uint32_t read_sources(qg_citation_filter *filter, const char *list)
{
    uint32_t sources = 0;
    unsigned previous = 0;
    bool is_range = false;
    while (*list) {
        gunichar letter = g_utf8_get_char(list);
        if (!g_unichar_isdigit(letter)) {
            is_range |= previous && (letter == '-' || letter == U'–');
            list = g_utf8_next_char(list);
            continue;
        }
        unsigned last = read_number(&list);
        filter->has_removed |= last < 1 || last > filter->source_count;
        for (unsigned n = is_range ? previous : MAX(last, 1); n <= MIN(last, QG_MOST_SOURCES); n++)
            sources |= n <= filter->source_count ? 1U << n : 0;
        previous = last;
        is_range = false;
    }
    return sources;
}

static void show_citation(qg_citation_filter *filter, const char *list)
{
    uint32_t sources = read_sources(filter, list);
    filter->cited |= sources;
    for (unsigned n = 1; n <= filter->source_count; n++) {
        if (sources >> n & 1) {
            show(filter, "");
            g_string_append_printf(filter->text, "[%u]", n);
        }
    }
    /* Simply removing the middle of [[9]9] would make a new citation. */
    if (!sources && filter->is_nested)
        show(filter, "?");
    else if (!sources && !strchr(filter->space->str, '\n'))
        g_string_truncate(filter->space, 0);
}

/* As in `argv[0]`. */
static bool is_subscript(const qg_citation_filter *filter)
{
    if (!filter->is_code || filter->space->len || !filter->text->len)
        return false;
    char before = filter->text->str[filter->text->len - 1];
    return g_ascii_isalnum(before) || strchr("_])", before);
}

/* Decides about the held bracket, which has closed or been broken off. */
static void release(qg_citation_filter *filter, bool is_closed)
{
    /* A list of numbers, perhaps with words such as "source", and then perhaps a remark such as a page. */
    static qg_pattern citation = {
        .source = "^.((?:\\W|_|sources?|doc(?:ument)?s?|ref(?:erence)?s?|cit(?:e|ation)|see|[sd](?=\\d))*+\\d"
                  "(?:[\\d\\s,;，、&^#–-]|and\\b|sources?|doc(?:ument)?)*+)(?:.?$|[:†(|]|(?<=,|, "
                  ")\\p{L}|pp?\\.|page)"};
    if (!filter->bracket->len)
        return;
    g_auto(GStrv) groups = is_subscript(filter) ? NULL : qg_pattern_groups(&citation, filter->bracket->str);
    bool has_remark = groups && strlen(groups[0]) < filter->bracket->len;
    bool is_cut_off = groups && !is_closed;
    bool is_citation = groups && !(is_cut_off && has_remark);

    if (is_citation)
        show_citation(filter, groups[1]);
    else
        show(filter, filter->bracket->str);
    if (!is_citation)
        filter->is_nested = !is_closed;
    g_string_truncate(filter->bracket, 0);
}

static void add_letter(qg_citation_filter *filter, gunichar letter)
{
    bool opens = letter == '[' || letter == U'【' || letter == U'［';
    bool closes = letter == ']' || letter == U'】' || letter == U'］';
    if (opens || letter == '\n' || filter->bracket->len > LONGEST_HELD)
        release(filter, false);

    if (opens || filter->bracket->len) {
        g_string_append_unichar(filter->bracket, letter);
        if (closes)
            release(filter, true);
    } else if (g_unichar_isspace(letter)) {
        g_string_append_unichar(filter->space, letter);
    } else {
        char bytes[8] = {0};
        g_unichar_to_utf8(letter, bytes);
        show(filter, bytes);
        filter->is_nested &= !closes;
    }
    filter->is_code ^= letter == '`';
}

void qg_citation_filter_add(qg_citation_filter *filter, const char *text)
{
    for (; *text; text = g_utf8_next_char(text))
        add_letter(filter, g_utf8_get_char(text));
}

void qg_citation_filter_finish(qg_citation_filter *filter)
{
    release(filter, false);
}

void qg_citation_filter_clear(qg_citation_filter *filter)
{
    if (!filter->text)
        return;
    g_string_free(g_steal_pointer(&filter->text), TRUE);
    g_string_free(filter->space, TRUE);
    g_string_free(filter->bracket, TRUE);
}
