/* A reply without JSON. Each line is peeled from the outside in: its marker, its label, then its wrapping. */
#include <string.h>

#include "base/pattern.h"
#include "search/findings.h"

enum { LONGEST_LINE = 2000, MOST_LABEL_WORDS = 3, MOST_INDENT = 15 };

/* How strongly a line is marked as a query. Among bullets, the less indented wins. */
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
    int indent = line->strength == BULLET ? MIN(line->indent, MOST_INDENT) : 0;
    return (int)line->strength * (MOST_INDENT + 1) - indent;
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
    static qg_pattern bullet = {.source = "^(?:[-*+>–—]\\s+(?:\\[[ x]\\]\\s+)?|[•‣·・→◦▪●]\\s*)(.*)"};
    static qg_pattern number = {.source =
                                    "^(?:#+ )?(?:\\(?(?:\\d\\d?|[a-d])\\)\\s|(?:\\d\\d?|[a-d]|i+|iv)\\.\\s|"
                                    "\\d\\d?(?::\\s| - (?!\\d)|[、．）]|[.)](?=[\\p{L}\"*]))|"
                                    "\\[\\d\\d?\\]\\s|\\*\\*\\d\\d?[.)]\\*\\*)(.*)"};
    static qg_pattern table_cell = {.source = "^\\|(?:\\s*[^|\\s]*\\s*\\|)*\\s*([^|]*[^|\\s])\\s*\\|"};
    static qg_pattern element = {.source =
                                     "^(?:<\\w+>)*<(?:\\w*query\\w*|q|li|item|search)\\b[^>]*>([^<]+)</"};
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

static qg_label meaning_of(const char *label)
{
    return count_words(label) <= MOST_LABEL_WORDS ? qg_label_meaning(label) : QG_LABEL_OTHER;
}

/* Returns false if the label says that the line holds no query. */
static bool peel_label(qg_findings *findings, item *line)
{
    static qg_pattern labelled = {.source = "^(?:#+ )?([*_\"]*)([^:：*\"“`]{1,120}?)[*_\"]*"
                                            "(?::[*_]*\\s+|：[*_]*|(?<=\\d)(?:[.)]| [-–—])\\s+)(\\S.*)"};
    static qg_pattern quoted = {.source = "^[\"“`].*[\"”`]\\W*$"};
    static qg_pattern query_label = {
        .source = "(queries|searches)$|^((\\w+ed|rewritten|search|first|second|third|final|alternative) )*"
                  "(query|search|q|rewrite)[ #]*\\d*$"};
    g_auto(GStrv) groups = qg_pattern_groups(&labelled, line->text);
    if (!groups)
        return true;
    const char *label = groups[2];
    const char *rest = groups[3];
    qg_label meaning = meaning_of(label);
    if (meaning == QG_LABEL_INTENT)
        qg_findings_offer_intent(findings, rest);
    if (meaning == QG_LABEL_INTENT || meaning == QG_LABEL_NOTE)
        return false;

    /* Any other colon may be part of the query, as in "TypeError: x is undefined". */
    bool names_query = qg_pattern_matches(&query_label, label);
    bool is_topic = *groups[1] == '*' && count_words(label) < MOST_LABEL_WORDS;
    if (names_query)
        line->strength = LABELLED;
    if (names_query || is_topic || qg_pattern_matches(&quoted, rest))
        keep_only(line, rest);
    return true;
}

/* Quotes, bold or code at the start mark the query, and what follows a dash or a bracket is a remark. */
static bool peel_wrapping(item *line)
{
    static qg_pattern wrapped = {.source =
                                     "^(?|\\*\\*(.+?)\\*\\*|_(.+?)_(?=$| )|\\*([^*]+)\\*|`([^`]+)`|"
                                     "\"((?:[^\"]|\"[^\"]*\")+?)\"|'(.+?)'|[“„](.+?)[”“]|‘(.+?)’|«(.+?)»|"
                                     "「(.+?)」|\\[([^]]+)\\](?:\\(http[^)]*\\))?)"
                                     "(?:[.,;]?$|\\s*[(（:：]|\\s+(?:[-–—→#]|//)|[–—])"};
    bool was_wrapped = false;
    while (peel(line, &wrapped, PLAIN))
        was_wrapped = true;
    return was_wrapped;
}

/* Headings, lead-ins, markup, a wrapping that was cut off, and talk addressed to the user. */
static bool is_not_a_query(const item *line)
{
    static qg_pattern frame = {
        .source = "[:：][*_]*$|^#+ |^</?[\\w-]+>$|^([\"“][^\"”]*|'[^']*|`[^`]*|\\*\\*[^*]*)$|"
                  "^\\W*(json|((suggested|rewritten|search) )*(queries|searches))\\W*$"};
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
    static qg_pattern sentence = {.source = "(?-i)^\\P{Ll}.*[^.]{2}[.!。！]$"};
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

/* A line may hold several queries: quoted phrases, or whole phrases with one separator between them. */
static GStrv split_line(const char *text)
{
    static qg_pattern quoted = {.source = "^(?:\\(|[\\w ]+ (?=.*\\.$))?"
                                          "((?:([\"“][^\"”]*[\"”]|'[^']*')[,;，、]?\\s*(?:and |or )?)+"
                                          "(?:(?2)|[\"“][^\"”]*$|'[^']*$))[).,]?$"};
    static qg_pattern between_quoted = {.source = "(?<=\\S[\"”'])(?:[,;，、]\\s*| )(?:and |or )?(?=[\"“'])"};
    static qg_pattern phrases = {
        .source = "^(?|\\[([^]]*,[^]]*)\\]|(\\w[^,;|]* [^,;|]+(?:[;|] \\w[^,;|]* [^,;|]+)+)|"
                  "((?:[^\\s,]+ ){2,}[^\\s,]+(?:, (?:[^\\s,]+ ){2,}[^\\s,]+){2,}))$"};
    static qg_pattern separator = {.source = "\\s*[,;|]\\s*"};
    g_auto(GStrv) list = qg_pattern_groups(&quoted, text);
    if (list && qg_pattern_matches(&between_quoted, list[1]))
        return qg_pattern_split(&between_quoted, list[1]);
    g_auto(GStrv) bare_list = qg_pattern_groups(&phrases, text);
    return bare_list ? qg_pattern_split(&separator, bare_list[1]) : g_strsplit(text, "\n", 1);
}

static void read_line(reader *in, const char *text)
{
    item line = {g_strstrip(g_strdup(text)), in->is_fenced ? FENCED : PLAIN, (int)strspn(text, " \t")};
    peel_marker(&line);
    if (peel_label(in->findings, &line)) {
        g_auto(GStrv) parts = split_line(line.text);
        for (char **part = parts; *part; part++) {
            keep_only(&line, *part);
            offer_item(in, &line);
        }
    }
    g_free(line.text);
}

/* Drops what spans lines and is no query, and gives each item of a run-on list a line of its own. */
static GStrv split_into_lines(const char *text)
{
    static struct {
        qg_pattern pattern;
        const char *replacement;
    } steps[] = {
        {{.source = "(?m)^\\|.*\\n\\|[-:| ]+\\r?$"}, ""}, /* a table's header */
        /* A short bold title over a list of its own. */
        {{.source = "(?m)^(\\d\\. |- )?\\*\\*\\S+( \\S+)?\\*\\*(?=\\s*\\n +[-*] )"}, ""},
        {{.source = "(?m)^\\*\\*(\\d\\d?[.)] )"}, "\\1**"},
        {{.source = "(?m)(?:^|(?<=: ))(1[.)] .{1,400}?) (2[.)] .{1,400}?)(?: (3[.)] .{1,400}?))?"
                    "(?: (4[.)] .{1,400}?))?$"},
         "\n\\1\n\\2\n\\3\n\\4"},
        {{.source = "(</\\w+>) *(?=<)"}, "\\1\n"},
        {{.source = "</?(answer|output|response|queries)>"}, "\n"},
    };
    g_autofree char *unfolded = g_strdup(text);
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        g_autofree char *before = unfolded;
        unfolded = qg_pattern_replace(&steps[i].pattern, before, steps[i].replacement);
    }
    return g_strsplit(unfolded, "\n", -1);
}

static bool is_blank(const char *line)
{
    return !line[strspn(line, " \t\r")];
}

/* Skips a section such as "Explanation:", which runs to the next blank line or heading. */
static char **skip_notes(char **line)
{
    static qg_pattern heading = {.source = "^(?|#+ \\W*([\\w ]{1,40})|\\W*([\\w ]{1,40})\\W*:)\\W*$"};
    g_auto(GStrv) groups = strlen(*line) <= LONGEST_LINE ? qg_pattern_groups(&heading, *line) : NULL;
    if (!groups || meaning_of(groups[1]) != QG_LABEL_NOTE)
        return line;
    while (line[1] && is_blank(line[1]))
        line++;
    while (line[1] && !is_blank(line[1]) && !qg_pattern_matches(&heading, line[1]))
        line++;
    return line + 1;
}

/* These could belong to one query, as in "-O2" or "Dune (2021 film)". On every query, they are decoration. */
static void remove_shared_decoration(qg_findings *findings)
{
    static qg_pattern decorations[] = {
        {.source = "^(-(?=\\w)|#\\d+\\W* |(\\d\\x{FE0F}?\\x{20E3}|[\\p{So}\\p{No}]\\x{FE0F}?) )"},
        {.source = " (\\([^()]* [^()]*\\)\\.?|[-–—] .*)$"},
        {.source = "\\.$"},
    };
    for (size_t kind = 0; kind < G_N_ELEMENTS(decorations) && findings->count > 1; kind++) {
        g_auto(qg_findings) bare = {0};
        for (int i = 0; i < findings->count && qg_pattern_matches(&decorations[kind], findings->queries[i]);
             i++) {
            g_autofree char *query = qg_pattern_replace(&decorations[kind], findings->queries[i], "");
            qg_findings_offer(&bare, query, 0);
        }
        for (int i = 0; bare.count == findings->count && i < bare.count; i++) {
            g_free(findings->queries[i]);
            findings->queries[i] = g_steal_pointer(&bare.queries[i]);
        }
    }
}

void qg_read_lines(qg_findings *findings, const char *text)
{
    static qg_pattern fence = {.source = "^\\s*```+[^`]*$"};
    g_auto(GStrv) lines = split_into_lines(text);
    reader in = {.findings = findings};
    for (char **line = lines; *line;) {
        char **after_notes = skip_notes(line);
        if (after_notes > line) {
            line = after_notes;
            continue;
        }
        if (qg_pattern_matches(&fence, *line))
            in.is_fenced = !in.is_fenced;
        else if (strlen(*line) <= LONGEST_LINE)
            read_line(&in, *line);
        line++;
    }
    /* One sentence is the model talking. Several, with nothing better, are its list. */
    if (in.sentences == 1 && findings->rank == rank_of(&(item){.strength = SENTENCE}))
        qg_findings_clear(findings);
    remove_shared_decoration(findings);
}
