/*
 * A function belongs here if it reads nothing but its arguments and the clock. Absent on purpose: ts_stat,
 * ts_rewrite and the *_to_xml family, which run SQL; pg_typeof and the *_populate_record family, which tell
 * of the catalog; and all that reads settings, files, sequences or other sessions.
 */
#include "gate/builtins.h"

#include <glib.h>
#include <pthread.h>

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static const qg_builtin functions[] = {
    {QG_AGGREGATE,
     "count sum avg min max array_agg string_agg bool_and bool_or every bit_and bit_or bit_xor json_agg "
     "jsonb_agg json_object_agg jsonb_object_agg range_agg range_intersect_agg stddev stddev_pop stddev_samp "
     "variance var_pop var_samp corr covar_pop covar_samp regr_avgx regr_avgy regr_count regr_intercept "
     "regr_r2 regr_slope regr_sxx regr_sxy regr_syy mode percentile_cont percentile_disc row_number rank "
     "dense_rank percent_rank cume_dist ntile lag lead first_value last_value nth_value",
     NULL, false},
    {QG_SCALAR, /* numbers */
     "abs cbrt ceil ceiling degrees div exp factorial floor gcd lcm ln log log10 min_scale mod pi pow power "
     "radians round scale sign sqrt trim_scale trunc width_bucket acos acosd acosh asin asind asinh atan "
     "atan2 atan2d atand atanh cos cosd cosh cot cotd sin sind sinh tan tand tanh",
     NULL, false},
    {QG_SCALAR, /* text and bytes */
     "ascii bit_count bit_length btrim char_length character_length chr concat concat_ws convert "
     "convert_from convert_to decode encode format get_bit get_byte initcap is_normalized left length "
     "like_escape lower lpad ltrim md5 normalize octet_length overlay position quote_ident "
     "quote_literal quote_nullable regexp_replace repeat replace reverse "
     "right rpad rtrim set_bit set_byte sha224 sha256 sha384 sha512 similar_to_escape split_part starts_with "
     "strpos substr substring to_ascii to_hex translate unistr upper hashtext pg_size_pretty "
     "pg_size_bytes",
     NULL, false},
    {QG_SCALAR, /* time */
     "age date_bin date_part date_trunc extract isfinite justify_days justify_hours justify_interval "
     "make_date make_interval make_time make_timestamp make_timestamptz now overlaps statement_timestamp "
     "timezone to_char to_date to_number to_timestamp transaction_timestamp",
     NULL, false},
    {QG_SCALAR, /* casts, as calls */
     "bool date float4 float8 int2 int4 int8 interval money numeric text time timestamp timestamptz timetz "
     "varchar",
     NULL, false},
    {QG_COMPOUND, /* arrays, ranges, enums and rows */
     "array_append array_cat array_dims array_fill array_length array_lower array_ndims array_position "
     "array_positions array_prepend array_remove array_replace array_to_string array_upper cardinality "
     "trim_array int4range int8range numrange daterange tsrange tstzrange int4multirange int8multirange "
     "nummultirange datemultirange tsmultirange tstzmultirange multirange isempty lower_inc lower_inf "
     "upper_inc upper_inf range_merge enum_first enum_last enum_range num_nonnulls num_nulls "
     "parse_ident regexp_match regexp_split_to_array string_to_array ts_lexize tsvector_to_array",
     NULL, false},
    {QG_COMPOUND, /* JSON */
     "to_json to_jsonb array_to_json row_to_json json_array_length jsonb_array_length json_build_array "
     "jsonb_build_array json_build_object jsonb_build_object json_extract_path jsonb_extract_path "
     "json_extract_path_text jsonb_extract_path_text json_object jsonb_object json_strip_nulls "
     "jsonb_strip_nulls json_typeof jsonb_typeof jsonb_insert jsonb_pretty jsonb_set jsonb_set_lax "
     "jsonb_exists jsonb_exists_any jsonb_exists_all jsonb_path_exists jsonb_path_exists_tz jsonb_path_match "
     "jsonb_path_match_tz jsonb_path_query_array jsonb_path_query_array_tz jsonb_path_query_first "
     "jsonb_path_query_first_tz",
     NULL, false},
    {QG_SCALAR, /* text search */
     "to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery tsquery_phrase numnode querytree "
     "ts_headline ts_rank ts_rank_cd",
     NULL, false},
    {QG_TSVECTOR,
     "to_tsvector json_to_tsvector jsonb_to_tsvector array_to_tsvector setweight strip ts_delete ts_filter",
     NULL, false},
    {QG_SCALAR, /* networks and shapes */
     "abbrev broadcast family host hostmask inet_merge inet_same_family masklen netmask network set_masklen "
     "area bound_box box center circle diagonal diameter height isclosed isopen line lseg npoints path "
     "pclose point polygon popen radius slope width",
     NULL, false},
    {QG_VOLATILE, "random clock_timestamp timeofday gen_random_uuid", NULL, false},
    {QG_SET,
     "unnest generate_series generate_subscripts regexp_matches regexp_split_to_table string_to_table "
     "json_object_keys jsonb_object_keys jsonb_path_query jsonb_path_query_tz json_to_record jsonb_to_record "
     "json_to_recordset jsonb_to_recordset",
     NULL, false},
    {QG_SET, "json_each json_each_text jsonb_each jsonb_each_text", COLUMNS("key", "value"), false},
    {QG_SET, "json_array_elements json_array_elements_text jsonb_array_elements jsonb_array_elements_text",
     COLUMNS("value"), false},
    {QG_AGGREGATE, "any_value json_agg_strict jsonb_agg_strict", NULL, true},
    {QG_SCALAR,
     "casefold crc32 crc32c date_add date_subtract erf erfc gamma lgamma "
     "regexp_count regexp_instr regexp_like regexp_substr to_bin to_oct uuid_extract_timestamp "
     "uuid_extract_version",
     NULL, true},
    {QG_COMPOUND, "array_reverse array_sort", NULL, true},
    {QG_VOLATILE, "array_sample array_shuffle random_normal uuidv4 uuidv7", NULL, true},
};

static const char operators[] = "= <> < > <= >= + - * / % ^ |/ ||/ @ & | # ~ << >> || ~~ !~~ ~~* !~~* !~ ~* "
                                "!~* ^@ ~<~ ~<=~ ~>~ ~>=~ -> ->> #> #>> #- @> <@ ? ?| ?& @? @@ @@@ && !! <-> "
                                "&< &> -|- <<= >>= @-@ ## <<| |>> &<| |&> <^ >^ ?# ?- ?-| ?|| ~=";

/* Built once, and kept for the life of the process. */
static GHashTable *function_index;
static GHashTable *operator_index;

static void index_names(GHashTable *index, const char *names, const void *value)
{
    g_autofree char **each = g_strsplit(names, " ", -1);
    for (size_t i = 0; each[i]; i++)
        g_hash_table_insert(index, each[i], (void *)value);
}

static void build_indexes(void)
{
    function_index = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++)
        index_names(function_index, functions[i].names, &functions[i]);
    operator_index = g_hash_table_new(g_str_hash, g_str_equal);
    index_names(operator_index, operators, operators);
}

static void need_indexes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build_indexes);
}

const qg_builtin *qg_builtin_function(const char *name)
{
    need_indexes();
    return g_hash_table_lookup(function_index, name);
}

void qg_offer_builtin_functions(qg_nearest *nearest)
{
    need_indexes();
    GHashTableIter each;
    void *name = NULL;
    g_hash_table_iter_init(&each, function_index);
    while (g_hash_table_iter_next(&each, &name, NULL))
        qg_nearest_offer(nearest, name);
}

bool qg_is_builtin_operator(const char *name)
{
    need_indexes();
    return g_hash_table_contains(operator_index, name);
}
