#include "search/cues.h"

#include "base/pattern.h"

const char *qg_cued_intent(const char *question)
{
    /* The first to match wins. */
    static struct {
        const char *intent;
        qg_pattern cue;
    } cues[] = {
        {"comparison",
         {.source =
              "\\b(vs|versus|compar(e|ed|ison|ar)|differences? between|differs? from|(better|worse) than|"
              "diferencias? entre|unterschied|vergleich)\\b|区别|对比|还是|哪个更"}},
        {"how-to",
         {.source = "\\b(how (to|(do|can|should) (i|we|you))|steps (to|for)|(best|easiest) way to|"
                    "wie (\\w+ (ich|man)))\\b|^\\W*cómo (?!funciona|es\\b)|怎么(?!样)|如何"}},
        {"comparison", {.source = "[\\w+#],? (or|o|oder) (?!not\\b|no\\b|nicht\\b)\\w"}},
        {"opinion",
         {.source = "\\b(should (i|we)|best|worth|recommend\\w*|you think|opinions?|overrated|any good|"
                    "mejor(es)?|vale la pena|beste[nrs]?|lohnt)\\b|最好|值得|怎么样"}},
        {"factual",
         {.source = "^\\W*(who|when|where|why|what (is|was|are|causes)|how (many|much|long|far|old|does)|"
                    "quién|cuándo|dónde|cuál es|cuánt\\w+|por qué|wer|wann|wo|warum|was "
                    "ist)\\b|为什么|是什么|多少"}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cues); i++)
        if (qg_pattern_matches(&cues[i].cue, question))
            return cues[i].intent;
    return NULL;
}

bool qg_is_timely(const char *question)
{
    static qg_pattern cue = {
        .source =
            "(?<!\\d)20\\d\\d(?!\\d)|\\b(latest|newest|new|current(ly)?|recent(ly)?|today|now(adays)?|"
            "upcoming|trend\\w*|"
            "news|year|best|prices?|últim\\w+|actual\\w*|hoy|mejor(es)?|precios?|neueste\\w*|aktuell\\w*|"
            "heute|beste[nrs]?|preise?)\\b|最新|今年|现在|目前|最好|价格"};
    return qg_pattern_matches(&cue, question);
}

char *qg_without_years(const char *text)
{
    static qg_pattern year = {.source = "( in | of | for |[ _/-])20[2-9]\\d\\b| ?\\(20[2-9]\\d\\)"};
    return qg_pattern_replace(&year, text, "");
}

bool qg_is_keyword_query(const char *question)
{
    static qg_pattern length = {.source = "^[^\\s\"\\\\]+( [^\\s\"\\\\]+){3,7}$"};
    static qg_pattern sentence = {
        .source = "[?!.]$|\\b(i|my|me|we|our|you|your|the|an?|is|are|was|do|does|can|should|"
                  "how|what|why|which|who|when|where|ich|wie|ist|qué|cómo|es)\\b"};
    return qg_pattern_matches(&length, question) && !qg_pattern_matches(&sentence, question);
}

bool qg_is_foreign(const char *question)
{
    static qg_pattern english = {.source = "\\b(the|of|is|are|what|how|why|which|for|and|with)\\b"};
    static qg_pattern foreign = {.source =
                                     "[¿¡]|(?![a-z])\\p{L}|\\b(der|das|ich|wie|und|oder|ist|ein|eine|el|del|"
                                     "que|una|para|como|les|est|une|pour|che|het)\\b"};
    return qg_pattern_matches(&foreign, question) && !qg_pattern_matches(&english, question);
}

bool qg_is_unspaced(const char *question)
{
    static qg_pattern script = {.source = "[\\p{Han}\\p{Hiragana}\\p{Katakana}\\p{Thai}]"};
    return qg_pattern_matches(&script, question) && qg_is_foreign(question);
}

#define ARTICLE "(?:(?:an?|the|el|la|una?|der|die|das|eine?n?) )"
#define LEFT_SIDE "(?<!\\S)(?:" ARTICLE "|(\\S{1,30}) )?(\\S{1,30}) "
#define RIGHT_SIDE " " ARTICLE "?(\\S{1,30})(?!\\S)"

GStrv qg_find_sides(const char *words)
{
    static qg_pattern opposed = {.source = LEFT_SIDE "(?:vs|versus|or|o|oder|compared (?:to|with)|"
                                                     "(?:better|worse) than|differs? from)" RIGHT_SIDE};
    static qg_pattern listed = {.source = "\\b(?:between|compare|entre|zwischen) .{0,60}?" LEFT_SIDE
                                          "(?:and|with|y|und)" RIGHT_SIDE};
    GStrv sides = qg_pattern_groups(&opposed, words);
    return sides ? sides : qg_pattern_groups(&listed, words);
}
