/* Recognising a table's predicate in a tree. */
#include "gate/parse.h"
#include "gate/template.h"
#include "gate/verify.h"

enum { MAX_AND_DEPTH = 1000 };

/* One part of a rule, as it must appear. */
typedef struct wanted {
    const qg_caller *caller;
    const qg_table *table;
    const char *alias;
    const qg_column *column;
    const qg_column *child_column;
    const char *id;
    const Node *node;
} wanted;

typedef bool matcher(const Node *conjunct, const wanted *part);

static const List *conjuncts_of(const Node *node)
{
    const BoolExpr *all = (const BoolExpr *)node;
    return QG_IS(node, BoolExpr) && all->boolop == AND_EXPR ? all->args : NULL;
}

static bool has_conjunct_within(const Node *condition, matcher *matches, const wanted *part, int depth)
{
    const List *conjuncts = depth < MAX_AND_DEPTH ? conjuncts_of(condition) : NULL;
    for (int i = 0; i < list_length(conjuncts); i++)
        if (has_conjunct_within(list_nth(conjuncts, i), matches, part, depth + 1))
            return true;
    return condition && matches(condition, part);
}

static bool has_conjunct(const Node *condition, matcher *matches, const wanted *part)
{
    return has_conjunct_within(condition, matches, part, 0);
}

static bool is_column(const Node *node, const char *alias, const qg_column *column)
{
    const List *fields = QG_IS(node, ColumnRef) ? ((const ColumnRef *)node)->fields : NULL;
    return list_length(fields) == 2 && IsA(llast(fields), String) &&
           g_str_equal(qg_first_name(fields), alias) && g_str_equal(qg_last_name(fields), column->name);
}

/* An array of a domain may be cast to one of its base type, which changes no item. */
static const Node *without_base_cast(const Node *node, const qg_column *column)
{
    const TypeCast *cast = (const TypeCast *)node;
    const qg_type *item = column->type ? column->type->element : NULL;
    bool is_base_cast = QG_IS(node, TypeCast) && item && item->base && !cast->typeName->typmods &&
                        g_str_equal(qg_last_name(cast->typeName->names), item->base->name);
    return is_base_cast ? cast->arg : node;
}

/* The right operand of `alias.column <operator> ...`, or NULL. */
static const Node *right_operand(const Node *node, A_Expr_Kind kind, const char *name, const wanted *part)
{
    const A_Expr *test = (const A_Expr *)node;
    bool matches = IsA(node, A_Expr) && test->kind == kind && list_length(test->name) == 1 &&
                   g_str_equal(qg_first_name(test->name), name) &&
                   is_column(without_base_cast(test->lexpr, part->column), part->alias, part->column);
    return matches ? test->rexpr : NULL;
}

static bool is_false(const Node *node, const wanted *part)
{
    (void)part;
    const A_Const *literal = (const A_Const *)node;
    return IsA(node, A_Const) && !literal->isnull && IsA(&literal->val, Boolean) &&
           !literal->val.boolval.boolval;
}

static bool equals_id(const Node *node, const wanted *part)
{
    const char *id = qg_string_literal(right_operand(node, AEXPR_OP, "=", part));
    return id && *id && g_strcmp0(id, part->id) == 0;
}

/* Groups must come in the caller's order, which keeps this linear. `*next` is the first one not yet passed.
 */
static bool is_later_group(const qg_caller *caller, const char *name, size_t *next)
{
    while (name && *name && *next < caller->group_count)
        if (g_str_equal(caller->groups[(*next)++], name))
            return true;
    return false;
}

/* Reads {"a","b"}, and no looser form of array. */
static bool lists_own_groups(const qg_caller *caller, const char *array)
{
    char *item = palloc(strlen(array) + 1);
    size_t next = 0;
    for (char separator = '{'; array[0] == separator && array[1] == '"'; separator = ',') {
        size_t length = 0;
        for (array += 2; *array && *array != '"'; array++) {
            array += array[0] == '\\' && array[1];
            item[length++] = *array;
        }
        item[length] = '\0';
        if (!*array++ || !is_later_group(caller, item, &next))
            return false;
    }
    return g_str_equal(array, "}");
}

static bool is_in_groups(const Node *node, const wanted *part)
{
    const char *array = qg_string_literal(right_operand(node, AEXPR_OP, "&&", part));
    if (array)
        return lists_own_groups(part->caller, array);
    const List *items = (const List *)right_operand(node, AEXPR_IN, "=", part);
    size_t next = 0;
    for (int i = 0; i < list_length(items); i++)
        if (!is_later_group(part->caller, qg_string_literal(list_nth(items, i)), &next))
            return false;
    return items != NULL;
}

static bool equals_via_column(const Node *node, const wanted *part)
{
    return is_column(right_operand(node, AEXPR_OP, "=", part), part->id, part->child_column);
}

static bool has_via_key(const Node *condition, const char *parent_alias, const wanted *child)
{
    const qg_foreign_key *key = &child->table->via_key;
    for (size_t i = 0; i < key->column_count; i++) {
        wanted pair = {.alias = parent_alias,
                       .column = key->target_columns[i],
                       .id = child->alias,
                       .child_column = key->columns[i]};
        if (!has_conjunct(condition, equals_via_column, &pair))
            return false;
    }
    return true;
}

/* The walk checks the parent's own predicate when it gets to this subquery. */
static bool has_parent(const Node *node, const wanted *part)
{
    const BooleanTest *test = (const BooleanTest *)node;
    const SubLink *link =
        (const SubLink *)(IsA(node, BooleanTest) && test->booltesttype == IS_TRUE ? (const Node *)test->arg
                                                                                  : node);
    if (!IsA(link, SubLink) || link->subLinkType != EXISTS_SUBLINK)
        return false;
    const SelectStmt *select = (const SelectStmt *)link->subselect;
    /* An aggregate anywhere would give a row where there is no parent. */
    if (list_length(select->fromClause) != 1 || select->targetList || select->groupClause ||
        select->havingClause || select->sortClause || select->distinctClause || select->windowClause)
        return false;
    const RangeVar *name = linitial(select->fromClause);
    const qg_table *parent = part->table->parent;
    if (!IsA(name, RangeVar) || g_strcmp0(name->schemaname, parent->schema) != 0 ||
        !g_str_equal(name->relname, parent->name) || !name->alias || name->alias->colnames ||
        g_str_equal(name->alias->aliasname, part->alias))
        return false;
    return has_via_key(select->whereClause, name->alias->aliasname, part);
}

static bool implies_node(const Node *node, const wanted *part)
{
    if (equal(node, part->node))
        return true;
    const CaseExpr *guard = (const CaseExpr *)node;
    return IsA(node, CaseExpr) && !guard->arg && !guard->defresult && list_length(guard->args) == 1 &&
           has_conjunct((const Node *)((const CaseWhen *)linitial(guard->args))->result, implies_node, part);
}

static bool implies(const Node *condition, const Node *filter)
{
    const List *conjuncts = conjuncts_of(filter);
    for (int i = 0; i < list_length(conjuncts); i++)
        if (!implies(condition, list_nth(conjuncts, i)))
            return false;
    return conjuncts || has_conjunct(condition, implies_node, &(wanted){.node = filter});
}

static bool has_filter(const qg_verifier *v, const wanted *part, const Node *condition)
{
    g_auto(qg_buf) text = QG_BUF(G_MAXINT);
    qg_buf_puts(&text, "SELECT WHERE ");
    qg_render_template(&text, qg_gate_templates(v->gate, part->table)->filter, quote_identifier(part->alias));
    Node *select = NULL;
    return qg_parse(&select, qg_buf_text(&text), v->err) == QG_OK &&
           implies(condition, ((const SelectStmt *)select)->whereClause);
}

static bool has_column_part(const Node *condition, matcher *matches, wanted part, const qg_column *column,
                            const char *id)
{
    part.column = column;
    part.id = id;
    return !column || has_conjunct(condition, matches, &part);
}

bool qg_has_predicate(const qg_verifier *v, const qg_table *table, const RangeVar *name,
                      const Node *condition)
{
    if (name->alias && name->alias->colnames) /* any column could then pose as the tenant's */
        return false;
    wanted part = {
        .caller = v->caller, .table = table, .alias = name->alias ? name->alias->aliasname : name->relname};
    bool has_rule = has_column_part(condition, equals_id, part, table->tenant_column, v->caller->tenant) &&
                    has_column_part(condition, equals_id, part, table->owner_column, v->caller->user) &&
                    has_column_part(condition, is_in_groups, part, table->group_column, NULL) &&
                    has_column_part(condition, has_parent, part, table->via_column, NULL) &&
                    (!table->filter || has_filter(v, &part, condition));
    return has_rule || has_conjunct(condition, is_false, &part);
}
