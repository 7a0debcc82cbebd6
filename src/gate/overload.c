/*
 * An unqualified name can reach a function or operator outside pg_catalog, by its arguments' types. An
 * extension's are wanted (citext's = ignores case), and anyone else's must be listed in the policy.
 */
#include "gate/binder.h"

enum { VARCHAR_OID = 1043 };

static bool is_untyped_literal(qg_value value)
{
    return value.risk == QG_LITERAL && !value.type;
}

static bool might_accept(const qg_parameter *parameter, qg_value argument)
{
    const qg_type *type = argument.type;
    if (!parameter->accepted || !type || !type->oid || type->family >= QG_FAMILY_ARRAY)
        return true;
    for (size_t i = 0; i < parameter->accepted_count; i++)
        if (parameter->accepted[i] == type->oid)
            return true;
    return false;
}

/* The type of both operands, if it has a comparison of its own, which then wins as an exact match. */
static const qg_type *exact_match(const qg_value *operands)
{
    const qg_type *left = is_untyped_literal(operands[0]) ? operands[1].type : operands[0].type;
    const qg_type *right = is_untyped_literal(operands[1]) ? operands[0].type : operands[1].type;
    bool is_exact = left == right && qg_is_comparable(left) && left->oid && !left->base &&
                    left->oid != VARCHAR_OID && left->family != QG_FAMILY_ENUM &&
                    left->family != QG_FAMILY_ALONE;
    return is_exact ? left : NULL;
}

static bool might_match(const qg_routine *routine, const qg_value *arguments, size_t count,
                        const qg_type *exact)
{
    if (!routine->is_on_path || count < routine->min_arguments || count > routine->max_arguments)
        return false;
    for (size_t i = 0; i < MIN(count, QG_KNOWN_PARAMETERS); i++) {
        const qg_parameter *parameter = &routine->parameters[i];
        if (exact ? parameter->oid != exact->oid : !might_accept(parameter, arguments[i]))
            return false;
    }
    return true;
}

qg_reach qg_find_reach(const qg_binder *b, const qg_routine *routines, const qg_value *arguments,
                       size_t count, bool is_comparison)
{
    qg_reach reach = {0};
    const qg_type *exact = routines && is_comparison && count == 2 ? exact_match(arguments) : NULL;
    for (const qg_routine *routine = routines; routine; routine = routine->next) {
        if (!might_match(routine, arguments, count, exact))
            continue;
        if (routine->is_listed)
            reach.listed = reach.listed && reach.listed->is_volatile ? reach.listed : routine;
        else if (routine->is_from_extension)
            reach.extension = true;
        else if (b->caller)
            reach.forbidden = routine;
    }
    return reach;
}

bool qg_has_own_cast(const qg_binder *b, qg_value value)
{
    if (value.risk == QG_CONSTANT_ARRAY)
        return b->policy->recast_families >> QG_FAMILY_ARRAY & 1U;
    return value.type && (b->policy->recast_families >> value.type->family & 1U);
}

/* Two columns compare harmlessly only within a family, where a built-in operator wins. */
static bool may_be_recast(const qg_binder *b, qg_value column, qg_value constant)
{
    if (qg_reads_no_row(column) || !qg_reads_no_row(constant) || is_untyped_literal(constant))
        return false;
    return (qg_has_own_cast(b, column) || qg_has_own_cast(b, constant)) &&
           !qg_compares_harmlessly(column, (qg_value){constant.type, QG_STORED, 0});
}

bool qg_may_use_own_cast(const qg_binder *b, const qg_value *operands, size_t count)
{
    return b->policy->recast_families && count == 2 &&
           (may_be_recast(b, operands[0], operands[1]) || may_be_recast(b, operands[1], operands[0]));
}

bool qg_may_qualify(const qg_binder *b, qg_reach reach)
{
    return !reach.listed && !(reach.extension && b->has_user_types) &&
           !g_str_equal(reach.forbidden->schema, "pg_catalog");
}

void qg_note_results(qg_binder *b, const qg_routine *routines)
{
    for (const qg_routine *routine = routines; routine; routine = routine->next)
        b->has_row_types |= routine->is_listed && routine->returns_rows;
}

bool qg_lists_distance(const qg_routine *routines)
{
    for (const qg_routine *routine = routines; routine; routine = routine->next)
        if (routine->is_listed && routine->may_be_distance)
            return true;
    return false;
}

void qg_refuse_overload(qg_binder *b, int location, const char *name, const qg_routine *forbidden)
{
    qg_refuse(b, location, "ambiguous_overload",
              "Cast the arguments to built-in types, or have its function listed in policy.functions.",
              "%s could mean the one in schema \"%s\", which the policy does not allow", name,
              forbidden->schema);
}
