/* The condition under which a caller sees a row. A caller's ids are only ever printed as literals. */
#include "base/quote.h"
#include "gate/binder.h"
#include "gate/template.h"
#include "policy/caller.h"

static const qg_type *group_type(const qg_table *table)
{
    const qg_type *type = table->group_column->type;
    return type->element ? type->element : type;
}

static bool has_usable_group(const qg_table *table, const qg_caller *caller)
{
    for (size_t i = 0; i < caller->group_count; i++)
        if (qg_type_holds_id(group_type(table), caller->groups[i]))
            return true;
    return false;
}

bool qg_lacks_access(const qg_table *table, const qg_caller *caller)
{
    return (table->tenant_column && !qg_type_holds_id(table->tenant_column->type, caller->tenant)) ||
           (table->owner_column && !qg_type_holds_id(table->owner_column->type, caller->user)) ||
           (table->group_column && !has_usable_group(table, caller)) ||
           (table->parent &&
            (!qg_table_is_open(table->parent, caller) || qg_lacks_access(table->parent, caller)));
}

typedef struct writer {
    qg_buf *out;
    const char *alias;
    const char *separator;
} writer;

static void begin_part(writer *w)
{
    qg_buf_puts(w->out, w->separator);
    w->separator = " AND ";
}

static void write_equality(writer *w, const qg_column *column, const char *id)
{
    if (!column)
        return;
    begin_part(w);
    qg_write_column(w->out, w->alias, column->sql);
    qg_buf_puts(w->out, " = ");
    qg_buf_sql_string(w->out, id);
}

static void write_list(qg_buf *out, const qg_table *table, const qg_caller *caller,
                       void (*write_item)(qg_buf *, const char *))
{
    const char *separator = "";
    for (size_t i = 0; i < caller->group_count; i++) {
        if (qg_type_holds_id(group_type(table), caller->groups[i])) {
            qg_buf_puts(out, separator);
            write_item(out, caller->groups[i]);
            separator = ",";
        }
    }
}

/* The literals are untyped, so they take the column's type, and no cast can cut them short. */
static void write_groups(writer *w, const qg_table *table, const qg_caller *caller)
{
    begin_part(w);
    qg_write_column(w->out, w->alias, table->group_column->sql);
    if (!table->group_column->type->element) {
        qg_buf_puts(w->out, " IN (");
        write_list(w->out, table, caller, qg_buf_sql_string);
        qg_buf_putc(w->out, ')');
        return;
    }
    if (group_type(table)->base) /* the literal would have to meet the domain's length and checks */
        qg_buf_printf(w->out, "::%s[]", group_type(table)->base->sql);
    g_auto(qg_buf) array = QG_BUF(G_MAXINT);
    qg_buf_putc(&array, '{');
    write_list(&array, table, caller, qg_buf_array_item);
    qg_buf_putc(&array, '}');
    qg_buf_puts(w->out, " && ");
    qg_buf_sql_string(w->out, qg_buf_text(&array));
}

static void write_predicate(const qg_binder *b, writer *w, const qg_table *table, int hop);

/*
 * As a semi-join this is fastest, but then it may run after other joins. So if anything in the query could
 * fail, IS TRUE keeps it at the table's scan.
 */
static void write_via(const qg_binder *b, writer *w, const qg_table *table, int hop)
{
    char parent[24];
    g_snprintf(parent, sizeof parent, "qg_via%d", hop);
    begin_part(w);
    qg_buf_puts(w->out, "EXISTS (SELECT FROM ");
    qg_buf_puts(w->out, table->parent->sql);
    qg_buf_putc(w->out, ' ');
    qg_buf_puts(w->out, parent);
    for (size_t i = 0; i < table->via_key.column_count; i++) {
        qg_buf_puts(w->out, i ? " AND " : " WHERE ");
        qg_write_column(w->out, parent, table->via_key.target_columns[i]->sql);
        qg_buf_puts(w->out, " = ");
        qg_write_column(w->out, w->alias, table->via_key.columns[i]->sql);
    }
    write_predicate(b, &(writer){w->out, parent, " AND "}, table->parent, hop + 1);
    qg_buf_puts(w->out, b->risks > 0 && hop == 1 ? ") IS TRUE" : ")");
}

static void write_own_ids(writer *w, const qg_table *table, const qg_caller *caller)
{
    write_equality(w, table->tenant_column, caller->tenant);
    write_equality(w, table->owner_column, caller->user);
    if (table->group_column)
        write_groups(w, table, caller);
}

/* A filter that could fail is guarded like a query's own condition, or it would tell of others' rows. */
static void write_filter(const qg_binder *b, writer *w, const qg_table *table, int hop)
{
    const qg_templates *templates = qg_gate_templates(b->gate, table);
    bool is_guarded = templates->is_filter_risky &&
                      (table->tenant_column || table->owner_column || table->group_column || table->parent);
    begin_part(w);
    if (is_guarded) {
        writer guard = {w->out, w->alias, "CASE WHEN "};
        write_own_ids(&guard, table, b->caller);
        if (table->parent)
            write_via(b, &guard, table, hop);
        qg_buf_puts(w->out, " THEN ");
    }
    qg_render_template(w->out, templates->filter, w->alias);
    qg_buf_puts(w->out, is_guarded ? " END" : "");
}

static void write_predicate(const qg_binder *b, writer *w, const qg_table *table, int hop)
{
    if (w->out->overflowed)
        return;
    write_own_ids(w, table, b->caller);
    if (table->parent)
        write_via(b, w, table, hop);
    if (table->filter)
        write_filter(b, w, table, hop);
}

void qg_render_predicate(qg_binder *b, qg_buf *out, const qg_table *table, const char *alias)
{
    if (b->no_access && qg_lacks_access(table, b->caller))
        qg_buf_puts(out, "false"); /* a stand-in name would match any row that carried it */
    else
        write_predicate(b, &(writer){out, alias, ""}, table, 1);
}
