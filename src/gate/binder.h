/*
 * The binder walks a query once. It resolves each name as PostgreSQL would on a database that holds only what
 * the caller may see, refuses whatever it does not know, and writes the query out with every name qualified.
 *
 * A failure is sticky: the first one is kept, and the walk winds down by itself.
 */
#pragma once

#include "base/nearest.h"
#include "gate/draft.h"
#include "gate/gate.h"
#include "gate/pg.h"

enum { QG_MAX_DEPTH = 1000, QG_MAX_COLUMNS = 1664, QG_MAX_SCOPED_BYTES = 4 * 1024 * 1024 };
enum { QG_NAME_BUCKETS = 16 };

/* What could happen if the planner evaluated an expression on a hidden row. */
typedef enum qg_risk {
    QG_RISKY = 0, /* it might fail, and failing is a signal */
    QG_LITERAL,
    QG_CONSTANT,       /* reads no row but might fail; harmless where the planner evaluates it in advance */
    QG_CONSTANT_ARRAY, /* the same, but the planner would not evaluate a cast on top of it */
    QG_STORED,         /* varies with this SELECT's rows, and cannot fail */
    QG_GIVEN,          /* comes from an outer SELECT or a subquery, and cannot fail */
    QG_TEST,           /* a condition that cannot fail */
    QG_ESTIMATED_TEST  /* a test against a constant: harmless only where the planner estimates it */
} qg_risk;

typedef struct qg_value {
    const qg_type *type; /* NULL if unknown, as for a string literal */
    qg_risk risk;
    uint32_t collation;
} qg_value;

/* A column of a range. */
typedef struct qg_ref {
    struct qg_range *range;
    size_t index;
} qg_ref;

/* The conjuncts of one WHERE or ON, and the tables whose predicates join them. */
typedef struct qg_conditions {
    const char *keyword;
    struct qg_conjunct *first;
    struct qg_conjunct *last;
    struct qg_range *tables;
} qg_conditions;

/*
 * A subquery or wrapped table can pass out an extra column, qg_visible, so that conditions outside can be
 * guarded and it needs no fence. All mentions of a CTE share one.
 */
typedef struct qg_witness {
    struct qg_level *level; /* NULL for a table */
    bool is_wanted;
    bool is_barred; /* something would see the extra column */
} qg_witness;

/* Something in FROM: a table, a CTE, a subquery, a function or a join. */
typedef struct qg_range {
    const char *name; /* as the query knows it; NULL for none */
    uint32_t name_hash;
    size_t number; /* among its level's named ranges */
    struct qg_range *next_named;
    const char *alias; /* as it is printed */
    const qg_column *columns;
    size_t column_count;
    size_t star_count;   /* how many of the columns `*` gives */
    size_t search_count; /* how many at the end come from a CTE's SEARCH and CYCLE */
    struct qg_level *level;
    struct qg_range *next; /* the visible range before it */

    /* A join has two sides. Its own columns are those that USING merges, or all if it has an alias. */
    struct qg_range *left;
    struct qg_range *right;
    qg_ref (*origins)[2]; /* of each own column; the second only if it is merged */

    bool is_full_join;

    const qg_table *table;
    bool *is_used; /* for each of a table's columns */
    bool has_alias;
    bool is_only;
    bool reads_fixed_column;     /* one that its predicate may equate with a constant */
    struct qg_range *next_table; /* in the same qg_conditions */

    qg_witness *witness; /* NULL if it cannot have one */
    qg_passage source;   /* of anything but a table, with its alias */
    bool is_subquery;    /* or a CTE that does not recurse: the planner may flatten it */
    bool is_lateral;
    bool is_function;
    bool is_scalar;                    /* a function's one column, which its name also means */
    bool is_nullable;                  /* by an outer join */
    bool is_open;                      /* the planner could take a condition on it to hidden rows */
    bool is_at_risk;                   /* and a condition on it could fail */
    bool is_wrapped;                   /* a table that is printed as a subquery, with its predicate inside */
    bool is_fenced;                    /* printed behind OFFSET 0, which no condition crosses */
    struct qg_conjunct *own_conjuncts; /* harmless ones that move inside a fence */
    size_t visit;
} qg_range;

/* The columns of a SELECT. */
typedef struct qg_outputs {
    qg_column *columns;
    qg_ref *sources; /* for each column that merely repeats one of FROM */
    size_t count;
    size_t capacity;
    qg_witness *witness;
    bool is_open;
    bool is_correlated;
    bool is_one_row; /* or none */
    bool has_no_scan;
    bool is_composite; /* a function's columns are the fields of a row, even if there is just one */
    bool reads_outside_in_from;
} qg_outputs;

typedef enum qg_clause { QG_IN_FROM, QG_IN_WHERE, QG_IN_KEYS, QG_IN_AGGREGATE, QG_IN_RESULT } qg_clause;

/* One SELECT. */
typedef struct qg_level {
    struct qg_level *parent;
    struct qg_level *enclosing; /* the nearest ancestor with any name in scope */
    int depth;
    qg_clause clause;
    qg_range *visible;
    struct qg_cte *ctes;
    struct qg_grouping *grouping; /* NULL without GROUP BY */
    int aliased_joins;            /* around the range that is being bound */
    size_t first_touch;
    size_t names_made;

    /* Ranges by name, the latest first, so that a lookup need not walk every join. */
    qg_range *named[QG_NAME_BUCKETS];
    size_t named_count;
    size_t first_visible;  /* ON sees only its own join's ranges */
    size_t first_in_alias; /* names inside an aliased join clash only with each other */

    const List *targets;
    bool has_aggregate;
    bool has_doubtful_aggregate; /* a call that may or may not be one */
    bool has_outputs;
    bool has_nullable_range; /* here or in a subquery of FROM */
} qg_level;

struct qg_binder {
    const qg_gate *gate;
    const qg_policy *policy;
    const qg_caller *caller; /* NULL for the policy's own expressions, which may use any function */
    const char *text;
    qg_error *err;
    bool failed;

    qg_arena arena;
    qg_draft draft;
    qg_level *level;
    int depth;
    size_t work;

    size_t visits;

    /* The range of each column read so far, less those of finished SELECTs. */
    qg_range **touches;
    size_t touch_count;
    size_t touch_capacity;

    /* Counts that only grow, so that two readings tell what lay in between. */
    size_t open_reads; /* of anything that holds hidden rows */
    size_t risks;      /* of anything that might fail before its query's last join */
    size_t volatile_calls;

    bool fences_every_table;
    bool has_grouping_sets;
    bool has_risky_predicate; /* which might be volatile */
    bool reads_unseen_sql;    /* a view, a mask or row-level security, which might be volatile too */
    bool has_user_types;      /* some value so far might be of a type outside pg_catalog */
    bool has_row_types;       /* or of a composite type, or an array of one */
    bool has_tsvectors;
    bool no_access;
    const qg_table **tables;
    size_t table_count;
    size_t table_capacity;
    struct qg_subquery *last_subquery;
};

static inline void qg_emit(qg_binder *b, const char *text)
{
    qg_buf_puts(&b->draft.text, text);
}

/* Emits a comma before each item of a list but the first. */
static inline void qg_emit_comma(qg_binder *b, int index)
{
    if (index > 0)
        qg_emit(b, ", ");
}

static inline void qg_render(qg_binder *b, qg_buf *out, qg_passage passage)
{
    qg_draft_render(&b->draft, passage, b, out);
}

/* binder.c: failures, limits and spelling. `location` is a byte offset, or -1. */
void qg_refuse(qg_binder *b, int location, const char *code, const char *hint, const char *format, ...)
    G_GNUC_PRINTF(5, 6);
void qg_refuse_unsupported(qg_binder *b, int location, const char *what);
/* False if the walk must not go on. Otherwise qg_leave follows. */
bool qg_enter(qg_binder *b);
static inline void qg_leave(qg_binder *b)
{
    b->depth--;
}
/* Counts steps that grow with the product of two parts of the query. False once there are too many. */
bool qg_spend(qg_binder *b, size_t steps);
/* Returns an array with room for one more item than `count`. */
void *qg_grow(qg_binder *b, void *items, size_t count, size_t *capacity, size_t item_size);
/* The name, quoted if it must be. */
const char *qg_spell(qg_binder *b, const char *name);
void qg_emit_names(qg_binder *b, const List *names);
qg_column qg_new_column(qg_binder *b, const char *name, qg_value value);
/* Renders the draft, unless the walk failed. */
qg_status qg_finish(qg_binder *b, qg_buf *out);
void qg_binder_free(qg_binder *b);

/* select.c. `on_first_arm`, if given, gets the columns of a set operation's left arm before its right is
 * bound. */
qg_outputs qg_bind_select(qg_binder *b, const Node *node, qg_outputs *on_first_arm);

/* targets.c */
void qg_bind_targets(qg_binder *b, const List *targets, qg_outputs *outputs);
/* Binds the items of a row or a VALUES list, where a star stands for its columns. */
void qg_bind_row_items(qg_binder *b, const List *items, qg_outputs *outputs);
void qg_add_output(qg_binder *b, qg_outputs *outputs, qg_column column, qg_ref source);
/* A copy of the columns under the names of an alias list. */
const qg_column *qg_rename_columns(qg_binder *b, const qg_column *columns, size_t count, const List *names,
                                   const char *owner);

/* column_name.c. What PostgreSQL calls a column that has no alias; NULL for ?column?. */
const char *qg_default_name(const qg_binder *b, const Node *node);

/* keys.c */
void qg_bind_group_by(qg_binder *b, const SelectStmt *select, const qg_outputs *outputs);
/* With `outputs`, a bare name or a number means one of them. */
void qg_bind_key(qg_binder *b, const Node *key, const qg_outputs *outputs);
void qg_bind_sort(qg_binder *b, const List *keys, const qg_outputs *outputs);

/* window.c */
void qg_bind_window(qg_binder *b, const WindowDef *window);

/* grouping.c */
/* `outputs` must last while the SELECT is bound. */
struct qg_grouping *qg_new_grouping(qg_binder *b, const qg_outputs *outputs);
/* `is_always` if every grouping set has it. */
void qg_note_group_key(qg_binder *b, qg_ref ref, bool is_always);
void qg_note_output_key(qg_binder *b, size_t output);
void qg_note_read_in_key(qg_binder *b, qg_ref ref);
/* The server drops a cast to the column's own type, so as a key it is the column itself. */
void qg_note_cast_column(qg_binder *b, qg_ref ref, const qg_type *item, bool is_array);
/* Emits a column, or a whole row if the index is the column count, so that GROUP BY a key still covers it. */
void qg_emit_grouped(qg_binder *b, qg_ref ref);
void qg_render_dependent_keys(qg_binder *b, qg_buf *out, const void *grouping);

/* bound.c */
void qg_bind_limit(qg_binder *b, const SelectStmt *select);
void qg_bind_bounded(qg_binder *b, const Node *statement);

/* with.c */
void qg_bind_with(qg_binder *b, const WithClause *with);
/* Fills in the range if the name means a CTE. */
bool qg_find_cte(qg_binder *b, const RangeVar *name, qg_range *range);
void qg_offer_ctes(const qg_binder *b, qg_nearest *nearest);

/* from.c */
void qg_bind_from(qg_binder *b, const List *items, qg_conditions *where);
/* Tables in it put their predicates in `conditions`; with NULL, in a subquery of their own. */
qg_range *qg_bind_from_item(qg_binder *b, const Node *item, qg_conditions *conditions, bool is_nullable);
/* Makes the range stand for a subquery or CTE with these outputs. */
void qg_read_subquery(qg_range *range, const qg_outputs *outputs);
/* Names a range, under another alias if its own would capture a name. */
void qg_name_range(qg_binder *b, qg_range *range, const char *name, int location);
/* Emits the range's alias, with a list of its first columns. */
void qg_emit_range_name(qg_binder *b, const qg_range *range, size_t column_count);
/* Names the range by its alias, or else by `name`, and emits that. */
void qg_emit_alias(qg_binder *b, qg_range *range, const Alias *alias, const char *name, int location);

/* join.c, from_function.c */
void qg_bind_join(qg_binder *b, qg_range *range, const JoinExpr *join, qg_conditions *conditions);
void qg_bind_from_function(qg_binder *b, qg_range *range, const RangeFunction *function);

/* names.c */
typedef void qg_column_visitor(qg_binder *b, qg_ref ref, void *data);
/* Visits the columns that `*` gives, in order. */
void qg_each_column(qg_binder *b, qg_range *range, qg_column_visitor *visit, void *data);
/* These count the matches, and give the last. */
int qg_find_in_range(qg_binder *b, qg_range *range, const char *name, qg_ref *found);
int qg_find_in_level(qg_binder *b, const qg_level *level, const char *name, qg_ref *found);
/* Makes the range known by this name, if any, in its level. */
void qg_declare_range(qg_range *range, const char *name);
/* Takes the ranges from this number on out of scope for good. */
void qg_forget_ranges(qg_level *level, size_t first);
/* Counts the matches, and gives the latest. */
int qg_find_range(qg_binder *b, const qg_level *level, const char *schema, const char *name,
                  qg_range **found);
/* Gives a column, or a whole row as the index one past the last column. No range if it fails. */
qg_ref qg_resolve(qg_binder *b, const ColumnRef *reference);

/* column.c */
/* Notes that the server will take the range's columns all at once, where the binder cannot list them. */
void qg_take_whole(qg_binder *b, qg_range *range);
void qg_touch(qg_binder *b, qg_ref ref);
/* Pays for a scan of the touches since that one, and gives its end. After a failure there is none to scan. */
size_t qg_end_of_touches(qg_binder *b, size_t first_touch);
/* The depth of the outermost level that has been read since that touch, or INT_MAX. */
int qg_outermost_touch(qg_binder *b, size_t first_touch);
/* Whether an open range has been read since that touch. */
bool qg_touched_open_range(qg_binder *b, size_t first_touch);
/* The type of a computed value once it is stored. Text has none, since its collation is unknown. */
const qg_type *qg_stored_type(const qg_type *type, bool is_computed);
const qg_type *qg_row_type(qg_binder *b, const qg_column *fields, size_t count);
/* NULL for an anonymous row, whose fields the server knows only where it can trace it to its range. */
const qg_type *qg_untraced_type(const qg_type *type);
void qg_note_type(qg_binder *b, const qg_type *type);
qg_value qg_column_value(qg_binder *b, qg_ref ref);
/* Reads a column or a whole row, and emits it. */
qg_value qg_use(qg_binder *b, qg_ref ref);
/* Both names are spelled already. */
void qg_write_column(qg_buf *out, const char *alias, const char *column);
void qg_write_ref(qg_buf *out, qg_ref ref);
static inline bool qg_is_whole_row(qg_ref ref)
{
    return ref.index == ref.range->column_count;
}

/* hints.c */
void qg_refuse_table(qg_binder *b, const RangeVar *name);
void qg_refuse_range(qg_binder *b, int location, const char *name, const char *column);
/* `range` is NULL if the name was not qualified. */
void qg_refuse_column(qg_binder *b, int location, qg_range *range, const char *name);
void qg_refuse_ambiguous(qg_binder *b, int location, const qg_level *level, const char *name);
void qg_refuse_function(qg_binder *b, const FuncCall *call);

/* expression.c */
qg_value qg_bind_expression(qg_binder *b, const Node *node);
/* The same, in parentheses if it could bind more loosely than its neighbour. */
qg_value qg_bind_operand(qg_binder *b, const Node *node);
/* The value of an expression that gives one of these two. */
qg_value qg_either_value(qg_value one, qg_value other);
/* NULL for those, such as current_user, that are not the clock. */
const char *qg_clock_name(const SQLValueFunction *function);

/* operator.c, call.c, cast.c, indirection.c, subquery.c */
qg_value qg_bind_operator(qg_binder *b, const A_Expr *expression);
/* The operator's spelling. `*is_builtin` is false if it might run a listed function or the database's own
 * cast. */
const char *qg_choose_operator(qg_binder *b, const List *name, int location, const qg_value *operands,
                               size_t count, bool *is_builtin);
/* For syntax such as IN, which looks an operator up by name and cannot qualify it. True if it is built in. */
bool qg_check_implied_operator(qg_binder *b, const char *name, int location, qg_value left, qg_value right);
/* In FROM, it adds its columns to `outputs`; elsewhere that is NULL. */
qg_value qg_bind_call(qg_binder *b, const FuncCall *call, qg_outputs *outputs);
qg_value qg_bind_cast(qg_binder *b, const TypeCast *cast);
qg_value qg_bind_collate(qg_binder *b, const CollateClause *collate);
const qg_type *qg_bind_type(qg_binder *b, const TypeName *name);
/* With `expanded`, a final star is allowed and adds its columns there. */
qg_value qg_bind_indirection(qg_binder *b, const A_Indirection *indirection, qg_outputs *expanded);
qg_value qg_bind_subquery(qg_binder *b, const SubLink *link);

/* What the binder learnt about a subquery in an expression. */
typedef struct qg_subquery {
    const SubLink *link;
    const char *first_name;
    bool becomes_join; /* as a conjunct of WHERE, the planner is sure to make it a semi-join or anti-join */
    const struct qg_subquery *previous;
} qg_subquery;

/* overload.c. Which routines outside pg_catalog an unqualified name might reach with these arguments. */
typedef struct qg_reach {
    const qg_routine *forbidden;
    const qg_routine *listed;
    bool extension;
} qg_reach;
qg_reach qg_find_reach(const qg_binder *b, const qg_routine *routines, const qg_value *arguments,
                       size_t count, bool is_comparison);
/* Whether one of the database's own implicit casts might convert the value. */
bool qg_has_own_cast(const qg_binder *b, qg_value value);
/* Whether an operator on a column and a constant might be reached by one of the database's own casts. */
bool qg_may_use_own_cast(const qg_binder *b, const qg_value *operands, size_t count);
/* Whether qualifying the name with pg_catalog, to avoid the forbidden one, leaves its meaning as it is. */
bool qg_may_qualify(const qg_binder *b, qg_reach reach);
/* Notes what a call might give, if it reaches a listed one among these. */
void qg_note_results(qg_binder *b, const qg_routine *routines);
/* Whether a listed one among these might be a distance that an index orders by. */
bool qg_lists_distance(const qg_routine *routines);
void qg_refuse_overload(qg_binder *b, int location, const char *name, const qg_routine *forbidden);

/* harmless.c */
extern const qg_type qg_exact_number; /* an integer or a numeric */
extern const qg_type qg_some_text;
bool qg_is_comparison(const char *name);
bool qg_is_comparable(const qg_type *type);
bool qg_reads_no_row(qg_value value);
bool qg_cannot_fail(qg_value value);
bool qg_compares_harmlessly(qg_value left, qg_value right);
qg_value qg_builtin_operator_value(const char *name, qg_value left, qg_value right, const Node *right_node);
bool qg_any_is_harmless(const char *name, qg_value left, qg_value array);
/* The value of a condition on these two. */
qg_value qg_test_value(bool is_harmless, qg_value left, qg_value right);
/* The value where the server wants a boolean. */
qg_value qg_as_condition(qg_value value);
/* The value of AND or OR over two conditions. */
qg_value qg_combine_tests(qg_value left, qg_value right);
/* Whether it is harmless as a conjunct of WHERE or ON, or under AND, OR and NOT there. */
bool qg_is_harmless_condition(qg_value value);
/* Whether it is a constant that the planner also evaluates as part of a larger one. */
bool qg_folds(qg_value value);

/* conditions.c */
void qg_bind_conditions(qg_binder *b, const Node *node, qg_conditions *conditions, bool may_move);
void qg_bind_having(qg_binder *b, const Node *node);
void qg_render_conditions(qg_binder *b, qg_buf *out, const void *data); /* a qg_conditions */
void qg_render_own_conjuncts(qg_binder *b, qg_buf *out, const qg_range *range);

/* guard.c */
/* Notes that a condition on this open range could fail. */
void qg_put_at_risk(qg_range *range);
void qg_bar_witness(qg_range *range);
/* Whether an outer join can null the range, or one that its witness vouches for. */
bool qg_holds_nullable_range(const qg_range *range);
/* Fences the subqueries and open tables that the column comes from. */
void qg_fence(qg_binder *b, qg_ref ref);
/* Fences the open ranges that have been read since that touch. */
void qg_fence_reads(qg_binder *b, size_t first_touch);
/* The same, for the operands of a distance. */
void qg_fence_distance(qg_binder *b, size_t first_touch);
/* Renders a condition that holds only if the ranges' current rows are visible. */
void qg_render_guard(qg_binder *b, qg_buf *out, qg_range *const *ranges, size_t count);
/* Each renders the extra column, if it is needed, at the end of a select list. */
void qg_render_witness(qg_binder *b, qg_buf *out, const void *witness);
void qg_render_table_witness(qg_binder *b, qg_buf *out, const qg_range *range, const char *separator);

/* scope.c */
/* Whether the table stands in FROM as itself, with its predicate in a WHERE or an ON. */
bool qg_is_bare_table(const qg_binder *b, const qg_range *range);
bool qg_is_fenced(const qg_binder *b, const qg_range *range);
void qg_render_range(qg_binder *b, qg_buf *out, const void *data); /* a qg_range */

/* predicate.c */
void qg_render_predicate(qg_binder *b, qg_buf *out, const qg_table *table, const char *alias);
bool qg_lacks_access(const qg_table *table, const qg_caller *caller);
