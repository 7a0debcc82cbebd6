#include "search/parse.h"

#include <string.h>

#include "base/pattern.h"
#include "search/findings.h"

enum { LONGEST_REPLY = 32 * 1024 };

/* A leaked end-of-turn token ends the reply, unless the line goes on to talk about it. */
static char *without_control_tokens(const char *reply)
{
    static qg_pattern turn_marks = {
        .source = "(?s)^<\\|\\w+\\|> ?assistant(<\\|\\w+\\|>)?|"
                  "(<[|｜](im_end|eot_id|eom_id|end|endoftext|end.of.\\w+|return)[|｜]>|"
                  "</s>|<eos>|<end_of_turn>|\\[/INST\\])(?=[ \\r]*(\\n|<|$)).*"};
    return qg_pattern_replace(&turn_marks, reply, "\n");
}

/* JSON that was encoded twice, as in "[\"a\"]". */
static char *decoded_once_more(const char *reply)
{
    static qg_pattern twice = {.source = "^\"?[[{](\\s|\\\\n)*\\\\\""};
    static qg_pattern escape = {.source = "^\"|\\\\([\"\\\\])|\\\\n"};
    return qg_pattern_matches(&twice, reply) ? qg_pattern_replace(&escape, reply, "\\1") : g_strdup(reply);
}

static void drop_unfinished_line(char *text)
{
    static qg_pattern finished = {.source = "[\"”*`]$"};
    char *last = strrchr(text, '\n');
    last = last ? last + 1 : text;
    if (!qg_pattern_matches(&finished, last))
        *last = '\0';
}

GStrv qg_parse_queries(const char **intent, const char *reply, bool is_cut_off, int max_queries)
{
    /* Four short queries come early or not at all. */
    g_autofree char *start = g_utf8_make_valid(reply, (gssize)strnlen(reply, LONGEST_REPLY));
    is_cut_off |= reply[strnlen(reply, LONGEST_REPLY)] != '\0';
    g_autofree char *turn = without_control_tokens(start);
    g_autofree char *text = decoded_once_more(turn);

    g_auto(qg_findings) findings = {0};
    if (!qg_read_structured(&findings, text)) {
        if (is_cut_off)
            drop_unfinished_line(text);
        qg_read_lines(&findings, text);
    }

    *intent = findings.intent ? findings.intent : "unknown";
    GStrv queries = g_new0(char *, QG_MOST_QUERIES + 1);
    for (int i = 0; i < MIN(findings.count, max_queries); i++)
        queries[i] = g_strdup(findings.queries[i]);
    return queries;
}
