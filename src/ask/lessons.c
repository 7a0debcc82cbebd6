#include "ask/lessons.h"

#include <string.h>

#include "ask/words.h"

/* Every pair of these is tried as table and parent. */
enum { MOST_TABLES = 40 };

/*
 * In a question, a capital after $ stands for a name in words, and in a query for its SQL:
 * T a table, with N a number, K a text and D a date; P its parent, with L a text; T.F refers to P.I.
 */
static const qg_lesson patterns[QG_MOST_LESSONS] = {
    {"What is the average $N of $T for each $K?", "SELECT $K, AVG($N) FROM $T GROUP BY $K"},
    {"Which $T has the highest $N? Return the $K and the $N.",
     "SELECT $K, $N FROM $T ORDER BY $N DESC NULLS LAST LIMIT 1"},
    {"How many $T were there in each month of 2021?",
     "SELECT DATE_TRUNC('month', $D) AS month, COUNT(*) FROM $T WHERE EXTRACT(YEAR FROM $D) = 2021 "
     "GROUP BY month"},
    {"What is the total $N in the past 90 days?",
     "SELECT SUM($N) FROM $T WHERE $D >= CURRENT_DATE - INTERVAL '90 days'"},
    {"What is the ratio of $T with a $N over 10 to all $T?",
     "SELECT COUNT(*) FILTER (WHERE $N > 10)::float / NULLIF(COUNT(*), 0) FROM $T"},
    {"Which $P have no $T?", "SELECT $L FROM $P WHERE NOT EXISTS (SELECT 1 FROM $T WHERE $T.$F = $P.$I)"},
    {"What is the total $N of $T for the $P North?",
     "SELECT SUM($T.$N) FROM $T JOIN $P ON $T.$F = $P.$I WHERE $P.$L ILIKE '%North%'"},
    {"What are the top 3 $P by number of $T?",
     "SELECT $P.$L, COUNT(*) AS total FROM $T JOIN $P ON $T.$F = $P.$I "
     "GROUP BY $P.$L ORDER BY total DESC LIMIT 3"},
};

/* The parts of the schema that the patterns' capitals stand for. Any but the table may be NULL. */
typedef struct {
    const qg_table *table, *parent;
    const qg_column *number, *kind, *date, *label, *reference, *key;
} cast;

static bool looks_like_id(const qg_column *column)
{
    size_t length = strlen(column->name);
    return length >= 2 && g_ascii_strcasecmp(column->name + length - 2, "id") == 0;
}

static bool is_plain_value(const qg_table *table, const qg_column *column)
{
    return column->type && !column->mask && !column->is_key && !looks_like_id(column) &&
           column != table->tenant_column && column != table->group_column && column != table->owner_column;
}

/* The first column of these families with a `favoured` word in its name, or else the first of them all. */
static const qg_column *find_column(const qg_table *table, qg_family least, qg_family most,
                                    const char *const *favoured)
{
    const qg_column *first = NULL;
    for (const qg_column *column = table->columns; column < table->columns + table->column_count; column++) {
        if (!is_plain_value(table, column) || column->type->family < least || column->type->family > most)
            continue;
        for (const char *const *word = favoured; *word; word++)
            if (strcasestr(column->name, *word))
                return column;
        first = first ? first : column;
    }
    return first;
}

static bool take_parent(cast *parts, const qg_view *view, const qg_table *parent, const qg_column *reference,
                        const qg_column *key)
{
    const qg_column *label = find_column(parent, QG_FAMILY_TEXT, QG_FAMILY_TEXT, QG_KEYS("name", "title"));
    if (!label || parent == parts->table || reference == parts->table->tenant_column ||
        !qg_table_is_open(parent, view->caller))
        return false;
    parts->parent = parent;
    parts->label = label;
    parts->reference = reference;
    parts->key = key;
    return true;
}

static const qg_column *first_id(const qg_table *table)
{
    for (const qg_column *column = table->columns; column < table->columns + table->column_count; column++)
        if (column != table->tenant_column && looks_like_id(column))
            return column;
    return NULL;
}

/* By a foreign key, or else by a column that has the name of another table's first id. */
static void find_parent(cast *parts, const qg_view *view)
{
    const qg_table *table = parts->table;
    for (const qg_foreign_key *key = table->foreign_keys;
         key < table->foreign_keys + table->foreign_key_count; key++) {
        size_t last = key->column_count - 1;
        bool is_simple = last == 0 || (last == 1 && key->columns[0] == table->tenant_column);
        if (is_simple && take_parent(parts, view, key->target, key->columns[last], key->target_columns[last]))
            return;
    }
    for (size_t i = 0; i < MIN(view->tables->len, MOST_TABLES); i++) {
        const qg_column *key = first_id(view->tables->pdata[i]);
        for (size_t j = 0; key && strlen(key->name) > 2 && j < table->column_count; j++)
            if (g_str_equal(table->columns[j].name, key->name) && &table->columns[j] != first_id(table) &&
                take_parent(parts, view, view->tables->pdata[i], &table->columns[j], key))
                return;
    }
}

static cast cast_around(const qg_table *table, const qg_view *view)
{
    cast parts = {
        .table = table,
        .number = find_column(table, QG_FAMILY_INTEGER, QG_FAMILY_FLOAT,
                              QG_KEYS("amount", "price", "total", "count", "num", "cost")),
        .kind = find_column(table, QG_FAMILY_TEXT, QG_FAMILY_TEXT, QG_KEYS("type", "status", "category")),
        .date = find_column(table, QG_FAMILY_MOMENT, QG_FAMILY_MOMENT, QG_KEYS("date", "created")),
    };
    find_parent(&parts, view);
    return parts;
}

static int worth_of(const cast *parts)
{
    return 3 * !!parts->parent + 3 * !!parts->number + 2 * !!parts->kind + !!parts->date;
}

static cast choose_cast(const qg_view *view)
{
    cast best = cast_around(view->tables->pdata[0], view);
    for (size_t i = 1; i < MIN(view->tables->len, MOST_TABLES); i++) {
        cast parts = cast_around(view->tables->pdata[i], view);
        if (worth_of(&parts) > worth_of(&best))
            best = parts;
    }
    return best;
}

static const char *name_of(const cast *parts, char capital, bool as_sql)
{
    const qg_table *table = capital == 'T' ? parts->table : capital == 'P' ? parts->parent : NULL;
    if (table)
        return as_sql ? table->short_sql : table->name;
    const qg_column *columns[] = {parts->number, parts->kind,      parts->date,
                                  parts->label,  parts->reference, parts->key};
    static const char capitals[] = "NKDLFI";
    const char *found = strchr(capitals, capital);
    const qg_column *column = found ? columns[found - capitals] : NULL;
    if (!column)
        return NULL;
    return as_sql ? column->sql : column->name;
}

/* NULL if the cast lacks a part. */
static const char *fill_in(qg_arena *text, const char *pattern, const cast *parts, bool as_sql)
{
    g_autoptr(GString) filled = g_string_new(NULL);
    for (const char *at = pattern; *at; at++) {
        if (*at != '$') {
            g_string_append_c(filled, *at);
            continue;
        }
        const char *name = name_of(parts, *++at, as_sql);
        if (!name)
            return NULL;
        g_autofree char *words = as_sql ? NULL : qg_words(name);
        g_string_append(filled, as_sql ? name : g_strstrip(words));
    }
    return qg_arena_strdup(text, filled->str);
}

size_t qg_write_lessons(qg_lesson out[QG_MOST_LESSONS], qg_arena *text, const qg_view *view)
{
    cast parts = choose_cast(view);
    size_t count = 0;
    for (const qg_lesson *pattern = patterns; pattern < patterns + QG_MOST_LESSONS; pattern++) {
        qg_lesson lesson = {fill_in(text, pattern->question, &parts, false),
                            fill_in(text, pattern->sql, &parts, true)};
        if (lesson.question && lesson.sql && qg_view_accepts(view, lesson.sql))
            out[count++] = lesson;
    }
    return count;
}
