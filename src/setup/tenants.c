#include "setup/tenants.h"

/* What applications call a tenant. The weight is how seldom the word means anything else. */
static const struct {
    const char *stem;
    const char *plural;
    size_t weight;
} tenant_words[] = {{"tenant", "tenants", 8},
                    {"org", "orgs", 3},
                    {"organization", "organizations", 3},
                    {"organisation", "organisations", 3},
                    {"workspace", "workspaces", 3},
                    {"account", "accounts", 1},
                    {"company", "companies", 1},
                    {"team", "teams", 1}};

/* What the columns of one name refer to. */
typedef struct {
    const char *stem;
    const qg_survey_column *key; /* of the table of tenants; NULL if the foreign keys do not say */
    bool has_namesakes;          /* some refer to another key */
} meaning;

static bool names_tenant(const qg_survey_column *column, const char *stem)
{
    return column->holds_ids && !column->is_array && g_str_has_prefix(column->words, stem) &&
           g_strv_contains(QG_KEYS("", "id", "_id", "_uuid", "_key"), column->words + strlen(stem));
}

/* The key at the end of the column's foreign keys, or NULL. */
static const qg_survey_column *origin_of(const qg_survey_column *column)
{
    const qg_survey_column *origin = NULL;
    for (int hops = 0; column->target && hops < QG_SURVEY_MAX_HOPS; hops++, column = column->target) {
        bool is_only_carried_along = *column->companions && g_str_equal(column->name, column->target->name);
        origin = is_only_carried_along ? NULL : column->target;
    }
    return origin;
}

static bool belongs_to_another(const qg_survey_table *table, GHashTable *keys)
{
    for (size_t i = 0; i < table->column_count; i++) {
        const qg_survey_column *origin = origin_of(&table->columns[i]);
        if (table->columns[i].is_not_null && g_hash_table_contains(keys, origin) && origin->table != table)
            return true;
    }
    return false;
}

/* Maps each key to the number of columns of this name that refer to it. */
static GHashTable *count_references(const qg_survey *survey, const char *stem)
{
    GHashTable *counts = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < survey->column_count; i++) {
        void *key = names_tenant(&survey->columns[i], stem) ? (void *)origin_of(&survey->columns[i]) : NULL;
        if (key)
            g_hash_table_insert(counts, key,
                                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key)) + 1));
    }
    return counts;
}

/* One key for the whole database: tenant 7 must not also match organization 7 of somebody's address book. */
static meaning find_meaning(const qg_survey *survey, const char *stem)
{
    g_autoptr(GHashTable) counts = count_references(survey, stem);
    meaning found = {.stem = stem, .has_namesakes = g_hash_table_size(counts) > 1};
    size_t most = 0;
    for (const qg_survey_column *key = survey->columns; key < survey->columns + survey->column_count; key++) {
        size_t count = GPOINTER_TO_SIZE(g_hash_table_lookup(counts, key));
        if (count && count >= most && !belongs_to_another(key->table, counts)) {
            found.key = count > most ? key : NULL;
            most = count;
        }
    }
    return found;
}

static bool holds_tenant(const qg_survey_column *column, const meaning *tenant)
{
    const qg_survey_column *origin = origin_of(column);
    return names_tenant(column, tenant->stem) && (!origin || origin == tenant->key);
}

/* A foreign key is surer than a name, and a bare `tenant` may hold the display name. */
static int certainty(const qg_survey_column *column)
{
    return 2 * (column->target != NULL) + g_str_has_suffix(column->words, "id");
}

static const qg_survey_column *find_tenant(const qg_survey_table *table, const meaning *tenant)
{
    const qg_survey_column *best = NULL;
    for (const qg_survey_column *column = table->columns; column < table->columns + table->column_count;
         column++)
        if (holds_tenant(column, tenant) && (!best || certainty(column) > certainty(best)))
            best = column;
    return best;
}

static size_t count_tables_with(const qg_survey *survey, const char *stem)
{
    size_t count = 0;
    const qg_survey_table *counted = NULL;
    for (size_t i = 0; i < survey->column_count; i++) {
        if (survey->columns[i].table != counted && names_tenant(&survey->columns[i], stem)) {
            counted = survey->columns[i].table;
            count++;
        }
    }
    return count;
}

/* One word for the whole database: a caller's tenant 7 must not also match account 7. */
static size_t choose_word(const qg_survey *survey)
{
    size_t best = 0;
    size_t best_score = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(tenant_words); i++) {
        size_t score = tenant_words[i].weight * count_tables_with(survey, tenant_words[i].stem);
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

static bool names_other_tenant(const qg_survey_column *column, const char *stem)
{
    bool is_reference = column->target ? column->target->table != column->table : certainty(column) > 0;
    for (size_t i = 0; is_reference && i < G_N_ELEMENTS(tenant_words); i++)
        if (tenant_words[i].stem != stem && names_tenant(column, tenant_words[i].stem))
            return true;
    return false;
}

/* If accounts belong to companies, either may be the tenant, and a wrong guess mixes them all up. */
static qg_status guess_meaning(meaning *out, const qg_survey *survey, qg_error *err)
{
    size_t word = choose_word(survey);
    *out = find_meaning(survey, tenant_words[word].stem);
    for (const qg_survey_column *column = survey->columns; column < survey->columns + survey->column_count;
         column++) {
        bool is_in_table_of_tenants =
            out->key ? column->table == out->key->table
                     : g_strv_contains(QG_KEYS(out->stem, tenant_words[word].plural), column->table->words);
        if (is_in_table_of_tenants && names_other_tenant(column, out->stem)) {
            qg_fail(err, QG_INVALID, "usage",
                    "cannot tell whether a tenant is one row of %s, or all with one %s", column->table->sql,
                    column->sql);
            return qg_hint(err, "Run init with --tenant-column %s, or with --tenant-column %s.", out->stem,
                           column->name);
        }
    }
    return QG_OK;
}

qg_status qg_find_tenants(qg_survey *survey, const char *wanted, qg_error *err)
{
    meaning tenant;
    if (wanted)
        tenant = find_meaning(survey, qg_words_of(&survey->arena, wanted));
    else
        QG_TRY(guess_meaning(&tenant, survey, err));
    if (wanted && !count_tables_with(survey, tenant.stem))
        return qg_fail(err, QG_INVALID, "usage", "no table has a column \"%s\" of text, uuid or integers",
                       wanted);

    qg_survey_table *end = survey->tables + survey->table_count;
    for (qg_survey_table *table = survey->tables; table < end; table++)
        table->tenant = find_tenant(table, &tenant);
    /* The table of tenants is scoped by its key, even if it has a column that names a parent tenant. */
    for (qg_survey_table *table = survey->tables; table < end; table++)
        if (table->tenant && table->tenant->target && table->tenant->target->holds_ids)
            table->tenant->target->table->tenant = table->tenant->target;
    for (qg_survey_table *table = survey->tables; table < end; table++) {
        if (!table->tenant)
            continue;
        if (tenant.has_namesakes && table->tenant != tenant.key && !origin_of(table->tenant))
            table->doubt = "Its tenant column has no foreign key, and elsewhere that name has two meanings.";
        else if (!survey->tenant_column && names_tenant(table->tenant, tenant.stem))
            survey->tenant_column = table->tenant->name;
    }
    return QG_OK;
}
