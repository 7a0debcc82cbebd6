/*
 * BM25 is a sum over terms. So adding up the weighted scores that several queries give a document equals
 * scoring it once with the weights moved onto the terms, and one statement ranks and fuses them all.
 */
#include "search/ranking.h"

#include "base/quote.h"

enum { MOST_TERMS = 64, SAMPLE = 1000, CANDIDATES = 100, LONGEST_SKIMMED = 50000 /* characters */ };

/*
 * The planner does not count the cost of fetching a long vector, so for a common term it would scan the
 * table, which takes five times as long. Asked for 'a & a & a & a', it expects few rows and keeps to the
 * index.
 */
enum { TERM_REPEATS = 4 };

/* In thousandths. The rewrites share theirs, so that together they cannot outvote the question. */
enum { QUESTION_WEIGHT = 1000, REWRITES_WEIGHT = 200, PASSAGE_WEIGHT = 200 };

static void write_query(qg_buf *out, const char *text, int weight)
{
    if (!text)
        return;
    qg_buf_puts(out, ", (");
    qg_buf_sql_string(out, text);
    qg_buf_printf(out, ", %d)", weight);
}

void qg_write_terms_sql(qg_buf *out, const qg_corpus *corpus, const qg_queries *queries)
{
    qg_buf_puts(out, "SELECT json_object_agg(lexeme, weight) FROM (\n"
                     " SELECT w.lexeme, sum(q.weight) AS weight FROM (VALUES ('', 0)");
    write_query(out, queries->question, QUESTION_WEIGHT);
    for (char *const *rewrite = queries->rewrites; *rewrite; rewrite++)
        write_query(out, *rewrite, REWRITES_WEIGHT / (int)g_strv_length((char **)queries->rewrites));
    write_query(out, queries->passage, PASSAGE_WEIGHT);
    qg_buf_puts(out, ") AS q(words, weight),\n  unnest(tsvector_to_array(to_tsvector(");
    qg_buf_sql_string(out, corpus->language);
    /* If there are too many, the longer words are likely to be the rarer. */
    qg_buf_printf(out,
                  ", q.words))) AS w(lexeme)\n"
                  " GROUP BY 1 ORDER BY 2 DESC, length(w.lexeme) DESC, 1 LIMIT %d) AS terms LIMIT 1",
                  MOST_TERMS);
}

/* A term as tsquery syntax, in which it is quoted once more. */
static void add_operand(GString *query, const char *joiner, const char *term)
{
    g_string_append_printf(query, "%s'", query->len ? joiner : "");
    for (; *term; term++) {
        if (*term == '\'' || *term == '\\')
            g_string_append_c(query, *term);
        g_string_append_c(query, *term);
    }
    g_string_append_c(query, '\'');
}

static void write_tsquery(qg_buf *out, const GString *query)
{
    qg_buf_sql_string(out, query->str);
    qg_buf_puts(out, "::tsquery");
}

static void write_parsed_column(qg_buf *out, const qg_corpus *corpus, const char *column)
{
    qg_buf_puts(out, "to_tsvector(");
    qg_buf_sql_string(out, corpus->language);
    qg_buf_printf(out, ", coalesce(d.%s::text, ''))", column);
}

/* Stands in for a stored vector, so that each document is parsed once and not once a term. */
static qg_corpus write_parsed(qg_buf *out, const qg_corpus *corpus)
{
    qg_buf_printf(out, "parsed AS MATERIALIZED (\n SELECT d.%s AS id, ", corpus->id);
    if (corpus->title) {
        qg_buf_puts(out, "setweight(");
        write_parsed_column(out, corpus, corpus->title);
        qg_buf_puts(out, ", 'A') || ");
    }
    write_parsed_column(out, corpus, corpus->text);
    qg_buf_printf(out, " AS vector FROM %s d),\n", corpus->table);
    return (qg_corpus){.table = "parsed", .id = "id", .vector = "vector"};
}

/* The index says which documents hold each term, without any document being read. */
static void write_postings(qg_buf *out, const qg_corpus *index, json_t *terms)
{
    const char *term;
    json_t *weight;
    int number = 1;
    qg_buf_puts(out, "terms(term, lexeme, weight) AS (VALUES ");
    json_object_foreach(terms, term, weight)
    {
        qg_buf_printf(out, "%s(%d, ", number > 1 ? ", " : "", number);
        qg_buf_sql_string(out, term);
        qg_buf_printf(out, ", %d)", (int)json_integer_value(weight));
        number++;
    }

    qg_buf_puts(out, "),\npostings AS (");
    number = 1;
    json_object_foreach(terms, term, weight)
    {
        g_autoptr(GString) query = g_string_new(NULL);
        for (int i = 0; i < TERM_REPEATS; i++)
            add_operand(query, "&", term);
        qg_buf_printf(out, "%s\n SELECT %d AS term, d.%s AS id FROM %s d WHERE d.%s @@ ",
                      number > 1 ? " UNION ALL" : "", number, index->id, index->table, index->vector);
        write_tsquery(out, query);
        number++;
    }
    qg_buf_puts(out, "),\n");
}

/*
 * A term's rarity needs the number of visible documents, and counting them would read the whole table. So
 * that is the size of a sample over the sample's share of the postings, which is exact when the sample holds
 * all. Weights are whole numbers, so that their sums tie the same way under any plan.
 */
static void write_weights(qg_buf *out, const qg_corpus *index)
{
    qg_buf_printf(
        out,
        "sample AS MATERIALIZED (SELECT d.%1$s AS id FROM %2$s d ORDER BY d.%1$s LIMIT %3$d),\n"
        "spread AS MATERIALIZED (\n"
        " SELECT term, count(*) AS holders,\n"
        "  count(*) FILTER (WHERE id IN (SELECT id FROM sample)) AS sampled\n"
        " FROM postings GROUP BY term),\n"
        "total AS MATERIALIZED (\n"
        " SELECT (SELECT count(*) FROM sample)::float8 * (sum(holders) + 1) / (sum(sampled) + 1) AS n\n"
        " FROM spread),\n"
        "weights AS MATERIALIZED (\n"
        " SELECT term, lexeme,\n"
        "  (weight * 1000 * ln((greatest(n, holders) + 1) / (holders + 0.5)))::int AS weight\n"
        " FROM total, terms LEFT JOIN spread USING (term)),\n",
        index->id, index->table, SAMPLE);
}

/*
 * Only the documents with the most and rarest terms are read and scored in full, with BM25's usual k1 = 1.2
 * and b = 0.75. A word in the title (weight A) counts twice.
 */
static void write_scores(qg_buf *out, const qg_corpus *index, int limit)
{
    qg_buf_printf(
        out,
        "candidates AS (\n"
        " SELECT id FROM postings GROUP BY id ORDER BY\n"
        "  sum((ARRAY(SELECT w.weight FROM weights w ORDER BY w.term))[term]) DESC, id LIMIT %d),\n",
        CANDIDATES);
    qg_buf_printf(out,
                  "vectors AS MATERIALIZED (\n"
                  " SELECT c.id, length(d.%1$s)::float8 AS size, ts_delete(d.%1$s,\n"
                  "  tsvector_to_array(ts_delete(d.%1$s, ARRAY(SELECT lexeme FROM weights)))) AS matched\n"
                  " FROM candidates c JOIN %2$s d ON d.%3$s = c.id),\n",
                  index->vector, index->table, index->id);
    qg_buf_printf(
        out,
        "counts AS (\n"
        " SELECT v.id, v.size, m.lexeme,\n"
        "  coalesce(cardinality(m.positions) + cardinality(array_positions(m.weights, 'A')), 1) AS times\n"
        " FROM vectors v, unnest(v.matched) AS m(lexeme, positions, weights)),\n"
        "best AS (\n"
        " SELECT id, round(sum(weight * 2.2e-6::float8 * times /\n"
        "  (times + 0.3 + 0.9 * size / (SELECT avg(size) FROM vectors)))::numeric, 4) AS score\n"
        " FROM counts JOIN weights USING (lexeme) GROUP BY id ORDER BY score DESC, id LIMIT %d)\n",
        limit);
}

/* A short document is shown whole, and a long one by the parts that match. */
static void write_excerpt(qg_buf *out, const qg_corpus *corpus, json_t *terms)
{
    const char *term;
    json_t *weight;
    g_autoptr(GString) any_term = g_string_new(NULL);
    json_object_foreach(terms, term, weight) add_operand(any_term, "|", term);

    qg_buf_printf(out, " CASE WHEN octet_length(d.%1$s::text) <= %2$d THEN d.%1$s::text ELSE ts_headline(",
                  corpus->text, QG_LONGEST_EXCERPT);
    qg_buf_sql_string(out, corpus->language);
    qg_buf_printf(out, ", left(d.%s::text, %d), ", corpus->text, LONGEST_SKIMMED);
    write_tsquery(out, any_term);
    qg_buf_puts(
        out, ",\n  'StartSel=\"\", StopSel=\"\", MaxFragments=2, MaxWords=60, MinWords=40') END AS text,\n");
}

static void write_optional(qg_buf *out, const char *column, const char *alias)
{
    if (column)
        qg_buf_printf(out, " d.%s::text AS %s,", column, alias);
    else
        qg_buf_printf(out, " NULL::text AS %s,", alias);
}

void qg_write_ranking_sql(qg_buf *out, const qg_corpus *corpus, json_t *terms, int limit)
{
    qg_buf_puts(out, "WITH ");
    qg_corpus index = corpus->vector ? *corpus : write_parsed(out, corpus);
    write_postings(out, &index, terms);
    write_weights(out, &index);
    write_scores(out, &index, limit);

    qg_buf_puts(out, "SELECT b.id::text AS id,");
    write_optional(out, corpus->title, "title");
    write_optional(out, corpus->url, "url");
    write_excerpt(out, corpus, terms);
    qg_buf_printf(out, " b.score\nFROM best b JOIN %s d ON d.%s = b.id ORDER BY b.score DESC, b.id LIMIT %d",
                  corpus->table, corpus->id, limit);
}
