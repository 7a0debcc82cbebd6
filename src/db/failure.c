#include "db/failure.h"

#include <string.h>

typedef struct condition {
    const char *state; /* an SQLSTATE, or the start of one */
    const char *message;
    const char *hint;
} condition;

#define CAST_HINT "Cast to matching types, as in x::numeric, x::date or x::text."

/* What a model is told in place of a message that may quote a row. The first match counts. */
static const condition conditions[] = {
    {"21000", "a subquery used as a value returned more than one row", "Use IN, an aggregate or LIMIT 1."},
    {"22012", "division by zero", "Divide by NULLIF(divisor, 0)."},
    {"22003", "a number is out of range for its type", "Cast to bigint or numeric first."},
    {"22007", "a value is not a valid date or time", "Cast only values that have the right form."},
    {"22008", "a date or time is out of range", ""},
    {"22P02", "a value is not valid for the type that it is cast to",
     "Cast only values that have the right form."},
    {"2201B", "a regular expression is not valid", ""},
    {"2201E", "a logarithm was taken of zero or a negative number", ""},
    {"2201F", "a power or root is undefined for a value", ""},
    {"22023", "a function was given a value that it does not accept", ""},
    {"22", "an expression failed on one of the values", ""},
    {"42803", "a column is neither in GROUP BY nor inside an aggregate",
     "Put every selected column in GROUP BY or inside an aggregate. Do not nest aggregates or use them in "
     "WHERE."},
    {"42883", "no function or operator takes these types", CAST_HINT},
    {"42804", "two types do not match", CAST_HINT},
    {"42P22", "a collation cannot be determined", "Add COLLATE."},
    {"54", "the query is too large or too deeply nested for the database", "Write a simpler query."},
    {"", "the query failed while it ran", ""},
};

/* Connections, rollbacks forced on us, resources, locks, shutdown, the system, and damaged data. */
static const char *const outages[] = {"08",    "28", "3D", "40", "53000", "53100", "53300",
                                      "55P03", "57", "58", "72", "F0",    "XX001", "XX002"};

static const char *field(const PGresult *error, int name)
{
    const char *text = PQresultErrorField(error, name);
    return text ? text : "";
}

static const char *message_of(const PGresult *error)
{
    const char *message = field(error, PG_DIAG_MESSAGE_PRIMARY);
    return *message ? message : PQresultErrorMessage(error);
}

static bool is_outage(const char *state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(outages); i++)
        if (g_str_has_prefix(state, outages[i]))
            return true;
    return !*state; /* libpq's own errors have none */
}

static qg_status fail_outage(const PGresult *error, qg_error *err)
{
    return qg_fail(err, QG_UNAVAILABLE, "database_unavailable", "the database is unavailable: %.400s",
                   message_of(error));
}

/* The server may translate its messages, but not the name of the function that raised one. */
static bool is_raised_by(const PGresult *error, const char *function)
{
    return g_str_equal(field(error, PG_DIAG_SOURCE_FUNCTION), function);
}

static qg_status fail_privilege(const PGresult *error, qg_error *err)
{
    if (is_raised_by(error, "check_enable_rls")) {
        qg_fail(err, QG_REFUSED, "row_security",
                "a table has row-level security of its own, which could drop rows unnoticed");
        return qg_hint(err, "Give its policies what they need in database.settings, or connect as a role "
                            "with BYPASSRLS.");
    }
    qg_fail(err, QG_REFUSED, "permission_denied", "the database role lacks a privilege that the query needs");
    return qg_hint(err, "`querygate doctor` prints the grants that are missing.");
}

static void fail_without_data(const char *state, qg_error *err)
{
    const condition *match = conditions;
    while (!g_str_has_prefix(state, match->state))
        match++;
    qg_fail(err, QG_REFUSED, "query_failed", "%s (SQLSTATE %s)", match->message, state);
    qg_hint(err, "%s", match->hint);
}

qg_status qg_fail_query(const PGresult *error, int timeout_ms, qg_error *for_model, qg_error *err)
{
    const char *state = field(error, PG_DIAG_SQLSTATE);
    if (g_str_equal(state, "57014")) {
        qg_fail(err, QG_REFUSED, "timeout",
                "the query was stopped: it may run for %d ms (database.timeout_ms)", timeout_ms);
        qg_hint(err, "Filter earlier, join fewer rows, and give any recursion an end.");
    } else if (is_outage(state)) {
        return fail_outage(error, err);
    } else if (g_str_equal(state, "42501")) {
        fail_privilege(error, err);
    } else {
        /* The server's detail and hint are dropped: they can name hidden columns. */
        fail_without_data(state, for_model);
        qg_fail(err, QG_REFUSED, "query_failed", "%.400s (SQLSTATE %s)", message_of(error), state);
        qg_hint(err, "%s", for_model->hint);
        /* Only an error that is raised before any row is read has a position in the statement. */
        if (!*field(error, PG_DIAG_STATEMENT_POSITION))
            return QG_REFUSED;
    }
    *for_model = *err;
    return QG_REFUSED;
}

qg_status qg_fail_own_statement(const PGresult *error, qg_error *err)
{
    if (is_outage(field(error, PG_DIAG_SQLSTATE)))
        return fail_outage(error, err);
    return qg_fail(err, QG_UNAVAILABLE, "database_error", "%.400s", message_of(error));
}

qg_status qg_fail_setting(const PGresult *error, const qg_caller *caller, qg_error *err)
{
    if (is_outage(field(error, PG_DIAG_SQLSTATE)))
        return fail_outage(error, err);
    const char *zone = caller ? caller->time_zone : NULL;
    if (zone && *zone && strstr(message_of(error), "TimeZone") && strstr(message_of(error), zone)) {
        qg_fail(err, QG_INVALID, "invalid_time_zone", "the caller's time zone \"%.80s\" is unknown", zone);
        return qg_hint(err, "Give a name such as Europe/Berlin.");
    }
    return qg_fail(err, QG_INVALID, "invalid_setting", "the database refused a setting: %.400s",
                   message_of(error));
}
