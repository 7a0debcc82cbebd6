/* Subscripts and fields. PostgreSQL runs (x).f as the call f(x) if x has no such field, so fields must be
 * known. */
#include "gate/binder.h"

static const qg_type *bind_subscript(qg_binder *b, const A_Indices *indices, const qg_type *item)
{
    qg_emit(b, "[");
    if (indices->lidx)
        qg_bind_expression(b, indices->lidx);
    qg_emit(b, indices->is_slice ? " : " : "");
    if (indices->uidx)
        qg_bind_expression(b, indices->uidx);
    qg_emit(b, "]");
    return indices->is_slice ? NULL : item;
}

static bool has_fields(qg_binder *b, const qg_type *type, int location)
{
    if (!type || type->family != QG_FAMILY_ROW)
        qg_refuse(b, location, "unknown_field",
                  "Call a function as f(x), and put a function of rows in FROM.",
                  "this value is not known to be a row with fields");
    return !b->failed;
}

/* The cast shows the verifier that this is a row, and for a name that could be a call, that it has the field.
 */
static void emit_row_cast(qg_binder *b, const qg_type *row, const char *field, int location)
{
    const qg_type *type = row->base ? row->base : row;
    qg_emit(b, "::");
    if (!qg_policy_is_row_call(b->policy, field))
        qg_emit(b, "pg_catalog.record");
    else if (type->schema && qg_policy_find_type(b->policy, NULL, type->schema, type->name))
        qg_emit(b, type->sql);
    else
        qg_refuse(b, location, "unsupported",
                  "Read it as alias.column, if need be from a subquery of (row).*.",
                  "the field \"%s\" could be taken for the function of that name", field);
}

static const qg_type *bind_field(qg_binder *b, const qg_type *row, const char *name, int location)
{
    for (size_t i = 0; has_fields(b, row, location) && i < row->field_count && qg_spend(b, 1); i++) {
        if (g_str_equal(row->fields[i].name, name)) {
            emit_row_cast(b, row, name, location);
            qg_emit(b, ").");
            qg_emit(b, row->fields[i].sql);
            qg_note_type(b, row->fields[i].type);
            return qg_untraced_type(row->fields[i].type);
        }
    }
    qg_refuse(b, location, "unknown_column", "Use one of the row's own fields.",
              "column \"%s\" does not exist", name);
    return NULL;
}

static void expand_fields(qg_binder *b, const qg_type *row, qg_outputs *expanded, int location)
{
    if (!expanded)
        qg_refuse_unsupported(b, location, "a star here");
    for (size_t i = 0; has_fields(b, row, location) && expanded && i < row->field_count; i++)
        qg_add_output(b, expanded,
                      qg_new_column(b, row->fields[i].name, (qg_value){.type = row->fields[i].type}),
                      (qg_ref){0});
    qg_emit(b, ".*");
    b->risks++;
}

qg_value qg_bind_indirection(qg_binder *b, const A_Indirection *indirection, qg_outputs *expanded)
{
    for (int i = 0; i < list_length(indirection->indirection);
         i++) /* each field closes one, after its cast */
        qg_emit(b, IsA(list_nth(indirection->indirection, i), String) ? "(" : "");
    qg_emit(b, "(");
    const qg_type *type = qg_bind_expression(b, indirection->arg).type;
    qg_emit(b, ")");
    bool follows_subscript = false;
    for (int i = 0; i < list_length(indirection->indirection) && !b->failed; i++) {
        const Node *step = list_nth(indirection->indirection, i);
        if (IsA(step, A_Indices))
            type =
                bind_subscript(b, (const A_Indices *)step, follows_subscript || !type ? type : type->element);
        else if (IsA(step, String))
            type = bind_field(b, type, strVal(step), exprLocation(indirection->arg));
        else
            expand_fields(b, type, expanded, exprLocation(indirection->arg));
        follows_subscript = IsA(step, A_Indices);
    }
    return (qg_value){.type = type};
}
