/*
 * Functions in FROM. Their columns are always named in the alias: if the server did not know f.x as a column,
 * it would run it as the call x(f).
 */
#include "gate/binder.h"
#include "gate/builtins.h"

static void bind_definitions(qg_binder *b, const List *definitions, qg_outputs *columns)
{
    for (int i = 0; i < list_length(definitions); i++) {
        const ColumnDef *definition = list_nth(definitions, i);
        if (definition->collClause)
            qg_refuse_unsupported(b, definition->location, "COLLATE in a column definition");
        qg_emit(b, i ? ", " : " AS (");
        qg_emit(b, qg_spell(b, definition->colname));
        qg_emit(b, " ");
        const qg_type *type = qg_bind_type(b, definition->typeName);
        type = qg_stored_type(type, type && type->base); /* a domain may have a collation */
        qg_add_output(b, columns, qg_new_column(b, definition->colname, (qg_value){type, QG_STORED, 0}),
                      (qg_ref){0});
    }
    qg_emit(b, ")");
}

static void bind_function(qg_binder *b, const Node *node, const List *definitions, qg_outputs *columns)
{
    if (!IsA(node, FuncCall)) {
        qg_refuse_unsupported(b, -1, "an expression in FROM");
        return;
    }
    qg_bind_call(b, (const FuncCall *)node, definitions ? &(qg_outputs){0} : columns);
    if (definitions)
        bind_definitions(b, definitions, columns);
}

static bool is_scalar(const RangeFunction *function, const qg_outputs *columns)
{
    return columns->count == 1 && !columns->is_composite && !function->coldeflist &&
           !lsecond(linitial(function->functions));
}

static bool gives_set(const RangeFunction *function)
{
    const FuncCall *first = linitial(linitial(function->functions));
    const qg_builtin *builtin = qg_builtin_function(qg_last_name(first->funcname));
    return builtin && builtin->kind == QG_SET;
}

static void name_columns(qg_binder *b, qg_range *range, const RangeFunction *function, qg_outputs *columns)
{
    const Alias *alias = function->alias;
    const FuncCall *first = linitial(linitial(function->functions));
    range->is_scalar = is_scalar(function, columns) && !function->ordinality;
    qg_column *lone = is_scalar(function, columns) ? columns->columns : NULL;
    if (lone && alias && g_str_equal(lone->name, qg_last_name(first->funcname)))
        *lone = qg_new_column(b, alias->aliasname, (qg_value){lone->type, QG_STORED, lone->collation});
    if (function->ordinality)
        qg_add_output(b, columns, qg_new_column(b, "ordinality", (qg_value){&qg_type_int8, QG_STORED, 0}),
                      (qg_ref){0});

    range->has_alias = range->is_function = true;
    qg_name_range(b, range, alias ? alias->aliasname : qg_last_name(first->funcname), first->location);
    range->column_count = range->star_count = columns->count;
    range->columns =
        qg_rename_columns(b, columns->columns, columns->count, alias ? alias->colnames : NULL, range->name);
}

void qg_bind_from_function(qg_binder *b, qg_range *range, const RangeFunction *function)
{
    qg_outputs columns = {0};
    bool is_rows_from = function->is_rowsfrom || function->coldeflist;
    qg_emit(b, is_rows_from ? "ROWS FROM (" : "");
    for (int i = 0; i < list_length(function->functions); i++) {
        const List *pair = list_nth(function->functions, i);
        qg_emit_comma(b, i);
        bind_function(b, linitial(pair), lsecond(pair) ? lsecond(pair) : function->coldeflist, &columns);
    }
    qg_emit(b, is_rows_from ? ")" : "");
    qg_emit(b, function->ordinality ? " WITH ORDINALITY " : " ");
    b->risks++;
    if (b->failed)
        return;

    name_columns(b, range, function, &columns);
    /* A call that folds to a constant dissolves, as a subquery without FROM does. */
    range->is_fenced = range->is_scalar && !gives_set(function);
    qg_emit_range_name(b, range, range->column_count);
}
