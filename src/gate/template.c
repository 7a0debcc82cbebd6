#include "gate/template.h"

#include "gate/binder.h"
#include "gate/parse.h"

/* Stands for the table's alias. It is not UTF-8, so no name or literal holds it. */
static const char placeholder[] = "\xff";

void qg_render_template(qg_buf *out, const char *template, const char *alias)
{
    for (const char *gap = NULL; (gap = strchr(template, *placeholder)); template = gap + 1) {
        qg_buf_add(out, template, (size_t)(gap - template));
        qg_buf_puts(out, alias);
    }
    qg_buf_puts(out, template);
}

/* The policy's expressions read the table as it is stored. */
static qg_range *stored_range(qg_binder *b, const qg_table *table)
{
    size_t count = table->column_count + table->hidden_count;
    qg_column *columns = QG_NEW(&b->arena, qg_column, count);
    for (size_t i = 0; i < count; i++) {
        columns[i] =
            i < table->column_count ? table->columns[i] : table->hidden_columns[i - table->column_count];
        if (columns[i].mask)
            columns[i].type = NULL; /* it may be the mask's by now */
    }
    qg_range *range = QG_NEW(&b->arena, qg_range, 1);
    *range = (qg_range){.alias = placeholder, .columns = columns, .column_count = count, .level = b->level};
    qg_declare_range(range, table->name);
    return range;
}

static qg_status parse_expression(const Node **out, const char **statement, const char *text, qg_error *err)
{
    if (strlen(text) > QG_MAX_SQL_BYTES)
        return qg_fail(err, QG_REFUSED, "too_long", "it is longer than the limit of 64 KiB");
    Node *node = NULL;
    *statement = psprintf("SELECT WHERE %s", text);
    QG_TRY(qg_parse(&node, *statement, err));
    const SelectStmt *select = (const SelectStmt *)node;
    if (!equal(select, &(SelectStmt){.type = T_SelectStmt, .whereClause = select->whereClause}))
        return qg_fail(err, QG_REFUSED, "syntax_error", "it is not one expression");
    *out = select->whereClause;
    return QG_OK;
}

/* NULL unless its items are built in. The snapshot has only the arrays that tables store. */
static const qg_type *array_type(const TypeName *name, qg_arena *arena)
{
    const qg_type *item = qg_builtin_type(qg_last_name(name->names));
    if (!item || (list_length(name->names) > 1 && !g_str_equal(qg_first_name(name->names), "pg_catalog")))
        return NULL;
    qg_type *array = QG_NEW(arena, qg_type, 1);
    *array = (qg_type){.family = QG_FAMILY_ARRAY, .is_ungroupable = item->is_ungroupable, .element = item};
    return array;
}

static const qg_type *without_domain(const qg_type *type)
{
    return type && type->base ? type->base : type;
}

/* Otherwise it would sort and compare like the columns that it reads, if any. */
static void keep_collation(qg_binder *b, const qg_column *column, const Node *mask)
{
    const qg_range *stored = b->level->visible;
    bool may_differ = false;
    for (size_t i = 0; i < stored->column_count; i++)
        may_differ |= stored->columns[i].collation != 0;
    if (may_differ && column->collation_sql && !IsA(mask, CollateClause)) {
        qg_emit(b, " COLLATE ");
        qg_emit(b, column->collation_sql);
    }
}

/* A mask keeps its column's type, unless it ends in a cast of its own. Text is never cut to a length. */
static void keep_type(qg_binder *b, qg_column *column, const Node *mask, qg_value value, qg_arena *arena)
{
    if (QG_IS(mask, TypeCast)) {
        const TypeName *name = ((const TypeCast *)mask)->typeName;
        column->type = name->arrayBounds ? array_type(name, arena) : value.type;
        column->type_name =
            qg_arena_printf(arena, "%s%s", qg_last_name(name->names), name->arrayBounds ? "[]" : "");
        return;
    }
    const qg_type *type = without_domain(column->type);
    const qg_type *item = type ? without_domain(type->element) : NULL;
    bool is_text_array = item && item->family == QG_FAMILY_TEXT;
    bool drops_modifier = type && (type != column->type || type->family == QG_FAMILY_TEXT);
    qg_emit(b, "::");
    qg_emit(b, is_text_array ? item->sql : drops_modifier ? type->sql : column->type_name);
    qg_emit(b, is_text_array ? "[]" : "");
    keep_collation(b, column, mask);
}

/* `masked` is NULL for a filter. */
static qg_status bind_template(const char **out, qg_gate *gate, const qg_table *table, qg_column *masked,
                               qg_error *err)
{
    qg_level level = {.clause = QG_IN_WHERE};
    qg_binder b = {.gate = gate, .policy = gate->policy, .err = err, .level = &level};
    const Node *expression = NULL;
    QG_TRY(parse_expression(&expression, &b.text, masked ? masked->mask : table->filter, err));
    b.draft = (qg_draft){.arena = &b.arena, .text = QG_BUF(QG_MAX_SCOPED_BYTES)};
    level.visible = stored_range(&b, table);

    qg_value value = qg_bind_operand(&b, expression);
    if (masked && !b.failed)
        keep_type(&b, masked, expression, value, &gate->arena);
    if (!masked)
        gate->templates[table - gate->policy->tables].is_filter_risky =
            !qg_cannot_fail(qg_as_condition(value));

    g_auto(qg_buf) text = QG_BUF(QG_MAX_SCOPED_BYTES);
    qg_status status = qg_finish(&b, &text);
    *out = qg_arena_strdup(&gate->arena, qg_buf_text(&text));
    qg_binder_free(&b);
    return status;
}

static qg_status fail_in(const qg_yaml *node, const char *what, const qg_table *table, qg_error *err)
{
    qg_error cause = *err;
    qg_yaml_fail(node, err, "in the %s of %s: %s", what, table->sql, cause.message);
    return g_str_equal(cause.code, "syntax_error") ? QG_INVALID : qg_hint(err, "%s", cause.hint);
}

static qg_status make_masks(qg_gate *gate, qg_table *table, qg_templates *templates, const qg_yaml *masks,
                            qg_error *err)
{
    templates->masks = QG_NEW(&gate->arena, const char *, table->column_count);
    for (size_t i = 0; i < table->column_count; i++) {
        qg_column *column = &table->columns[i];
        const qg_yaml *node = qg_yaml_get(masks, column->name);
        if (column->mask && bind_template(&templates->masks[i], gate, table, column, err) != QG_OK)
            return fail_in(node ? node : masks, "mask", table, err);
    }
    return QG_OK;
}

static bool joins_only_tables(const Node *item)
{
    const JoinExpr *join = (const JoinExpr *)item;
    return IsA(item, RangeVar) ||
           (IsA(item, JoinExpr) && joins_only_tables(join->larg) && joins_only_tables(join->rarg));
}

/* A view's columns count as computed, but for those that plainly repeat a table's. */
static void find_stored_columns(qg_table *view)
{
    Node *node = NULL;
    qg_error ignored; /* a newer server's syntax only costs speed */
    if (qg_parse(&node, view->definition, &ignored) != QG_OK || !IsA(node, SelectStmt))
        return;
    const SelectStmt *select = (const SelectStmt *)node;
    bool is_simple = !select->withClause;
    for (int i = 0; i < list_length(select->fromClause); i++)
        is_simple = is_simple && joins_only_tables(list_nth(select->fromClause, i));
    for (size_t i = 0; is_simple && i < view->column_count; i++) {
        qg_column *column = &view->columns[i];
        if (!column->mask && column->number <= list_length(select->targetList))
            column->is_computed =
                !IsA(((const ResTarget *)list_nth(select->targetList, column->number - 1))->val, ColumnRef);
    }
}

qg_status qg_make_templates(qg_gate *gate, const qg_yaml *rules, qg_error *err)
{
    gate->templates = QG_NEW(&gate->arena, qg_templates, rules->count);
    for (size_t i = 0; i < rules->count; i++) {
        qg_table *table = &gate->policy->tables[i];
        const qg_yaml *masks = qg_yaml_get(&rules->items[i], "masks");
        if (table->definition)
            find_stored_columns(table);
        if (table->filter && bind_template(&gate->templates[i].filter, gate, table, NULL, err) != QG_OK)
            return fail_in(qg_yaml_get(&rules->items[i], "filter"), "filter", table, err);
        if (masks)
            QG_TRY(make_masks(gate, table, &gate->templates[i], masks, err));
    }
    return QG_OK;
}
