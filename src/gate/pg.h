/* PostgreSQL's raw tree, and every difference between versions of libpg_query. */
#pragma once

// clang-format off
#include <pg_query.h>
#include <pg_query/pg_query_internal.h>
#include <common/keywords.h>
#include <nodes/nodeFuncs.h>
#include <nodes/parsenodes.h>
#include <utils/builtins.h>
// clang-format on

#if PG_VERSION_NUM < 150000
#error "querygate needs libpg_query 15 or later"
#elif PG_VERSION_NUM < 160000
#define QG_RAW_PARSE(text) pg_query_raw_parse(text)
#else
#define QG_RAW_PARSE(text) pg_query_raw_parse(text, 0)
#endif

/* libpg_query renumbers LimitOption, so the server's headers have this wrong. */
enum { QG_LIMIT_WITH_TIES = 2 };

/* The tokens that libpg_query adds to the scanner. */
enum { QG_LINE_COMMENT_TOKEN = 275, QG_BLOCK_COMMENT_TOKEN = 276 };

/* Thread-local in libpg_query, which the server's headers do not say. */
extern __thread int pg_query_initialized;
extern __thread sigjmp_buf *qg_pg_exception_stack __asm__("PG_exception_stack");
extern __thread MemoryContext qg_pg_current_context __asm__("CurrentMemoryContext");

/* Unlike PostgreSQL's own macros, this takes NULL. */
#define QG_IS(node, kind) ((node) && IsA((node), kind))

static inline const char *qg_first_name(const List *names)
{
    return strVal(linitial(names));
}

static inline const char *qg_last_name(const List *names)
{
    return strVal(llast(names));
}

/* Whether it is `*`, `t.*` or `(x).*`. */
static inline bool qg_is_star(const Node *node)
{
    return (IsA(node, ColumnRef) && IsA(llast(((const ColumnRef *)node)->fields), A_Star)) ||
           (IsA(node, A_Indirection) && IsA(llast(((const A_Indirection *)node)->indirection), A_Star));
}

/* The text of a string literal, or NULL for any other node. */
static inline const char *qg_string_literal(const Node *node)
{
    const A_Const *literal = (const A_Const *)node;
    bool is_string = QG_IS(node, A_Const) && !literal->isnull && IsA(&literal->val, String);
    return is_string ? literal->val.sval.sval : NULL;
}

/* The value of an integer literal that is not negative, or -1 for any other node. */
static inline int qg_natural_literal(const Node *node)
{
    const A_Const *literal = (const A_Const *)node;
    bool is_integer = QG_IS(node, A_Const) && !literal->isnull && IsA(&literal->val, Integer);
    return is_integer ? Max(literal->val.ival.ival, -1) : -1;
}
