/*
 * functions.h - making calls, by Hive's type rules.
 *
 * Besides Hive's own names, the table has these, to which a parser lowers its syntax:
 *
 *     + - * / % div & | ^ ~ negative positive      = <> < <= > >= <=>      like rlike
 *     and, or (any number of arguments), not
 *     isnull isnotnull istrue isnottrue isfalse isnotfalse
 *     in(x, a, b, ...)
 *     between(x, low, high)
 *     when(condition, result, ..., [else])
 *     case(x, value, result, ..., [else])
 *     index(collection, key)
 *     .(struct or array of them, 'name')
 *     interval(amount, 'day' or 'day to second')
 *     cast(x), try_cast(x), whose target is the call's schema
 *
 * count() with no argument is count(*). A call's arguments have exactly the schemas that its code
 * takes, since making it adds the casts. So both sides of `=` have one schema.
 */
#ifndef QUERY_FUNCTIONS_H
#define QUERY_FUNCTIONS_H

#include "query/plan/expression.h"

/* Fails for an unknown name, or arguments that do not fit. `name` is in lower case. */
const expression *make_call(query *q, position place, const char *name, list arguments);
/* CALL(q, place, "=", a, b) */
#define CALL(q, place, name, ...) make_call(q, place, name, LIST(q, __VA_ARGS__))

bool is_aggregate_name(const char *name);

/* Gives `value` itself if it has that schema. Fails if Hive has no such cast. */
const expression *make_cast(query *q, position place, const expression *value,
                            const mr_schema *schema, bool is_try);
/* The value with the entries of its maps in the order of their keys; itself if it has no maps. */
const expression *make_comparable(query *q, const expression *value);
/* The schema to which UNION, VALUES and CASE bring both, or NULL. */
const mr_schema *common_schema(query *q, const mr_schema *a, const mr_schema *b);

/* subtypes.c: the binder's calls and casts, which also know char, varchar and the intervals. */

const expression *make_sql_call(query *q, position place, const char *name, list arguments);
#define SQL_CALL(q, place, name, ...) make_sql_call(q, place, name, LIST(q, __VA_ARGS__))
/* To SUBTYPE_NONE, it gives a plain value, which for an interval is its text. */
const expression *make_subtype_cast(query *q, position place, const expression *value,
                                    subtype wanted);
/* The value as it leaves the query: a char is padded, and an interval is text. */
const expression *make_printable(query *q, const expression *value);
/* The subtype that all of a list of expressions share. Fails if only some are intervals. */
subtype common_subtype(query *q, list values);
const char *type_name(query *q, const mr_schema *schema, subtype of);

static inline bool is_interval(const expression *value)
{
    return value->subtype.kind >= SUBTYPE_YEAR_MONTH;
}

#endif
