/* Casts and the names of types. */
#include "gate/binder.h"

static const char *schema_of(const TypeName *name)
{
    return list_length(name->names) > 1 ? qg_first_name(name->names) : NULL;
}

static const qg_type *find_type(qg_binder *b, const TypeName *name)
{
    const char *schema = schema_of(name);
    const char *last = qg_last_name(name->names);
    if (list_length(name->names) > 2)
        return NULL;
    const qg_type *builtin = !schema || g_str_equal(schema, "pg_catalog") ? qg_builtin_type(last) : NULL;
    const qg_type *type = builtin ? builtin : qg_policy_find_type(b->policy, b->caller, schema, last);
    qg_note_type(b, type);
    return type;
}

static void emit_qualified(qg_binder *b, const List *names)
{
    for (int i = 0; i < list_length(names); i++) {
        qg_emit(b, i ? "." : "");
        qg_emit(b, qg_spell(b, strVal(list_nth(names, i))));
    }
}

static void emit_type_name(qg_binder *b, const TypeName *name, const qg_type *type)
{
    bool is_builtin = type && type->oid < QG_FIRST_USER_OID && !type->base;
    /* As a keyword, interval takes other modifiers than the tree holds. */
    if (is_builtin &&
        (!b->policy->builtins_come_first || (name->typmods && g_str_equal(type->name, "interval")))) {
        qg_emit(b, "pg_catalog.");
        qg_emit(b, qg_spell(b, type->name));
    } else if (type) {
        qg_emit(b, type->sql);
    } else {
        emit_qualified(b, name->names);
    }
}

static void refuse_type(qg_binder *b, const TypeName *name)
{
    const char *last = qg_last_name(name->names);
    const char *hint = "Use a built-in type such as text, integer, numeric, date or timestamptz.";
    qg_refuse(b, name->location, "type_not_allowed", hint, "type \"%s\" does not exist or is not allowed",
              last);
}

const qg_type *qg_bind_type(qg_binder *b, const TypeName *name)
{
    const qg_type *type = find_type(b, name);
    if ((!type && b->caller) || name->setof || name->pct_type)
        refuse_type(b, name);
    emit_type_name(b, name, type);
    for (int i = 0; i < list_length(name->typmods); i++) {
        const Node *modifier = list_nth(name->typmods, i);
        if (!IsA(modifier, A_Const))
            qg_refuse_unsupported(b, name->location, "a type modifier that is not a constant");
        qg_emit(b, i ? ", " : "(");
        qg_bind_expression(b, modifier);
    }
    qg_emit(b, name->typmods ? ")" : "");
    for (int i = 0; i < list_length(name->arrayBounds); i++)
        qg_emit(b, "[]");
    bool is_anonymous_row = type && g_str_equal(type->name, "record");
    return name->arrayBounds || is_anonymous_row ? NULL : type;
}

qg_value qg_bind_cast(qg_binder *b, const TypeCast *cast)
{
    qg_value operand = qg_bind_operand(b, cast->arg);
    qg_emit(b, "::");
    const qg_type *type = qg_bind_type(b, cast->typeName);
    const qg_type *item = cast->typeName->arrayBounds ? find_type(b, cast->typeName) : type;
    qg_ref column =
        item && IsA(cast->arg, ColumnRef) ? qg_resolve(b, (const ColumnRef *)cast->arg) : (qg_ref){0};
    if (column.range)
        qg_note_cast_column(b, column, item, cast->typeName->arrayBounds != NULL);
    /* The planner does not check a domain's constraints in advance, nor those of an array's items. */
    bool is_settled = item && !item->base && (item->oid < QG_FIRST_USER_OID || qg_is_comparable(item));
    if (!cast->typeName->arrayBounds)
        return (qg_value){type, is_settled && qg_folds(operand) ? QG_CONSTANT : QG_RISKY, 0};
    /* These two are cast item by item. The planner does not evaluate a cast of a whole array. */
    bool is_by_item =
        operand.risk == QG_LITERAL || (IsA(cast->arg, A_ArrayExpr) && operand.risk == QG_CONSTANT_ARRAY);
    return (qg_value){.risk = is_settled && is_by_item ? QG_CONSTANT_ARRAY : QG_RISKY};
}

qg_value qg_bind_collate(qg_binder *b, const CollateClause *collate)
{
    const qg_type *type = qg_bind_operand(b, collate->arg).type;
    qg_emit(b, " COLLATE ");
    emit_qualified(b, collate->collname);
    return (qg_value){.type = type};
}
