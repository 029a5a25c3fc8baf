/* passes.h - the planner's rewrites, in the order in which they run. Each may change its input. */
#ifndef QUERY_PASSES_H
#define QUERY_PASSES_H

#include "query/functions/functions.h"
#include "query/planner/conditions.h"

/* copy.c: the same rows in new columns. Shared relations stay shared. */
relation *copy_relation(query *q, const relation *original);

/* maps.c */
void order_grouped_maps(query *q, relation *self);

/* lower.c: replaces INTERSECT, EXCEPT and DISTINCT aggregates, in subqueries too, and drops sorts
 * that decide nothing. */
relation *lower(query *q, relation *root, bool keeps_order);
/* Adds a last column that numbers the rows of each partition from 1. */
relation *add_row_numbers(query *q, relation *input, list partition, list order);

/* decorrelate.c */

/* Whether any expression in the tree uses one of these columns. */
bool tree_uses(query *q, relation *root, column_set columns);
/* Rewrites a subquery that uses columns of *outer so that it runs once for all their values. Sets
 * *condition to the test that joins its rows to theirs. Changes *outer to a relation with the same
 * columns. If `may_omit_nulls`, it may give no row where it would give one that is null. */
relation *decorrelate(query *q, relation **outer, relation *subquery, bool may_omit_nulls,
                      const expression **condition);
/* Another relation with the same rows as *original, which it may replace by a shared one. */
relation *duplicate(query *q, relation **original);

/* subqueries.c: turns them into joins. */
relation *join_subqueries(query *q, relation *root);

/* Whether it gives exactly one row or, if `or_none`, at most one. */
bool has_one_row(const relation *rows, bool or_none);

/* shared_unions.c: `shared` lists each after those that it uses. */
relation *split_shared_unions(query *q, relation *root, list shared);

/* equal_relations.c */

/* Whether `b` gives the same rows as `a`. It adds the columns of `b`, as those of `a`. */
bool match_relations(query *q, const relation *a, relation *b, substitution *renamed);
relation *share_aggregates(query *q, relation *root);

/* shared_totals.c */
relation *share_totals(query *q, relation *root);

/* constants.c */
const expression *fold_constants(query *q, const expression *condition);
bool is_literal_truth(const expression *value, bool truth);

/* filters.c */
relation *push_filters(query *q, relation *root);

/* Whether it compares a column with constants, and so cannot fail on a row that is new to it. */
bool is_simple_test(query *q, const expression *test);

/* narrow.c: lets each table that is not listed yet choose its files by the filters above it. */
relation *narrow_scans(query *q, relation *root, list shared);

/* shared_filters.c: call it after push_filters on the root. `shared` lists each after those that it
 * uses. */
void push_filters_into_shared(query *q, const relation *root, list shared);

/* struct_fields.c: it comes after the passes that know only whole columns. */
relation *scan_struct_fields(query *q, relation *root);

/* prune.c: drops unused columns. It marks in each shared relation what its uses need. */
relation *prune_columns(query *q, relation *root, list needed);

/* estimates.c */

/* What is known of a column, mostly before any filter. All is 0 until it is estimated. */
typedef struct column_estimate {
    mr_column_statistics values;
    double table_rows; /* of the relation that defines it */
    double passing;    /* unless 0, how many of its values pass the filters so far */
} column_estimate;

typedef struct estimates {
    query *q;
    column_estimate *columns; /* by id */
    size_t count;
    column_uses kept; /* those that outlast filters and inner joins */
    bool surveys;     /* the plan has choices for which a look at the tables pays */
    list surveyed;
} estimates;

/* Adds to known->kept the columns that a plan gives, or uses. */
void find_kept_columns(estimates *known, relation *root);
/* Sets one relation's estimates from those of its inputs. */
void estimate(estimates *known, relation *self);
column_estimate estimate_value(const estimates *known, const expression *value);
/* How many different values it has in the rows that the filters leave. */
double estimate_distinct(const estimates *known, const expression *value);

/* The keys of a join. */
typedef struct key_estimate {
    double combinations; /* 0 with no key */
    double most;
} key_estimate;

/* Adds a pair of equal values from two sides that have this many rows. */
void estimate_key(key_estimate *keys, column_estimate a, double a_rows, column_estimate b,
                  double b_rows);
/* One pair of rows in this many has equal keys. */
double estimate_keys(key_estimate keys);

/* selectivity.c: the share of rows that pass. */
double estimate_selectivity(const estimates *known, const expression *condition);

/* joins.c: orders inner joins, and sets all estimates. */
relation *order_joins(estimates *known, relation *root);

/* repeats.c: `is_counted` says whether it matters how often a row of `root` comes. */

/* Sets is_counted in the shared relations that `root` uses. */
void find_counted_uses(query *q, relation *root, bool is_counted);
relation *join_without_repeats(estimates *known, relation *root, bool is_counted);

/* preaggregates.c */

/* Whether values that GROUP BY takes for the same are so in every way, unlike 0.0 and -0.0. */
bool groups_exactly(const mr_schema *schema);
relation *aggregate_before_joins(estimates *known, relation *root);

/* reductions.c */
relation *reduce_joins(query *q, relation *root);

/* shared_scans.c: it looks into the shared relations too. */
void share_scans(query *q, relation *root);

/* spreads.c: the last pass. */
void choose_spreads(const estimates *known, relation *root);

#endif
