#include "search/findings.h"

#include <string.h>

#include "base/pattern.h"
#include "search/text.h"

static void forget_queries(qg_findings *findings)
{
    while (findings->count)
        g_free(findings->queries[--findings->count]);
}

static bool is_query(const char *text)
{
    static qg_pattern word = {.source = "\\p{L}|\\d.*\\d"};
    static qg_pattern placeholder = {
        .source =
            "^\\W*((your |first |second |third )?(search ?)?(query|string)[ _]?(\\d|here|one|two|three)?"
            "|null|none|n/a)\\W*$"};
    return strlen(text) <= QG_LONGEST_QUERY && qg_pattern_matches(&word, text) &&
           !qg_pattern_matches(&placeholder, text);
}

void qg_findings_offer(qg_findings *findings, const char *text, int rank)
{
    if (findings->count && rank < findings->rank)
        return;
    g_autofree char *query = qg_one_line(text);
    if (!is_query(query))
        return;
    if (rank > findings->rank)
        forget_queries(findings);
    findings->rank = rank;

    for (int i = 0; i < findings->count; i++)
        if (qg_same_ignoring_case(findings->queries[i], query))
            return;
    if (findings->count < QG_MOST_QUERIES)
        findings->queries[findings->count++] = g_steal_pointer(&query);
}

bool qg_findings_offer_intent(qg_findings *findings, const char *text)
{
    static struct {
        const char *name;
        qg_pattern spellings;
    } intents[] = {
        {"comparison", {.source = "^\\W*compar(ison|ative|e)\\W*$"}},
        {"how-to", {.source = "^\\W*how[-_ ]?to\\W*$"}},
        {"factual", {.source = "^\\W*fact(ual)?\\W*$"}},
        {"opinion", {.source = "^\\W*opinion\\W*$"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(intents); i++) {
        if (!qg_pattern_matches(&intents[i].spellings, text))
            continue;
        if (!findings->intent)
            findings->intent = intents[i].name;
        return true;
    }
    return false;
}

void qg_findings_clear(qg_findings *findings)
{
    forget_queries(findings);
}

qg_label qg_label_meaning(const char *label)
{
    static qg_pattern intent = {.source = "intent|^((query|question)[ _]?)?(type|category)$"};
    static qg_pattern note = {
        .source = "reason|rationale|explanation|thought|thinking|analysis|original|purpose|description|^user|"
                  "^(goals?|notes?|why|focus|comments?|language|input|question|tips?)$"};
    static qg_pattern query = {.source = "quer(y|ies)|rewrit|^q ?\\d*$|^search(es|[ _]?terms?)?[ _#]*\\d*$"};
    if (qg_pattern_matches(&intent, label))
        return QG_LABEL_INTENT;
    if (qg_pattern_matches(&note, label))
        return QG_LABEL_NOTE;
    return qg_pattern_matches(&query, label) ? QG_LABEL_QUERY : QG_LABEL_OTHER;
}
