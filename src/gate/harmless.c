/*
 * The operators that no row's value can make fail, and which the planner may therefore run wherever it likes.
 * The list goes a little beyond PostgreSQL's leakproof marks. Whatever is not here is risky.
 */
#include "gate/binder.h"

enum { C_COLLATION = 950, LONGEST_PATTERN = 1000 };

const qg_type qg_exact_number = {.family = QG_FAMILY_NUMERIC};
const qg_type qg_some_text = {.family = QG_FAMILY_TEXT};

bool qg_is_comparison(const char *name)
{
    if (!name[1])
        return name[0] == '=' || name[0] == '<' || name[0] == '>';
    return !name[2] &&
           ((name[1] == '=' && (name[0] == '<' || name[0] == '>')) || (name[0] == '<' && name[1] == '>'));
}

bool qg_is_comparable(const qg_type *type)
{
    return type && type->family != QG_FAMILY_OTHER && type->family < QG_FAMILY_TSVECTOR;
}

bool qg_reads_no_row(qg_value value)
{
    return qg_folds(value) || value.risk == QG_CONSTANT_ARRAY;
}

bool qg_folds(qg_value value)
{
    return value.risk == QG_LITERAL || value.risk == QG_CONSTANT;
}

bool qg_cannot_fail(qg_value value)
{
    return value.risk == QG_LITERAL || value.risk == QG_STORED || value.risk == QG_GIVEN ||
           value.risk == QG_TEST;
}

bool qg_is_harmless_condition(qg_value value)
{
    return qg_cannot_fail(value) || value.risk == QG_ESTIMATED_TEST;
}

static bool is_family(qg_value value, qg_family family)
{
    return value.type && value.type->family == family;
}

static bool is_row_value(qg_value value)
{
    return value.risk == QG_STORED || value.risk == QG_GIVEN;
}

/* To estimate `column op constant`, the planner evaluates the constant, so it fails there or never. */
static bool is_settled_for(qg_value column, qg_value other)
{
    if (other.risk == QG_LITERAL)
        return is_row_value(column);
    /* A constant may bring a collation of its own, which fails against the column's on the first row. */
    return qg_reads_no_row(other) && column.risk == QG_STORED && !column.collation;
}

static bool is_exact_number(qg_value value)
{
    return is_family(value, QG_FAMILY_INTEGER) || is_family(value, QG_FAMILY_NUMERIC);
}

/* Of the implicit casts that a comparison can put on a column, only numeric to float can fail. */
static bool compares_with_constant(qg_value column, qg_value constant)
{
    if (!is_settled_for(column, constant) || !qg_is_comparable(column.type))
        return false;
    return !is_family(column, QG_FAMILY_NUMERIC) || constant.risk == QG_LITERAL || is_exact_number(constant);
}

static bool columns_compare(qg_value left, qg_value right)
{
    if (!is_row_value(left) || !is_row_value(right) || !qg_is_comparable(left.type) ||
        !qg_is_comparable(right.type))
        return false;
    if (left.collation && right.collation && left.collation != right.collation)
        return false;
    if (left.type->family == QG_FAMILY_ALONE || left.type->family == QG_FAMILY_ENUM)
        return left.type->oid == right.type->oid;
    return left.type->family == right.type->family || (is_exact_number(left) && is_exact_number(right));
}

bool qg_compares_harmlessly(qg_value left, qg_value right)
{
    return compares_with_constant(left, right) || compares_with_constant(right, left) ||
           columns_compare(left, right) || (left.risk == QG_LITERAL && right.risk == QG_LITERAL);
}

/* LIKE fails only on a pattern that ends in an escape, or under a collation that is not deterministic. */
static bool is_harmless_like(qg_value text, const Node *pattern_node)
{
    const char *pattern = qg_string_literal(pattern_node);
    return is_row_value(text) && is_family(text, QG_FAMILY_TEXT) &&
           (text.collation == 0 || text.collation == C_COLLATION) && pattern &&
           strlen(pattern) <= LONGEST_PATTERN && !g_str_has_suffix(pattern, "\\");
}

static bool is_plain_array(qg_value value)
{
    return is_family(value, QG_FAMILY_ARRAY) && qg_is_comparable(value.type->element);
}

static bool is_one_of(const char *name, const char *const *names)
{
    return g_strv_contains(names, name);
}

/* The length of the literals that a constant is made of, or past the limit if it could grow beyond them. */
static size_t written_length(const Node *node)
{
    const FuncCall *call = (const FuncCall *)node;
    const A_Expr *pair = (const A_Expr *)node;
    if (qg_string_literal(node))
        return strlen(qg_string_literal(node));
    if (IsA(node, TypeCast))
        return written_length(((const TypeCast *)node)->arg);
    if (IsA(node, FuncCall) && call->args && g_str_has_suffix(qg_last_name(call->funcname), "to_tsquery"))
        return written_length(llast(call->args));
    if (IsA(node, A_Expr) && pair->kind == AEXPR_OP && pair->lexpr)
        return written_length(pair->lexpr) + 1 + written_length(pair->rexpr);
    return LONGEST_PATTERN + 1;
}

/* Containment and text search recurse as deep as the constant goes, so it must be short. */
static bool is_harmless_match(const char *name, qg_value column, qg_value other, const Node *other_node)
{
    if (!is_settled_for(column, other))
        return false;
    bool is_short = written_length(other_node) <= LONGEST_PATTERN;
    if (is_family(column, QG_FAMILY_JSONB))
        return is_one_of(name, QG_KEYS("?", "?|", "?&")) || (g_str_equal(name, "@>") && is_short);
    if (is_plain_array(column) && !is_exact_number((qg_value){.type = column.type->element}))
        return is_one_of(name, QG_KEYS("@>", "<@", "&&")); /* intarray's own fail on a NULL item */
    return is_family(column, QG_FAMILY_TSVECTOR) && g_str_equal(name, "@@") && is_short;
}

static qg_value extract_json(const char *name, qg_value json, const Node *key)
{
    bool has_key = qg_string_literal(key) || qg_natural_literal(key) >= 0;
    if (!is_row_value(json) || !is_family(json, QG_FAMILY_JSONB) || !has_key)
        return (qg_value){0};
    if (g_str_equal(name, "->"))
        return json;
    return g_str_equal(name, "->>") ? (qg_value){&qg_type_text, json.risk, 0} : (qg_value){0};
}

static qg_value constant_arithmetic(const char *name, qg_value left, qg_value right)
{
    bool is_exact = is_exact_number(left) && is_exact_number(right) && !name[1] && strchr("+-*/%", *name);
    return (qg_value){is_exact ? &qg_exact_number : NULL, QG_CONSTANT, 0};
}

qg_value qg_test_value(bool is_harmless, qg_value left, qg_value right)
{
    qg_risk risk = qg_cannot_fail(left) && qg_cannot_fail(right) ? QG_TEST : QG_ESTIMATED_TEST;
    return (qg_value){&qg_type_bool, is_harmless ? risk : QG_RISKY, 0};
}

/* Another type gets there by one of the database's own casts, if at all. */
qg_value qg_as_condition(qg_value value)
{
    bool is_boolean = value.type ? is_family(value, QG_FAMILY_BOOLEAN) : value.risk == QG_LITERAL;
    return is_boolean ? value : (qg_value){0};
}

qg_value qg_combine_tests(qg_value left, qg_value right)
{
    return qg_test_value(qg_is_harmless_condition(left) && qg_is_harmless_condition(right), left, right);
}

qg_value qg_builtin_operator_value(const char *name, qg_value left, qg_value right, const Node *right_node)
{
    if (qg_is_comparison(name))
        return qg_test_value(qg_compares_harmlessly(left, right), left, right);
    if (is_family(left, QG_FAMILY_TSVECTOR) && is_family(right, QG_FAMILY_TSVECTOR))
        return (qg_value){.type = left.type}; /* concatenation; unnest needs to know */
    if (qg_folds(left) && qg_folds(right))
        return constant_arithmetic(name, left, right);
    if (is_one_of(name, QG_KEYS("~~", "~~*", "!~~", "!~~*")))
        return qg_test_value(is_harmless_like(left, right_node), left, right);
    if (is_harmless_match(name, left, right, right_node))
        return qg_test_value(true, left, right);
    return extract_json(name, left, right_node);
}

bool qg_any_is_harmless(const char *name, qg_value left, qg_value array)
{
    if (!qg_is_comparison(name))
        return false;
    if (qg_reads_no_row(array))
        return compares_with_constant(left, (qg_value){.risk = array.risk});
    return is_plain_array(array) && left.risk == QG_LITERAL &&
           compares_with_constant((qg_value){array.type->element, array.risk, array.collation}, left);
}
