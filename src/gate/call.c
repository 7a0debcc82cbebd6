/* Function calls, with aggregates and windows. */
#include "gate/binder.h"
#include "gate/builtins.h"
#include "gate/template.h"

/* What a call's name stands for: a built-in function, one that the policy lists, or both. */
typedef struct callee {
    const char *name;
    const char *schema;
    const qg_builtin *builtin;
    const qg_routine *listed;
    const List *nodes;   /* of the arguments */
    qg_value *arguments; /* at least QG_KNOWN_PARAMETERS; those past the count are unknown */
    size_t count;
    bool has_constant_arguments;
    bool is_surely_builtin;
} callee;

static bool fits(const qg_routine *routine, const callee *f)
{
    return f->count >= routine->min_arguments && f->count <= routine->max_arguments;
}

static const qg_routine *find_listed(const qg_binder *b, const callee *f)
{
    const qg_routine *found = NULL;
    for (const qg_routine *each = qg_policy_functions(b->policy, f->name); each; each = each->next) {
        bool is_named = f->schema ? g_str_equal(each->schema, f->schema) : each->is_on_path;
        if (each->is_listed && is_named && fits(each, f))
            return each;
        if (each->is_listed && is_named && !found)
            found = each;
    }
    return found;
}

/* The gate prints one schema, where the server would choose among them by the arguments' types. */
static void check_one_schema(qg_binder *b, const callee *f, int location)
{
    for (const qg_routine *each = f->listed; each; each = each->next)
        if (each->is_listed && each->is_on_path && fits(each, f) &&
            !g_str_equal(each->schema, f->listed->schema))
            qg_refuse(b, location, "ambiguous_overload", "Write the function's schema before its name.",
                      "%s could mean the one in schema \"%s\" or \"%s\"", f->name, f->listed->schema,
                      each->schema);
}

static callee find_callee(qg_binder *b, const FuncCall *call)
{
    callee f = {
        .name = qg_last_name(call->funcname), .nodes = call->args, .count = (size_t)list_length(call->args)};
    f.arguments = QG_NEW(&b->arena, qg_value, MAX(f.count, QG_KNOWN_PARAMETERS));
    f.schema = list_length(call->funcname) > 1 ? qg_first_name(call->funcname) : NULL;
    if (!f.schema || g_str_equal(f.schema, "pg_catalog"))
        f.builtin = qg_builtin_function(f.name);
    f.listed = find_listed(b, &f);
    if (list_length(call->funcname) > 2 || (!f.builtin && !f.listed && b->caller))
        qg_refuse_function(b, call);
    if (!f.builtin && !f.schema)
        check_one_schema(b, &f, call->location);
    if (!b->caller && (call->over || (f.builtin && f.builtin->kind >= QG_AGGREGATE)))
        qg_refuse(b, call->location, "unsupported", "Compute one value from one row.",
                  "%s reads or gives several rows", f.name);
    if (!b->caller)
        g_hash_table_add(b->gate->policy_functions, g_strdup(f.name));
    return f;
}

static bool is_aggregate(const callee *f)
{
    return f->builtin ? f->builtin->kind == QG_AGGREGATE : f->listed && f->listed->is_aggregate;
}

/* unnest(a, b) is rewritten to pg_catalog's by the server, but only if it is not qualified. */
static bool is_many_unnest(const callee *f, bool is_in_from)
{
    return is_in_from && !f->schema && f->count > 1 && g_str_equal(f->name, "unnest");
}

static bool may_need_schema(const qg_binder *b, const callee *f)
{
    return f->schema || (f->builtin && f->builtin->is_recent) || qg_policy_functions(b->policy, f->name);
}

/* The schema to print, or NULL. */
static const char *choose_schema(qg_binder *b, callee *f, const FuncCall *call, bool is_in_from)
{
    if (!f->builtin || f->schema || is_many_unnest(f, is_in_from)) {
        f->is_surely_builtin = f->builtin;
        return f->listed && !f->builtin ? f->listed->schema : f->schema;
    }
    const qg_routine *others = qg_policy_functions(b->policy, f->name);
    size_t count = f->count + (call->agg_within_group ? (size_t)list_length(call->agg_order) : 0);
    qg_reach reach = qg_find_reach(b, others, f->arguments, count, false);
    f->is_surely_builtin = !reach.listed;
    if (!reach.forbidden)
        return f->builtin->is_recent && b->caller && !reach.listed ? "pg_catalog" : NULL;
    if (!qg_may_qualify(b, reach))
        qg_refuse_overload(b, call->location, f->name, reach.forbidden);
    return "pg_catalog";
}

/* A text search function may be given 'english'::regconfig, although a reg* type is refused anywhere else. */
static qg_value bind_argument(qg_binder *b, const callee *f, const Node *node)
{
    const TypeCast *cast = (const TypeCast *)node;
    bool is_configuration = IsA(node, TypeCast) && qg_string_literal(cast->arg) && f->builtin &&
                            g_str_equal(qg_last_name(cast->typeName->names), "regconfig") &&
                            (strstr(f->name, "to_ts") || g_str_equal(f->name, "ts_headline"));
    if (!is_configuration)
        return qg_bind_expression(b, node);
    qg_bind_expression(b, cast->arg);
    qg_emit(b, "::pg_catalog.regconfig");
    return (qg_value){.risk = QG_CONSTANT};
}

static void bind_arguments(qg_binder *b, callee *f, const FuncCall *call)
{
    qg_emit(b, call->agg_distinct ? "(DISTINCT " : "(");
    qg_emit(b, call->agg_star ? "*" : "");
    f->has_constant_arguments = true;
    for (size_t i = 0; i < f->count; i++) {
        qg_emit_comma(b, i > 0);
        qg_emit(b, call->func_variadic && i == f->count - 1 ? "VARIADIC " : "");
        f->arguments[i] = bind_argument(b, f, list_nth(call->args, (int)i));
        f->has_constant_arguments &= qg_folds(f->arguments[i]);
    }
}

static void bind_order_and_filter(qg_binder *b, const FuncCall *call)
{
    qg_emit(b, call->agg_within_group ? ") WITHIN GROUP (" : "");
    qg_bind_sort(b, call->agg_order, NULL);
    qg_emit(b, ")");
    if (call->agg_filter) {
        qg_emit(b, " FILTER (WHERE ");
        b->risks += !qg_cannot_fail(qg_as_condition(qg_bind_expression(b, call->agg_filter)));
        qg_emit(b, ")");
    }
}

static void bind_over(qg_binder *b, const WindowDef *window)
{
    qg_emit(b, " OVER ");
    if (window->name)
        qg_emit(b, qg_spell(b, window->name));
    else
        qg_bind_window(b, window);
}

static bool is_min_or_max(const callee *f)
{
    return g_str_equal(f->name, "min") || g_str_equal(f->name, "max");
}

static bool is_and_or(const callee *f)
{
    return g_strv_contains(QG_KEYS("bool_and", "bool_or", "every"), f->name);
}

/* Whether the server might cast an aggregate's one argument, for want of an overload that takes it. */
static bool may_cast_argument(const qg_binder *b, const callee *f)
{
    qg_value first = f->arguments[0];
    if (f->listed)
        return true;
    if (is_and_or(f))
        return !qg_cannot_fail(qg_as_condition(first));
    switch (first.type ? first.type->family : QG_FAMILY_OTHER) {
    case QG_FAMILY_INTEGER:
    case QG_FAMILY_NUMERIC:
    case QG_FAMILY_FLOAT:
    case QG_FAMILY_TEXT:
    case QG_FAMILY_MOMENT: return false;
    default: return !first.type || qg_has_own_cast(b, first);
    }
}

/* The few aggregates and window functions that cannot fail give values as good as stored ones. */
static qg_value summary_value(const qg_binder *b, const callee *f)
{
    qg_value first = f->arguments[0];
    if (f->count == 0 && g_strv_contains(QG_KEYS("count", "row_number", "rank", "dense_rank"), f->name))
        return (qg_value){&qg_type_int8, QG_STORED, 0};
    bool is_plain = f->count == 1 && first.risk == QG_STORED && qg_is_comparable(first.type);
    if (g_str_equal(f->name, "count"))
        return (qg_value){&qg_type_int8, is_plain || first.risk == QG_LITERAL ? QG_STORED : QG_RISKY, 0};
    if (!is_plain)
        return (qg_value){0};
    if (is_min_or_max(f) && !may_cast_argument(b, f))
        return first;
    /* A sum of numerics can overflow. */
    if (first.type->family == QG_FAMILY_INTEGER &&
        (g_str_equal(f->name, "sum") || g_str_equal(f->name, "avg")))
        return (qg_value){&qg_exact_number, QG_STORED, 0};
    return (qg_value){0};
}

static void add_result(qg_binder *b, qg_outputs *outputs, const char *name, qg_value value)
{
    value.risk = QG_STORED;
    qg_add_output(b, outputs, qg_new_column(b, name, value), (qg_ref){0});
}

static bool is_plainly_no_tsvector(const Node *node)
{
    return IsA(node, A_ArrayExpr) || IsA(node, TypeCast) ||
           (IsA(node, SubLink) && ((const SubLink *)node)->subLinkType == ARRAY_SUBLINK) ||
           (IsA(node, FuncCall) && strstr(qg_last_name(((const FuncCall *)node)->funcname), "array"));
}

/* A tsvector or an array of rows unnests into several columns, so the binder must know whether it has one. */
static void add_unnested(qg_binder *b, qg_outputs *outputs, qg_value array, const Node *node, int location)
{
    const qg_type *item = array.type ? array.type->element : NULL;
    if (array.type && array.type->family == QG_FAMILY_TSVECTOR) {
        for (const char *const *name = QG_KEYS("lexeme", "positions", "weights"); *name; name++)
            add_result(b, outputs, *name,
                       (qg_value){.type = g_str_equal(*name, "lexeme") ? &qg_type_text : NULL});
    } else if (item && item->family == QG_FAMILY_ROW) {
        outputs->is_composite = true;
        for (size_t i = 0; i < item->field_count; i++)
            add_result(b, outputs, item->fields[i].name, (qg_value){0});
    } else {
        if (!array.type && (b->has_row_types || (b->has_tsvectors && !is_plainly_no_tsvector(node))))
            qg_refuse(b, location, "unsupported", "Unnest a column directly, or cast the value to its type.",
                      "cannot tell which columns unnest gives here");
        add_result(
            b, outputs, "unnest",
            (qg_value){.type = qg_stored_type(item, array.risk == QG_RISKY), .collation = array.collation});
    }
}

static void add_builtin_results(qg_binder *b, const callee *f, qg_outputs *outputs, int location)
{
    if (g_str_equal(f->name, "unnest")) {
        for (size_t i = 0; i < f->count; i++)
            add_unnested(b, outputs, f->arguments[i], list_nth(f->nodes, (int)i), location);
    } else if (f->builtin->outputs) {
        for (const char *const *name = f->builtin->outputs; *name; name++)
            add_result(b, outputs, *name, (qg_value){0});
    } else {
        bool counts = g_str_equal(f->name, "generate_series") && f->arguments[0].type == &qg_type_int4 &&
                      f->arguments[1].type == &qg_type_int4 && f->count == 2;
        add_result(b, outputs, f->name, (qg_value){.type = counts ? &qg_type_int4 : NULL});
    }
}

static bool has_same_outputs(const qg_routine *one, const qg_routine *other)
{
    bool is_same = one->output_count == other->output_count && one->is_composite == other->is_composite;
    for (size_t i = 0; is_same && i < one->output_count; i++)
        is_same = g_str_equal(one->outputs[i].name, other->outputs[i].name);
    return is_same;
}

/* The server picks among overloads by type, so all that it might pick must agree. */
static bool has_known_outputs(const qg_binder *b, const callee *f)
{
    if (f->listed->is_composite && f->listed->output_count == 0) /* the snapshot lacks a domain's fields */
        return false;
    for (const qg_routine *each = f->listed; each; each = each->next)
        if (g_str_equal(each->schema, f->listed->schema) && fits(each, f) &&
            (!has_same_outputs(each, f->listed) || (each->is_polymorphic && b->has_row_types)))
            return false;
    return true;
}

static void add_results(qg_binder *b, const callee *f, qg_outputs *outputs, int location)
{
    if (f->builtin && f->is_surely_builtin) {
        add_builtin_results(b, f, outputs, location);
        return;
    }
    size_t count = f->listed ? f->listed->output_count : 0;
    if (f->listed && !has_known_outputs(b, f))
        qg_refuse(b, location, "unsupported", "Call it in the select list.",
                  "cannot tell which columns %s gives here", f->name);
    for (size_t i = 0; i < count; i++)
        add_result(b, outputs, f->listed->outputs[i].name, (qg_value){0});
    outputs->is_composite |= f->listed && f->listed->is_composite;
    if (count == 0)
        add_result(b, outputs, f->name, (qg_value){0});
    b->fences_every_table = true; /* the planner may inline its body, conditions and all */
}

static qg_value scalar_value(qg_binder *b, const callee *f, int location)
{
    qg_value first = f->arguments[0];
    if (f->builtin->kind == QG_SET) {
        qg_outputs fields = {0};
        if (f->builtin->outputs)
            add_builtin_results(b, f, &fields, location);
        return (qg_value){.type = fields.count > 1 ? qg_row_type(b, fields.columns, fields.count) : NULL};
    }
    const qg_type *type = f->builtin->kind == QG_TSVECTOR ? qg_builtin_type("tsvector") : NULL;
    qg_note_type(b, type);
    if ((f->builtin->kind == QG_SCALAR || type) && f->has_constant_arguments)
        return (qg_value){.type = type, .risk = QG_CONSTANT};
    bool is_plain_text = first.type && first.type->family == QG_FAMILY_TEXT && !first.collation;
    if (is_plain_text && first.risk == QG_STORED &&
        (g_str_equal(f->name, "lower") || g_str_equal(f->name, "upper")))
        return (qg_value){&qg_type_text, QG_STORED, 0};
    return (qg_value){.type = type};
}

/* The server picks among overloads by type, so any of them counts. */
static bool may_be_volatile(const callee *f)
{
    for (const qg_routine *each = f->listed; each; each = each->next)
        if (each->is_listed && each->is_volatile && fits(each, f))
            return true;
    return f->builtin && f->builtin->kind == QG_VOLATILE;
}

static qg_value call_value(qg_binder *b, const callee *f, const FuncCall *call)
{
    b->volatile_calls += may_be_volatile(f);
    if (!f->builtin || !f->is_surely_builtin) {
        b->has_user_types = true;
        qg_note_results(b, f->listed);
        b->risks += is_aggregate(f);
        return (qg_value){0};
    }
    if (f->builtin->kind != QG_AGGREGATE)
        return scalar_value(b, f, call->location);
    qg_value value = summary_value(b, f);
    b->risks += value.risk == QG_RISKY;
    return value;
}

/* An aggregate belongs to the innermost SELECT whose columns it reads. */
static qg_level *aggregated_level(qg_binder *b, size_t first_touch)
{
    qg_level *level = NULL;
    for (size_t i = first_touch, end = qg_end_of_touches(b, i); i < end; i++)
        if (!level || b->touches[i]->level->depth > level->depth)
            level = b->touches[i]->level;
    return level ? level : b->level;
}

/* The planner may answer min(x) by a scan WHERE x IS NOT NULL, but not if the aggregate has a FILTER. */
static bool may_become_condition(qg_binder *b, const callee *f, size_t first_touch)
{
    if (f->count != 1 || !(f->listed || is_min_or_max(f) || is_and_or(f)))
        return false;
    bool may_fail = !qg_cannot_fail(f->arguments[0]) || may_cast_argument(b, f);
    return may_fail && qg_touched_open_range(b, first_touch);
}

/* The server picks among overloads by type, and they need not all be aggregates. */
static bool is_doubtful_aggregate(const qg_binder *b, const callee *f)
{
    for (const qg_routine *each = qg_policy_functions(b->policy, f->name); each; each = each->next)
        if ((each->is_listed || each->is_from_extension) && fits(each, f) &&
            each->is_aggregate != is_aggregate(f))
            return true;
    return false;
}

static void note_aggregate(qg_binder *b, const callee *f, const FuncCall *call, size_t first_touch)
{
    if (is_doubtful_aggregate(b, f)) { /* it may take no FILTER, so a fence must do */
        aggregated_level(b, first_touch)->has_doubtful_aggregate = true;
        qg_fence_reads(b, first_touch);
    } else if (is_aggregate(f)) {
        aggregated_level(b, first_touch)->has_aggregate = true;
        if (!call->agg_filter && may_become_condition(b, f, first_touch))
            qg_emit(b, " FILTER (WHERE true)");
    }
}

qg_value qg_bind_call(qg_binder *b, const FuncCall *call, qg_outputs *outputs)
{
    callee f = find_callee(b, call);
    if (b->failed)
        return (qg_value){0};
    const char **schema_gap = may_need_schema(b, &f) ? qg_draft_gap(&b->draft) : NULL;
    qg_emit(b, qg_spell(b, f.name));

    qg_clause clause = b->level->clause;
    size_t first_touch = b->touch_count;
    bool groups_rows = is_aggregate(&f) && !call->over;
    qg_clause per_row = groups_rows && clause == QG_IN_RESULT ? QG_IN_AGGREGATE : clause;
    b->level->clause = call->agg_within_group ? clause : per_row; /* direct arguments are read once a group */
    bind_arguments(b, &f, call);
    b->level->clause = per_row;
    bind_order_and_filter(b, call);
    b->level->clause = clause;
    if (!call->over)
        note_aggregate(b, &f, call, first_touch);
    if (qg_lists_distance(f.listed))
        qg_fence_distance(b, first_touch);
    if (call->over)
        bind_over(b, call->over);

    const char *schema = choose_schema(b, &f, call, outputs != NULL);
    if (schema && schema_gap)
        *schema_gap = g_str_equal(schema, "pg_catalog")
                          ? "pg_catalog."
                          : qg_arena_printf(&b->arena, "%s.", qg_spell(b, schema));
    if (outputs)
        add_results(b, &f, outputs, call->location);
    return call_value(b, &f, call);
}
