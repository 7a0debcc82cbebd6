#include "ask/grammar.h"

#include "ask/extract.h"
#include "ask/schema_text.h"

/* The reply ends at its first semicolon, so nothing is spent on prose. */
#define SHARED_RULES                              \
    "rest ::= sp ([^;'\"`] | string | quoted)+\n" \
    "string ::= \"'\" [^']* \"'\"\n"              \
    "quoted ::= \"\\\"\" [^\"]+ \"\\\"\"\n"       \
    "sp ::= [ \\n] \" \"{0,16}\n"

static const char form_rules[] =
    "root ::= (\"SELECT\" | \"WITH\") rest \";\" | \"" QG_DECLINE "\"\n" SHARED_RULES;

/* A query under WITH names what it defines itself, which no grammar can know, so it keeps only its form. */
static const char name_rules[] =
    "root ::= (query | \"WITH\" rest) \";\" | \"" QG_DECLINE "\"\n" SHARED_RULES
    "query ::= select (sp (\"UNION\" | \"INTERSECT\" | \"EXCEPT\") \" ALL\"? sp select)* (sp order)?"
    " (sp \"LIMIT \" number)? (sp \"OFFSET \" number)?\n"
    "select ::= \"SELECT\" (sp \"DISTINCT\")? sp item (comma item)* (sp \"FROM\" sp source (comma source | "
    "join)*)?"
    " (sp \"WHERE\" sp expr)? (sp \"GROUP BY\" sp key (comma key)*)? (sp \"HAVING\" sp expr)?\n"
    "item ::= (qualifier \".\")? \"*\" | expr (\" AS \" name)?\n"
    "source ::= (table | subquery) (\" \" \"AS \"? alias)?\n"
    "join ::= sp ((\"INNER \" | (\"LEFT \" | \"RIGHT \" | \"FULL \") \"OUTER \"?)? \"JOIN\" sp source sp "
    "\"ON\" sp expr"
    " | \"CROSS JOIN\" sp source)\n"
    "order ::= \"ORDER BY\" sp sort (comma sort)*\n"
    "sort ::= key (\" ASC\" | \" DESC\")? (\" NULLS \" (\"FIRST\" | \"LAST\"))?\n"
    "key ::= expr | name\n"
    "expr ::= operand tail*\n"
    "operand ::= (\"NOT \" | \"-\")? atom (\"::\" type)?\n"
    "tail ::= sp? [-+*/%<>=!|~@#]{1,3} sp? operand | sp (\"AND\" | \"OR\" | \"AT TIME ZONE\") sp operand"
    " | \" \" \"NOT \"? ((\"LIKE\" | \"ILIKE\" | \"BETWEEN\") sp operand | \"IN\" sp (subquery | list))"
    " | \" IS \" \"NOT \"? (\"NULL\" | \"TRUE\" | \"FALSE\" | \"DISTINCT FROM \" operand)\n"
    "atom ::= (qualifier \".\")? column | number | (\"INTERVAL \" | \"DATE \" | \"TIMESTAMP \")? string+ | "
    "constant"
    " | (\"EXISTS \" | \"ANY \" | \"ALL \")? subquery | list | call | case"
    " | \"CAST(\" expr \" AS \" type \")\" | \"EXTRACT(\" [a-zA-Z]+ \" FROM \" expr \")\"\n"
    "subquery ::= \"(\" sp? query sp? \")\"\n"
    "list ::= \"(\" sp? expr (comma expr)* sp? \")\"\n"
    "call ::= function \"(\" (\"*\" | \"DISTINCT \"? expr (comma expr)* (sp order)?)? \")\""
    " (\" FILTER (WHERE \" expr \")\")? (\" WITHIN GROUP (\" order \")\")?"
    " (\" OVER (\" (\"PARTITION BY \" expr (comma expr)* sp?)? (order (\" ROWS \" [A-Z0-9 ]+)?)? \")\")?\n"
    "case ::= \"CASE\" (sp expr)? (sp \"WHEN \" expr sp \"THEN \" expr)+ (sp \"ELSE \" expr)? sp \"END\"\n"
    "constant ::= \"NULL\" | \"TRUE\" | \"FALSE\" | \"true\" | \"false\" | \"CURRENT_DATE\" | "
    "\"CURRENT_TIMESTAMP\"\n"
    "type ::= ([a-zA-Z0-9]+ | \"double precision\") (\"(\" number (comma number)? \")\")?\n"
    "qualifier ::= alias | relation\n"
    "alias ::= [a-z]{1,3} [0-9]? | [A-Z] [0-9]?\n"
    "name ::= [a-zA-Z_] [a-zA-Z0-9_]* | quoted\n"
    "number ::= [0-9]+ (\".\" [0-9]+)?\n"
    "comma ::= \",\" sp?\n";

static const char *const functions[] = {
    "abs",        "age",          "array_agg",   "avg",       "bool_and",   "bool_or",
    "ceil",       "coalesce",     "concat",      "count",     "date",       "date_part",
    "date_trunc", "dense_rank",   "first_value", "floor",     "greatest",   "lag",
    "lead",       "least",        "left",        "length",    "lower",      "max",
    "min",        "now",          "ntile",       "nullif",    "power",      "percentile_cont",
    "rank",       "replace",      "right",       "round",     "row_number", "split_part",
    "sqrt",       "stddev",       "string_agg",  "substring", "sum",        "to_char",
    "to_date",    "to_timestamp", "trim",        "unnest",    "upper",      "variance"};

typedef struct {
    GString *text;
    GHashTable *seen;
} choice_rule;

static choice_rule start_rule(const char *name)
{
    choice_rule rule = {g_string_new(name), g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL)};
    g_string_append(rule.text, " ::=");
    return rule;
}

static void add_choice(choice_rule *rule, const char *literal)
{
    if (!g_hash_table_add(rule->seen, g_strdup(literal)))
        return;
    g_string_append(rule->text, g_hash_table_size(rule->seen) > 1 ? " | \"" : " \"");
    for (const char *at = literal; *at; at++) {
        if (*at == '"' || *at == '\\' || g_ascii_iscntrl(*at))
            g_string_append_printf(rule->text, "\\x%02X", (unsigned)*at);
        else
            g_string_append_c(rule->text, *at);
    }
    g_string_append_c(rule->text, '"');
}

static void finish_rule(GString *grammar, choice_rule *rule)
{
    if (g_hash_table_size(rule->seen) == 0)
        add_choice(rule, "NULL");
    g_string_append_printf(grammar, "%s\n", rule->text->str);
    g_string_free(rule->text, TRUE);
    g_hash_table_unref(rule->seen);
}

static char *grammar_of_names(const GPtrArray *tables)
{
    choice_rule table_rule = start_rule("table");
    choice_rule relation_rule = start_rule("relation");
    choice_rule column_rule = start_rule("column");
    choice_rule function_rule = start_rule("function");
    for (size_t i = 0; i < tables->len; i++) {
        const qg_table *table = tables->pdata[i];
        add_choice(&table_rule, table->short_sql);
        add_choice(&relation_rule, table->short_sql);
        add_choice(&relation_rule, table->name);
        for (size_t j = 0; j < table->column_count; j++)
            if (qg_column_is_shown(table, &table->columns[j]))
                add_choice(&column_rule, table->columns[j].sql);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        g_autofree char *capitals = g_ascii_strup(functions[i], -1);
        add_choice(&function_rule, functions[i]);
        add_choice(&function_rule, capitals);
    }

    GString *grammar = g_string_new(name_rules);
    finish_rule(grammar, &table_rule);
    finish_rule(grammar, &relation_rule);
    finish_rule(grammar, &column_rule);
    finish_rule(grammar, &function_rule);
    return g_string_free(grammar, FALSE);
}

char *qg_sql_grammar(qg_constraint constraint, const GPtrArray *tables)
{
    if (constraint == QG_CONSTRAIN_NAMES)
        return grammar_of_names(tables);
    return constraint == QG_CONSTRAIN_FORM ? g_strdup(form_rules) : NULL;
}
