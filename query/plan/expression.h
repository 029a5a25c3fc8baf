/* expression.h - typed expressions. One never changes once it is made, so plans share them. */
#ifndef QUERY_EXPRESSION_H
#define QUERY_EXPRESSION_H

#include "query/plan/query.h"

/* HiveQL's types that no schema names. Only binding heeds them: plans and files see the schema. */
typedef enum subtype_kind {
    SUBTYPE_NONE,
    SUBTYPE_VARCHAR,    /* a string */
    SUBTYPE_CHAR,       /* a string without its trailing spaces */
    SUBTYPE_YEAR_MONTH, /* an interval, as an int of months */
    SUBTYPE_DAY_TIME    /* an interval, as a decimal of seconds */
} subtype_kind;

enum { MAX_CHAR_LENGTH = 255, MAX_VARCHAR_LENGTH = 65535 };

typedef struct subtype {
    subtype_kind kind;
    int length; /* of a char or varchar */
} subtype;

/* A column of a plan. One relation defines it, and those above refer to it by its address. */
typedef struct column {
    int id; /* from 0, within the statement */
    const char *name;
    const mr_schema *schema;
    subtype subtype;
} column;

typedef enum function_kind {
    FUNCTION_SCALAR,
    FUNCTION_AGGREGATE, /* it may also have a window */
    FUNCTION_WINDOW,    /* it must have one */
    FUNCTION_TABLE      /* it gives rows; a call's schema is a struct of their columns */
} function_kind;

/* What a plan needs to know of a function. Operators, CASE and casts are functions too. */
typedef struct function {
    const char *name;
    function_kind kind;
    bool is_strict;   /* the result is null whenever an argument is */
    bool is_volatile; /* equal arguments may give different results, as for rand() */
    const struct function_details *details; /* its type rule, code and help */
} function;

typedef struct sort_key {
    const struct expression *value;
    bool descending;
    bool nulls_first;
} sort_key;

/* An end of a window's frame. */
typedef struct frame_bound {
    bool is_unbounded;
    int64_t offset; /* negative for PRECEDING, and 0 for CURRENT ROW */
} frame_bound;

typedef struct frame {
    bool is_range; /* otherwise it counts rows */
    frame_bound start;
    frame_bound end;
} frame;

typedef struct window {
    list partition; /* of expression */
    list order;     /* of sort_key */
    frame frame;
} window;

typedef enum expression_kind {
    EXPRESSION_COLUMN,
    EXPRESSION_LITERAL,
    EXPRESSION_CALL,
    /* The planner turns these into joins. A subquery may use columns of the queries around it. */
    EXPRESSION_SCALAR_QUERY, /* null for no row, and a failure for more than one */
    EXPRESSION_EXISTS,
    EXPRESSION_ANY /* the OR of arguments[0], which uses the subquery's columns, over its rows */
} expression_kind;

typedef struct expression {
    expression_kind kind;
    const mr_schema *schema; /* void for a bare NULL */
    subtype subtype;
    const mr_schema *selected_as; /* if SELECT rounds it to fewer places; see arithmetic.c */
    position place;
    int depth;
    int size; /* its parts, each counted as often as it is used */
    const column *column;
    mr_value literal;
    const function *function;
    list arguments; /* of expression */
    struct relation *subquery;

    /* For calls of aggregate and window functions. */
    bool distinct;
    bool ignores_nulls;
    bool descending; /* WITHIN GROUP (ORDER BY x DESC); x is the first argument */
    const struct expression *filter;
    const window *over;
} expression;

/* A column and how it is computed. */
typedef struct definition {
    const column *column;
    const expression *value;
} definition;

const column *column_new(query *q, const char *name, const mr_schema *schema);
/* A new column with the name and type of `model`. */
const column *column_like(query *q, const column *model);
/* Defines a new column. */
definition *define(query *q, const char *name, const expression *value);

/* Defines a column as itself. */
definition *pass_on(query *q, const column *kept);

/* A copy of `model`, with its depth and size set. */
const expression *expression_new(query *q, const expression *model);
const expression *expression_of_column(query *q, const column *of, position place);
list column_values(query *q, list columns, position place);
const expression *expression_of_literal(query *q, const mr_schema *schema, mr_value value,
                                        position place);
/* A literal of a plain kind. */
const expression *expression_of_value(query *q, mr_value value, position place);

bool is_call_of(const expression *self, const char *name);
/* Whether it is a call of an aggregate function with no window. */
bool is_aggregate(const expression *self);
bool has_window(const expression *self);
/* Whether both always give the same value. Calls of volatile functions count as equal too. */
bool expressions_equal(query *q, const expression *a, const expression *b);
bool expression_lists_equal(query *q, list a, list b);
bool sort_keys_equal(query *q, list a, list b);

/* The definition whose value equals this one, or NULL. */
const definition *find_definition(query *q, list definitions, const expression *value);
/* The column that computes `value`, which is added to the definitions unless they have it. */
const column *define_once(query *q, list *definitions, const expression *value);
list defined_columns(query *q, list definitions);

/* Returns what takes the place of `found`, or NULL to go on to its parts. */
typedef const expression *rewrite_fn(query *q, void *context, const expression *found);

/* Applies `rewrite` from the top down, and returns `self` if nothing changed. It does not enter
 * subqueries. */
const expression *expression_rewrite(query *q, const expression *self, rewrite_fn *rewrite,
                                     void *context);
/* The same for only the parts of `self`. */
const expression *expression_rewrite_parts(query *q, const expression *self, rewrite_fn *rewrite,
                                           void *context);
list expressions_rewrite(query *q, list all, rewrite_fn *rewrite, void *context);
list sort_keys_rewrite(query *q, list keys, rewrite_fn *rewrite, void *context);
/* The first part that passes `test`, or NULL. It does not enter subqueries. */
const expression *expression_find(query *q, const expression *self,
                                  bool (*test)(const expression *part));

/* Whether it has one value for all rows. */
bool is_constant(query *q, const expression *value);
bool is_volatile(query *q, const expression *value);

/* Starts zeroed. */
typedef struct column_set {
    uint64_t *words;
    size_t count;
} column_set;

void column_set_add(query *q, column_set *self, const column *added);
column_set column_set_of(query *q, list columns);
bool column_set_has(column_set self, const column *wanted);

#endif
