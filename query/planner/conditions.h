/* conditions.h - taking conditions apart, and asking which columns an expression uses. */
#ifndef QUERY_CONDITIONS_H
#define QUERY_CONDITIONS_H

#include "query/plan/relation.h"

/* The conditions that must all hold for `condition` to hold; none for NULL. */
list conjuncts_of(query *q, const expression *condition);
/* The AND of a list; NULL if it is empty. */
const expression *all_of(query *q, list conditions);
bool has_condition(query *q, list conditions, const expression *wanted);

/* The columns that some expressions use, once each. It starts zeroed. */
typedef struct column_uses {
    list columns;
    column_set seen;
} column_uses;

void add_uses(query *q, column_uses *uses, const expression *value);
/* The same for the expressions of one relation. */
void add_uses_of_relation(query *q, column_uses *uses, relation *user);

bool uses_only(query *q, const expression *value, column_set allowed);
bool uses_any(query *q, const expression *value, column_set wanted);
/* As is_volatile, for the expressions of one relation. */
bool relation_is_volatile(query *q, relation *self);
/* Whether it may fail on rows that an earlier test drops: it parses a column's text, or has a DIV
 * by a column. */
bool needs_guard(query *q, const expression *value);
/* Whether it is null if all of these columns are. */
bool is_null_without(const expression *value, column_set columns);

/* For an equality of a value from each side of a join: which argument is the left's. Otherwise -1.
 */
int left_operand(query *q, const expression *test, const column_set sides[2]);

/* Replaces columns by expressions. It starts zeroed. */
typedef struct substitution {
    const expression **by_id;
    size_t count;
} substitution;

void substitute(query *q, substitution *self, const column *old, const expression *value);
/* Replaces each column of `old` by the one in its place in `columns`. */
substitution substitution_of_columns(query *q, list old, list columns);
substitution substitution_of_definitions(query *q, list definitions);
/* A rewrite_fn, whose context is a substitution. */
const expression *apply_substitution(query *q, void *context, const expression *found);

#endif
