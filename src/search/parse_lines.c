/* A reply without JSON. Each line is peeled from the outside in: its marker, its label, then its wrapping. */
#include <string.h>

#include "search/findings.h"
#include "search/pattern.h"

enum { LONGEST_LINE = 2000, MOST_LABEL_WORDS = 3, MOST_INDENT = 15 };

/* How strongly a line is marked as a query. Among equals, the less indented wins. */
typedef enum { SENTENCE, PLAIN, BULLET, NUMBERED, FENCED, LABELLED } strength;

typedef struct {
    qg_findings *findings;
    bool is_fenced;
    int sentences;
} reader;

typedef struct {
    char *text;
    strength strength;
    int indent;
} item;

static int rank_of(const item *line)
{
    return (int)line->strength * (MOST_INDENT + 1) + MOST_INDENT - MIN(line->indent, MOST_INDENT);
}

static void keep_only(item *line, const char *part)
{
    char *kept = g_strstrip(g_strdup(part));
    g_free(line->text);
    line->text = kept;
}

/* If the line matches, keeps only the pattern's first group and counts it as that strong. */
static bool peel(item *line, qg_pattern *pattern, strength evidence)
{
    g_auto(GStrv) groups = qg_pattern_groups(pattern, line->text);
    if (!groups)
        return false;
    keep_only(line, groups[1]);
    line->strength = MAX(line->strength, evidence);
    return true;
}

static void peel_marker(item *line)
{
    static qg_pattern bullet = {.source = "^(?:[-*+>–—]\\s+|[•◦▪‣·●・→]\\s*)(?:\\[[ x]\\]\\s+)?(.*)"};
    static qg_pattern number = {
        .source = "^(?|(?:#+ )?(?:\\(?(?:\\d\\d?|[a-d])\\)|\\d\\d?(?:[.:]| -)|[a-d]\\.|\\[\\d\\d?\\])\\s+(.*)"
                  "|\\d\\d?(?:[、．）]|[.)](?=[\\p{L}\"*]))\\s*(.*)|\\*\\*\\d\\d?[.)]\\*\\*(.*))"};
    static qg_pattern number_in_bold = {.source = "^\\*\\*\\d\\d?[.)]\\s+"};
    static qg_pattern table_cell = {.source = "^\\|(?:\\s*[^|\\s]*\\s*\\|)*\\s*([^|]*[^|\\s])\\s*\\|"};
    static qg_pattern element = {.source =
                                     "^(?:<\\w+>)*<(?:\\w*query\\w*|q|li|item|search)\\b[^>]*>([^<]+)</"};

    if (qg_pattern_matches(&number_in_bold, line->text)) {
        g_autofree char *bold = qg_pattern_replace(&number_in_bold, line->text, "**");
        keep_only(line, bold);
        line->strength = MAX(line->strength, NUMBERED);
    }
    peel(line, &bullet, BULLET);
    peel(line, &number, NUMBERED);
    peel(line, &table_cell, NUMBERED);
    peel(line, &element, LABELLED);
}

static int count_words(const char *text)
{
    int words = 1;
    for (; *text; text++)
        words += *text == ' ';
    return words;
}

/* Returns false if the label says that the line holds no query. */
static bool peel_label(qg_findings *findings, item *line, bool *is_plural)
{
    static qg_pattern labelled = {
        .source =
            "^(?:#+ )?([*_\"]*)([^:：*\"“`]{1,120}?)[*_\"]*(?::[*_]*\\s+|：[*_]*|(?<=\\d)[.)]\\s+)(\\S.*)"};
    static qg_pattern quoted = {.source = "^[\"“`].*[\"”`]\\W*$"};
    static qg_pattern plural = {.source = "(queries|searches)$"};
    static qg_pattern bare_label = {.source = "(quer(y|ies)|searches|^search|^q|rewrite)[ #]*\\d*$"};
    g_auto(GStrv) groups = qg_pattern_groups(&labelled, line->text);
    if (!groups)
        return true;
    const char *label = groups[2];
    const char *rest = groups[3];
    bool is_short = count_words(label) <= MOST_LABEL_WORDS;

    qg_label meaning = is_short ? qg_label_meaning(label) : QG_LABEL_OTHER;
    if (meaning == QG_LABEL_INTENT)
        qg_findings_offer_intent(findings, rest);
    if (meaning == QG_LABEL_INTENT || meaning == QG_LABEL_NOTE)
        return false;

    /* Any other colon may be part of the query, as in "TypeError: x is undefined". */
    *is_plural = qg_pattern_matches(&plural, label);
    bool names_query = *is_plural || (is_short && qg_pattern_matches(&bare_label, label));
    bool is_heading = *groups[1] == '*' && count_words(label) < MOST_LABEL_WORDS;
    if (names_query)
        line->strength = LABELLED;
    if (names_query || is_heading || qg_pattern_matches(&quoted, rest))
        keep_only(line, rest);
    return true;
}

/* Quotes, bold or code at the start mark the query, and what follows a dash or a bracket is a remark. */
static bool peel_wrapping(item *line)
{
    static qg_pattern wrapped = {
        .source =
            "^(?|\\*\\*(.+?)\\*\\*|__(.+?)__|\\*([^*]+)\\*|`([^`]+)`|\"((?:[^\"]|\"[^\"]*\")+?)\"|'(.+?)'|"
            "[“„](.+?)[”“]|‘(.+?)’|«(.+?)»|「(.+?)」|\\[([^]]+)\\](?:\\(http[^)]*\\))?)"
            "(?:[.,;]?$|\\s*[(（:：]|\\s+(?:[-–—→#]|//)|[–—])"};
    bool was_wrapped = false;
    while (peel(line, &wrapped, PLAIN))
        was_wrapped = true;
    return was_wrapped;
}

/* Headings, lead-ins, markup, talk addressed to the user, and a quotation that was cut off. */
static bool is_not_a_query(const item *line)
{
    static qg_pattern frame = {.source = "[:：][*_]*$|^#+ |^</?[\\w-]+>$|^[\"“][^\"”]*$|^\\*\\*[^*]*$|^json$|"
                                         "^\\W*((suggested|rewritten|search) )*(queries|searches)\\W*$"};
    static qg_pattern talk = {
        .source =
            "^\\W*((sure|okay|ok|certainly|of course|absolutely|sorry|unfortunately)([,.!]|$)|"
            "here (are|is)\\b|here['’]s|let me\\b|hope (this|these|that)|i hope|as an ai|feel free|"
            "would you like|do you (want|need|mean)|(could|can) you (please|clarify|tell me more|provide)|"
            "(i|i['’](m|ll|d)|these|this|please|you|good luck|happy)\\b.*[.!]\\W*$)"};
    return qg_pattern_matches(&frame, line->text) ||
           (line->strength <= PLAIN && qg_pattern_matches(&talk, line->text));
}

static void offer_item(reader *in, item *line)
{
    static qg_pattern sentence = {.source = "[.!。！]$"};
    static qg_pattern emphasis = {.source = "(?<!\\w)\\*\\*(\\w[^*]*)\\*\\*|`([^`]+)`|,$"};
    if (is_not_a_query(line))
        return;
    bool was_wrapped = peel_wrapping(line);
    if (qg_findings_offer_intent(in->findings, line->text))
        return;
    if (line->strength == PLAIN && !was_wrapped && qg_pattern_matches(&sentence, line->text)) {
        line->strength = SENTENCE;
        in->sentences++;
    }
    g_autofree char *plain = qg_pattern_replace(&emphasis, line->text, "\\1\\2");
    qg_findings_offer(in->findings, plain, rank_of(line));
}

/* A line may hold several queries: quoted, in brackets, or after a label in the plural. */
static GStrv split_line(const char *text, bool is_plural)
{
    static qg_pattern between_quoted = {.source = "(?<=[\"”'])\\s*[,;，、]\\s*(?:and |or )?(?=[\"“'])"};
    static qg_pattern bracketed = {.source = "^\\[([^]]*,[^]]*)\\]$"};
    static qg_pattern separator = {.source = "\\s*[,;，；]\\s*"};
    static qg_pattern opens_quoted = {.source = "^[\"“']"};
    if (qg_pattern_matches(&opens_quoted, text) && qg_pattern_matches(&between_quoted, text))
        return qg_pattern_split(&between_quoted, text);
    g_auto(GStrv) inside = qg_pattern_groups(&bracketed, text);
    if (inside || is_plural)
        return qg_pattern_split(&separator, inside ? inside[1] : text);
    return g_strsplit(text, "\n", 1);
}

static void read_line(reader *in, const char *text)
{
    item line = {g_strstrip(g_strdup(text)), PLAIN, (int)strspn(text, " \t")};
    bool is_plural = false;
    peel_marker(&line);
    if (in->is_fenced && line.strength < FENCED)
        line.strength = FENCED;
    /* Indentation tells a list from its remarks, and means nothing elsewhere. */
    if (line.strength != BULLET)
        line.indent = 0;
    if (peel_label(in->findings, &line, &is_plural)) {
        g_auto(GStrv) parts = split_line(line.text, is_plural);
        for (char **part = parts; *part; part++) {
            keep_only(&line, *part);
            offer_item(in, &line);
        }
    }
    g_free(line.text);
}

void qg_read_lines(qg_findings *findings, const char *text)
{
    /* A table's header, or a short bold title over a list of its own. */
    static qg_pattern heading = {.source = "(?m)^\\|.*\\n\\|[-:| ]+\\r?$|"
                                           "^(\\d\\. |- )?\\*\\*\\S+( \\S+)?\\*\\*(?=\\s*\\n +[-*] )"};
    static qg_pattern run_on_list = {.source = "(?m)(?:^|(?<=: ))(1[.)] .{1,400}?) (2[.)] .{1,400}?)"
                                               "(?: (3[.)] .{1,400}?))?(?: (4[.)] .{1,400}?))?$"};
    static qg_pattern run_on_elements = {.source = "(</\\w+>) *(?=<)"};
    g_autofree char *body = qg_pattern_replace(&heading, text, "");
    g_autofree char *listed = qg_pattern_replace(&run_on_list, body, "\n\\1\n\\2\n\\3\n\\4");
    g_autofree char *unfolded = qg_pattern_replace(&run_on_elements, listed, "\\1\n");
    g_auto(GStrv) lines = g_strsplit_set(unfolded, "\r\n", -1);

    reader in = {.findings = findings};
    for (char **line = lines; *line; line++) {
        if (g_str_has_prefix(*line + strspn(*line, " \t"), "```") &&
            !strchr(*line + strspn(*line, " \t`"), '`'))
            in.is_fenced = !in.is_fenced;
        else if (**line && strlen(*line) <= LONGEST_LINE)
            read_line(&in, *line);
    }
    /* One sentence is the model talking. Several, with nothing better, are its list. */
    if (in.sentences == 1 && findings->rank == rank_of(&(item){.strength = SENTENCE}))
        qg_findings_clear(findings);
}
