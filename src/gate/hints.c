/* Refusals of a name, with advice that a model can act on. Advice names only what this caller may see. */
#include "gate/binder.h"
#include "gate/builtins.h"

enum { MOST_LISTED = 20, LONGEST_HINT = 4096 };

static void add_listed(qg_buf *hint, size_t index, const char *opening, const char *name)
{
    if (index < MOST_LISTED)
        qg_buf_printf(hint, "%s%s", index ? ", " : opening, name);
    else if (index == MOST_LISTED)
        qg_buf_puts(hint, ", ..");
}

void qg_refuse_table(qg_binder *b, const RangeVar *name)
{
    g_auto(qg_buf) hint = QG_BUF(LONGEST_HINT);
    qg_nearest nearest = {.wanted = name->relname};
    qg_offer_ctes(b, &nearest);
    const char *spelling = nearest.best ? qg_spell(b, nearest.best) : NULL;
    size_t count = 0;
    for (size_t i = 0; i < b->policy->table_count; i++) {
        const qg_table *table = &b->policy->tables[i];
        if (!qg_table_is_open(table, b->caller))
            continue;
        add_listed(&hint, count++, "The tables are: ", table->short_sql);
        if (qg_nearest_offer(&nearest, table->name))
            spelling = table->short_sql;
    }
    qg_buf_puts(&hint, count ? "." : "There are no tables to read.");
    if (qg_nearest_is_close(&nearest)) {
        qg_buf_reset(&hint);
        qg_buf_printf(&hint, "Did you mean %s?", spelling);
    }
    qg_refuse(b, name->location, "unknown_table", qg_buf_text(&hint), "table \"%s%s%s\" does not exist",
              name->schemaname ? name->schemaname : "", name->schemaname ? "." : "", name->relname);
}

/* A search through the ranges that are in scope. */
typedef struct survey {
    qg_binder *b;
    qg_nearest nearest;
    qg_ref best;
    qg_buf *list;
    size_t listed;
} survey;

typedef void range_visitor(survey *s, qg_range *range);

static void each_leaf(survey *s, qg_range *range, range_visitor *visit)
{
    if (range->left && !range->has_alias) {
        each_leaf(s, range->left, visit);
        each_leaf(s, range->right, visit);
    } else if (range->name) {
        visit(s, range);
    }
}

static void each_in_scope(survey *s, range_visitor *visit)
{
    for (const qg_level *level = s->b->level; level; level = level->enclosing)
        for (qg_range *range = level->visible; range; range = range->next)
            each_leaf(s, range, visit);
}

static void offer_columns(survey *s, qg_range *range)
{
    for (size_t i = 0; i < range->column_count; i++)
        if (qg_nearest_offer(&s->nearest, range->columns[i].name))
            s->best = (qg_ref){range, i};
}

/* Told of the tenant column, a model tends to filter it on a guess. */
static void list_columns(survey *s, qg_range *range)
{
    for (size_t i = 0; i < range->column_count; i++)
        if (!range->table || &range->columns[i] != range->table->tenant_column)
            add_listed(s->list, s->listed++, "The columns are: ", range->columns[i].sql);
}

static void list_range(survey *s, qg_range *range)
{
    add_listed(s->list, s->listed++, "In scope here: ", qg_spell(s->b, range->name));
}

static void list_holder(survey *s, qg_range *range)
{
    qg_ref ref;
    if (qg_find_in_range(s->b, range, s->nearest.wanted, &ref) && s->listed++ < MOST_LISTED)
        qg_buf_printf(s->list, "%s%s.%s", s->listed > 1 ? " or " : "Write ", qg_spell(s->b, range->name),
                      range->columns[ref.index].sql);
}

static void offer_renamed_table(survey *s, qg_range *range)
{
    if (!s->best.range && range->table && g_str_equal(range->table->name, s->nearest.wanted))
        s->best.range = range;
}

/* Tables that have the column, but for case and punctuation, for a query that needs another join. */
static bool suggest_tables(const qg_binder *b, qg_buf *hint, const char *name)
{
    size_t count = 0;
    for (size_t i = 0; i < b->policy->table_count && count < MOST_LISTED; i++) {
        const qg_table *table = &b->policy->tables[i];
        for (size_t j = 0; j < table->column_count && qg_table_is_open(table, b->caller); j++)
            if (qg_is_same_word(table->columns[j].name, name))
                qg_buf_printf(hint, "%s%s.%s", count++ ? " or " : "Did you mean ", table->short_sql,
                              table->columns[j].sql);
    }
    qg_buf_puts(hint, count ? "? Its table must be in FROM or a JOIN." : "");
    return count > 0;
}

static void suggest_best(qg_binder *b, qg_buf *hint, qg_ref best)
{
    qg_buf_printf(hint, "Did you mean %s.%s?", qg_spell(b, best.range->name),
                  best.range->columns[best.index].sql);
}

static bool is_output_alias(const qg_level *level, const char *name)
{
    for (int i = 0; i < list_length(level->targets); i++)
        if (g_strcmp0(((const ResTarget *)list_nth(level->targets, i))->name, name) == 0)
            return true;
    return false;
}

static bool is_double_quoted(const qg_binder *b, int location)
{
    return location >= 0 && b->text[location] == '"';
}

static void suggest_column(qg_binder *b, qg_buf *hint, int location, qg_range *range, const char *name)
{
    survey s = {.b = b, .nearest = {.wanted = name}, .list = hint};
    if (range) /* first, so that it wins a tie */
        each_leaf(&s, range, offer_columns);
    each_in_scope(&s, offer_columns);
    bool is_same_name = s.best.range && s.nearest.cost == 0;
    if (!range && !is_same_name && is_output_alias(b->level, name)) {
        qg_buf_printf(hint,
                      "\"%s\" is an output's alias, which works only by itself in ORDER BY or GROUP BY. "
                      "Repeat its expression here.",
                      name);
        return;
    }
    if (!is_same_name && b->caller && suggest_tables(b, hint, name))
        return;
    if (qg_nearest_is_close(&s.nearest)) {
        suggest_best(b, hint, s.best);
        return;
    }
    if (!range && is_double_quoted(b, location))
        qg_buf_puts(hint, "If it is a value, put it in single quotes. ");
    if (range)
        each_leaf(&s, range, list_columns);
    else
        each_in_scope(&s, list_columns);
    qg_buf_puts(hint, s.listed ? "." : "No table is in scope here.");
}

void qg_refuse_column(qg_binder *b, int location, qg_range *range, const char *name)
{
    if (b->failed)
        return;
    g_auto(qg_buf) hint = QG_BUF(LONGEST_HINT);
    suggest_column(b, &hint, location, range, name);
    bool is_qualified = range && range->name;
    qg_refuse(b, location, "unknown_column", qg_buf_text(&hint), "column \"%s%s%s\" does not exist",
              is_qualified ? range->name : "", is_qualified ? "." : "", name);
}

void qg_refuse_range(qg_binder *b, int location, const char *name, const char *column)
{
    g_auto(qg_buf) hint = QG_BUF(LONGEST_HINT);
    survey renamed = {.b = b, .nearest = {.wanted = name}};
    each_in_scope(&renamed, offer_renamed_table);
    survey holders = {.b = b, .nearest = {.wanted = column}, .list = &hint};
    if (renamed.best.range)
        qg_buf_printf(&hint, "Did you mean its alias, %s?", qg_spell(b, renamed.best.range->name));
    else if (b->caller && qg_policy_find(b->policy, b->caller, NULL, name))
        qg_buf_printf(&hint, "Add %s to FROM or a JOIN, before this point.", qg_spell(b, name));
    else if (column)
        each_in_scope(&holders, list_holder);
    if (hint.length == 0)
        each_in_scope(&holders, list_range);
    qg_buf_puts(&hint, holders.listed ? "." : "");
    qg_refuse(b, location, "unknown_table", hint.length ? qg_buf_text(&hint) : "Add it to FROM.",
              "table or alias \"%s\" is not in FROM", name);
}

void qg_refuse_ambiguous(qg_binder *b, int location, const qg_level *level, const char *name)
{
    g_auto(qg_buf) hint = QG_BUF(LONGEST_HINT);
    survey s = {.b = b, .nearest = {.wanted = name}, .list = &hint};
    for (qg_range *range = level->visible; range; range = range->next)
        each_leaf(&s, range, list_holder);
    qg_buf_putc(&hint, '.');
    qg_refuse(b, location, "ambiguous_column",
              s.listed > 1 ? qg_buf_text(&hint) : "Give each column of the subquery its own alias.",
              "column reference \"%s\" is ambiguous", name);
}

/* Models often write another database's functions. */
static const char *translation_of(const char *name)
{
    static const char *const translations[][2] = {
        {" year month day hour minute week quarter dayofweek datepart ",
         "EXTRACT(YEAR FROM x), or another field"},
        {" strftime date_format ", "to_char(x, 'YYYY-MM-DD')"},
        {" str_to_date ", "to_date(x, 'YYYY-MM-DD')"},
        {" datediff date_diff timestampdiff julianday ", "x - y on dates, or age(x, y)"},
        {" dateadd date_sub adddate ", "x + INTERVAL '1 day'"},
        {" getdate curdate sysdate datetime today ", "CURRENT_DATE or now()"},
        {" ifnull isnull nvl ", "COALESCE(x, y)"},
        {" if iif ", "CASE WHEN a THEN x ELSE y END"},
        {" group_concat listagg ", "string_agg(x, ', ')"},
        {" instr charindex locate ", "strpos(text, part)"},
        {" substring_index ", "split_part(text, separator, n)"},
        {" len ", "length(x)"},
        {" median ", "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)"},
        {" divide safe_divide ", "x::numeric / NULLIF(y, 0)"},
        {" multiply subtract add ", "x * y, x - y or x + y"},
        {" total ", "sum(x)"},
    };
    g_autofree char *word = g_strdup_printf(" %s ", name);
    for (size_t i = 0; i < G_N_ELEMENTS(translations); i++)
        if (strstr(translations[i][0], word))
            return translations[i][1];
    return NULL;
}

void qg_refuse_function(qg_binder *b, const FuncCall *call)
{
    g_auto(qg_buf) hint = QG_BUF(LONGEST_HINT);
    const char *name = qg_last_name(call->funcname);
    const char *translation = translation_of(name);
    qg_nearest nearest = {.wanted = name};
    qg_offer_builtin_functions(&nearest);
    if (translation)
        qg_buf_printf(&hint, "In PostgreSQL, write %s.", translation);
    else if (qg_nearest_is_close(&nearest))
        qg_buf_printf(&hint, "Did you mean %s?", nearest.best);
    else
        qg_buf_puts(&hint, "Use PostgreSQL's built-in functions that only compute on their arguments.");
    bool is_qualified = list_length(call->funcname) > 1;
    qg_refuse(b, call->location, "function_not_allowed", qg_buf_text(&hint),
              "function %s%s%s does not exist or is not allowed",
              is_qualified ? qg_first_name(call->funcname) : "", is_qualified ? "." : "", name);
}
