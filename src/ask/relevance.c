#include "ask/relevance.h"

#include <math.h>

#include "ask/joins.h"
#include "ask/words.h"

typedef enum { IN_NAME, IN_COLUMNS, IN_DESCRIPTIONS, PLACE_COUNT } place;

static const double place_weights[PLACE_COUNT] = {3, 1.5, 0.8};
/* The share of a table's score that its two best neighbours pass on. Two good ones mark a table that joins
 * them. */
static const double neighbour_weights[2] = {0.45, 0.35};
/* The share that the best table of its schema passes on, where there are several schemas. */
static const double schema_weight = 0.3;

typedef struct {
    char *words[PLACE_COUNT];
} table_words;

struct qg_table_index {
    table_words *tables; /* in the policy's order */
    GPtrArray *joins;
};

/* Arrays run parallel to the policy's tables. Closed tables keep a score of 0. */
typedef struct {
    const qg_policy *policy;
    const qg_table_index *index;
    const GPtrArray *open;
    double *scores;
} ranking;

static table_words read_words(const qg_knowledge *knowledge, const qg_table *table)
{
    const char *description = qg_table_description(knowledge, table);
    g_autoptr(GString) columns = g_string_new(table->schema);
    g_autoptr(GString) descriptions = g_string_new(description);
    for (const qg_column *column = table->columns; column < table->columns + table->column_count; column++) {
        description = qg_column_description(knowledge, column);
        g_string_append_printf(columns, " %s", column->name);
        g_string_append_printf(descriptions, " %s", description ? description : "");
        for (size_t i = 0; column->type && i < column->type->label_count; i++)
            g_string_append_printf(descriptions, " %s", column->type->labels[i]);
    }
    return (table_words){{qg_words(table->name), qg_words(columns->str), qg_words(descriptions->str)}};
}

qg_table_index *qg_table_index_new(const qg_knowledge *knowledge)
{
    const qg_policy *policy = knowledge->policy;
    qg_table_index *index = g_new(qg_table_index, 1);
    index->tables = g_new(table_words, policy->table_count);
    for (size_t i = 0; i < policy->table_count; i++)
        index->tables[i] = read_words(knowledge, &policy->tables[i]);
    index->joins = qg_joins_new(policy);
    return index;
}

void qg_table_index_free(qg_table_index *index)
{
    for (size_t i = 0; i < index->joins->len; i++)
        for (place where = 0; where < PLACE_COUNT; where++)
            g_free(index->tables[i].words[where]);
    g_free(index->tables);
    g_ptr_array_unref(index->joins);
    g_free(index);
}

static size_t position(const ranking *rank, const qg_table *table)
{
    return (size_t)(table - rank->policy->tables);
}

/* A word counts for more the fewer tables have it. */
static void score_stem(ranking *rank, const char *stem)
{
    g_autofree double *matches = g_new0(double, rank->open->len);
    double spread = 0;
    for (size_t i = 0; i < rank->open->len; i++) {
        const table_words *table = &rank->index->tables[position(rank, rank->open->pdata[i])];
        for (place where = 0; where < PLACE_COUNT; where++)
            matches[i] = fmax(matches[i], place_weights[where] * qg_stem_match(stem, table->words[where]));
        spread += fmin(matches[i], 1);
    }
    double rarity = log(1 + rank->open->len / (spread + 1));
    for (size_t i = 0; i < rank->open->len; i++)
        rank->scores[position(rank, rank->open->pdata[i])] += rarity * matches[i];
}

static double score_from_neighbours(const GArray *neighbours, const double *scores)
{
    double first = 0;
    double second = 0;
    guint best = G_MAXUINT;
    for (guint i = 0; i < neighbours->len; i++) {
        guint neighbour = g_array_index(neighbours, guint, i);
        if (scores[neighbour] > first) {
            second = first;
            first = scores[neighbour];
            best = neighbour;
        } else if (neighbour != best) {
            second = fmax(second, scores[neighbour]);
        }
    }
    return neighbour_weights[0] * first + neighbour_weights[1] * second;
}

/* A question rarely names the tables on its join path, so tables pass their scores on. */
static void spread_scores(ranking *rank)
{
    g_autofree double *own = g_memdup2(rank->scores, rank->policy->table_count * sizeof *own);
    g_autoptr(GHashTable) schema_best = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < rank->open->len; i++) {
        const qg_table *table = rank->open->pdata[i];
        const double *best = g_hash_table_lookup(schema_best, table->schema);
        if (!best || own[position(rank, table)] > *best)
            g_hash_table_insert(schema_best, (void *)table->schema, &own[position(rank, table)]);
    }
    for (size_t i = 0; i < rank->open->len; i++) {
        const qg_table *table = rank->open->pdata[i];
        size_t at = position(rank, table);
        const double *best = g_hash_table_lookup(schema_best, table->schema);
        rank->scores[at] += score_from_neighbours(rank->index->joins->pdata[at], own) + schema_weight * *best;
    }
}

static int best_first(const void *a, const void *b, void *data)
{
    const ranking *rank = data;
    double first = rank->scores[position(rank, *(const qg_table *const *)a)];
    double second = rank->scores[position(rank, *(const qg_table *const *)b)];
    return (first < second) - (first > second);
}

GPtrArray *qg_rank_tables(const qg_view *view, const char *topic)
{
    const qg_policy *policy = view->knowledge->policy;
    g_autofree double *scores = g_new0(double, policy->table_count);
    ranking rank = {policy, qg_knowledge_index(view->knowledge), view->tables, scores};

    g_autoptr(GPtrArray) stems = qg_stems(topic);
    for (size_t i = 0; i < stems->len; i++)
        score_stem(&rank, stems->pdata[i]);
    spread_scores(&rank);

    GPtrArray *ranked = g_ptr_array_copy(view->tables, NULL, NULL);
    g_ptr_array_sort_with_data(ranked, best_first, &rank);
    return ranked;
}
