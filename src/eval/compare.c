#include "eval/compare.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

/* Equal values get equal numbers, so that the search below compares no text. */
typedef struct {
    size_t rows;
    size_t gold_columns;
    size_t answer_columns;
    uint64_t *gold; /* column after column */
    uint64_t *answer;
    bool *is_taken;
} matching;

static char *normal_number(const char *text)
{
    const char *fraction = text + strspn(text, "-0123456789");
    bool is_whole = !*fraction || (*fraction == '.' && !fraction[1 + strspn(fraction + 1, "0")]);
    double value = g_ascii_strtod(text, NULL);
    if (is_whole && value != 0)
        return g_strndup(text, (size_t)(fraction - text));

    char digits[G_ASCII_DTOSTR_BUF_SIZE + 320];
    g_ascii_formatd(digits, sizeof digits, fabs(value) < 1 ? "%.4g" : "%.4f", value + 0.0);
    return g_strndup(digits, strlen(digits) - (g_str_has_suffix(digits, ".0000") ? 5 : 0));
}

static char *normal_text(const char *text)
{
    enum { DATE_LENGTH = 10 };
    bool is_midnight = strlen(text) > DATE_LENGTH && g_str_has_prefix(text + DATE_LENGTH, " 00:00:00") &&
                       text[4] == '-' && text[DATE_LENGTH + 9] != '.';
    return is_midnight ? g_strndup(text, DATE_LENGTH) : g_strdup(text);
}

static uint64_t *number_cells(GHashTable *numbers, const qg_cells *cells)
{
    uint64_t *numbered = g_new0(uint64_t, cells->row_count * cells->column_count + 1);
    for (size_t row = 0; row < cells->row_count; row++) {
        for (size_t column = 0; column < cells->column_count; column++) {
            const char *value = cells->values[row * cells->column_count + column];
            if (!value)
                continue;
            char *normal = cells->is_number[column] ? normal_number(value) : normal_text(value);
            size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(numbers, normal));
            number = number ? number : g_hash_table_size(numbers) + 1;
            g_hash_table_insert(numbers, normal, GSIZE_TO_POINTER(number));
            numbered[column * cells->row_count + row] = number;
        }
    }
    return numbered;
}

/* SplitMix64's finaliser. */
static uint64_t mix(uint64_t value)
{
    value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27U)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31U);
}

/* Adds a column to each row's hash, and returns a sum that the rows' order does not affect. */
static uint64_t extend_rows(uint64_t *out, const uint64_t *hashes, const uint64_t *column, size_t rows)
{
    uint64_t sum = 0;
    for (size_t row = 0; row < rows; row++) {
        out[row] = mix(hashes[row] * 3 + mix(column[row] + 1));
        sum += out[row];
    }
    return sum;
}

/* Trying a copy of a column that has just failed would make the search exponential. */
static bool repeats_a_free_column(const matching *match, size_t column)
{
    for (size_t i = 0; i < column; i++)
        if (!match->is_taken[i] &&
            memcmp(match->answer + i * match->rows, match->answer + column * match->rows,
                   match->rows * sizeof(uint64_t)) == 0)
            return true;
    return false;
}

/* Finds a column of the answer for each gold one from `column` on, given the rows' hashes so far. */
static bool match_from(matching *match, size_t column, const uint64_t *gold_rows, const uint64_t *answer_rows)
{
    if (column == match->gold_columns)
        return true;
    g_autofree uint64_t *gold = g_new0(uint64_t, match->rows + 1);
    g_autofree uint64_t *answer = g_new0(uint64_t, match->rows + 1);
    uint64_t wanted = extend_rows(gold, gold_rows, match->gold + column * match->rows, match->rows);

    for (size_t i = 0; i < match->answer_columns; i++) {
        if (match->is_taken[i] ||
            extend_rows(answer, answer_rows, match->answer + i * match->rows, match->rows) != wanted ||
            repeats_a_free_column(match, i))
            continue;
        match->is_taken[i] = true;
        if (match_from(match, column + 1, gold, answer))
            return true;
        match->is_taken[i] = false;
    }
    return false;
}

bool qg_same_result(const qg_cells *gold, const qg_cells *answer, bool is_ordered)
{
    if (gold->row_count != answer->row_count || gold->column_count > answer->column_count)
        return false;
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autofree uint64_t *gold_cells = number_cells(numbers, gold);
    g_autofree uint64_t *answer_cells = number_cells(numbers, answer);
    g_autofree bool *is_taken = g_new0(bool, answer->column_count);
    matching match = {gold->row_count, gold->column_count, answer->column_count,
                      gold_cells,      answer_cells,       is_taken};

    g_autofree uint64_t *seeds = g_new0(uint64_t, gold->row_count + 1);
    for (size_t row = 0; is_ordered && row < gold->row_count; row++)
        seeds[row] = mix(row + 1);
    return match_from(&match, 0, seeds, seeds);
}
