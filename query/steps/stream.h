/*
 * stream.h - rows inside a map or reduce function whose code is still being written.
 *
 * Each relation adds its lines to its input's streams, so that a whole chain of them is one loop. A
 * relation that needs other rows too ends those streams in a shuffle, and starts one in the
 * reducer.
 */
#ifndef QUERY_STREAM_H
#define QUERY_STREAM_H

#include "query/functions/emit.h"
#include "query/planner/conditions.h"
#include "query/steps/steps.h"

/* The right side of a join, which every task of the left's gets. */
typedef struct broadcast_table {
    query_step *step;
    const char *numbers; /* these two as for sql_table_open, in C */
    const char *use;
    size_t number_count;
    bool is_by_number;
    bool is_selective; /* it has few of its tables' rows */
} broadcast_table;

typedef struct opened_table {
    const broadcast_table *table;
    const char *name;
    text *call;
    bool is_probed;
} opened_table;

typedef struct stream {
    code *c;
    step_input *input; /* in a map */
    query_step *step;  /* in a reducer */
    list tables;       /* of opened_table */
    text *start;       /* the function's first lines */
    bool has_state;    /* its work on a row depends on the rows before */
    list spread;       /* unless empty, rows that agree on these columns come in one call */

    /* If a table function gave the rows: the last one's C names, and a place before its loop. */
    const char *generator;
    const char *generated_row;
    size_t generated_width;
    text *before_generated;

    /* If it scans a table. */
    const relation *scan;
    substitution scanned; /* the columns that are the scan's own, perhaps renamed */
    text *tests;       /* loops that narrow a batch before the main one; NULL once it is too late */
    text *last_passes; /* those that hash */
    bool has_tests;
    text *loads;
    text *row_start; /* the main loop's first lines */
    list bindings;   /* of binding, for the scan's columns */
} stream;

typedef struct step_maker {
    query *q;
    step_limits *limits;
    const relation *current; /* the one whose streams are being made */
    list stored;             /* of stored_relation */
    list trunks;             /* see branches.c */
    list key_filters;
    list broadcasts; /* see shared_broadcasts.c */
    bool has_branches;
    /* The rows being made go to a join. Its other side may need the same shared relation first, so
     * they cannot come from a branch. */
    bool is_joined;
    int joins;
} step_maker;

/* steps.c */

/* The streams that give a relation's rows, with at least its `needed` columns bound. */
list streams_of(step_maker *maker, relation *rows, column_set needed);
/* `needed`, and the columns that the relation's own expressions use. */
column_set needed_below(query *q, relation *rows, column_set needed);

/* stream.c */

query_step *new_step(step_maker *maker, step_reducers reducers, const char *what, position place);
void step_set(query *q, query_step *self, const char *name, const char *value);
/* A stream in a mapper of neither a table nor a step runs once. */
stream *map_stream(step_maker *maker, const table *from_table, query_step *from_step);
/* The function's arguments are `key` and `values`. */
stream *reduce_stream(step_maker *maker, query_step *step);
/* A stream in a map becomes a mapper of `step`. */
void end_stream(query *q, stream *self, query_step *step);
/* Ends a stream that emits keys of this type, and makes those go to the step's reducers. */
void end_in_shuffle(query *q, stream *self, query_step *to, const char *key_type);

/* Writes the lines that end a stream. */
typedef void sink_fn(stream *self, const void *context);

/* Gives one step whose output is what `sink` emits. It needs these columns. */
query_step *end_in_output(step_maker *maker, list streams, list columns, sink_fn *sink,
                          const void *context);
/* Ends streams in blocks of these columns, and reads those in a new stream. */
query_step *store_rows(step_maker *maker, list streams, list columns);
stream *read_stored(step_maker *maker, query_step *from, list columns);

/* branches.c */

/* Streams that get a shared relation's rows, in these columns, as they are made. */
list branch_streams(step_maker *maker, const shared_relation *shared, list columns);
/* Call it once all the branches have ended. */
void end_trunks(step_maker *maker);

/* shared_broadcasts.c: an earlier broadcast that writes the same as this finished step of `rows`,
 * or itself. */
query_step *earlier_broadcast(step_maker *maker, query_step *step, relation *rows);

/* records.c: values are C expressions, and `like` lists the expressions that have their schemas. */

list emit_values(code *c, list like);
list expressions_for(query *q, list columns);
/* Adds to `like` those of the columns that are needed, unless it has them. */
void add_needed(query *q, list *like, list columns, column_set needed);
const char *emit_hash(code *c, list like, list values);
/* The same, but rows that agree on some of the values go to one partition; see relation.spread. */
const char *emit_spread_hash(code *c, list like, list values, uint64_t spread);
/* The items of a list that have their bits set. */
list spread_items(query *q, list all, uint64_t spread);
/* A C expression for the most bytes that they take when packed. */
const char *packed_size(code *c, list like, list values);
/* `at` is a C variable that is moved past the values. */
void emit_put(code *c, const char *at, list like, list values);
/* Declares a null for each expression. */
list declare_values(code *c, list like);
void emit_take(code *c, const char *at, list like, list values);
/* Binds the columns among `like` to their values. */
void bind_values(code *c, list like, list values);
/* A C condition: whether each of `a` is the same as its partner in `b`. */
const char *same_values(code *c, list like, list a, list b);
/* Declares an sql_writer, which is closed after everything that is in the cleanup hook so far. */
const char *open_writer(code *c, size_t partitions, const char *side);
void emit_record(code *c, const char *writer, const char *hash, list like, list values);
/* The same with no header; see sql_begin_row. */
void emit_row(code *c, const char *writer, list like, list values);
/* As emit_take, for what these two wrote. */
void take_record(code *c, const char *at, list like, list values);
void put_record(code *c, const char *at, list like, list values);

/* scans.c */

stream *scan_stream(step_maker *maker, const relation *scan);
stream *values_stream(step_maker *maker, const relation *values, column_set needed);
/* For a stream to which nothing has been added yet. */
void filter_scan(stream *self, const expression *condition);
/* If the keys come from the scan's own columns: loads a batch's matches in a broadcast table ahead
 * of their use and, if it `drops`, leaves out the rows that can have none. `joined` is the table,
 * if the C condition `is_open` holds or is NULL. */
void expect_matches(stream *self, const char *joined, const char *is_open, list keys,
                    bool is_by_number, bool drops);
/* Called as the stream ends. */
void load_scanned_columns(stream *self);
/* Declares `passed`, which has room for a batch's selection. */
void declare_passed(stream *self);
/* Rewrites the values in the scan's own columns. False if they depend on anything else. */
bool as_scanned(const stream *self, list *values);
/* Writes the body of a loop over a batch, and any lines around the loop. */
typedef void pass_fn(stream *self, const void *context, text *before, text *after);
/* Adds such a loop, which runs only if a C condition holds, unless that is NULL. */
void add_pass(stream *self, text *where, const char *condition, pass_fn *pass, const void *context);
/* Gives a C variable that points to what an sql_memo has for the row's codes of the columns that
 * the values use, or NULL. `before` lies before the loop over the rows. */
const char *memo_entry(stream *self, text *before, const char *memo, list values);

/* key_filters.c */

typedef struct column_source {
    const relation *scan;
    size_t field;
    bool is_grouped; /* an aggregate lies between */
} column_source;

/* The column that `value` is, perhaps as a wider whole number; otherwise NULL. */
const column *column_within(const expression *value);
/* Lists the column_sources of a column. If a scan drops the rows with some value there, then `rows`
 * loses only rows with that value, and the others stay as they are. */
void find_sources(query *q, const relation *rows, const column *key, list *found);
/* Call it before making the streams of `rows`, whose values in `tested` must be among the keys. */
void plan_key_filters(step_maker *maker, const broadcast_table *keys, const relation *rows,
                      list tested);
/* Lets the selective filters on one side's key narrow the other side of a join too. */
void lend_key_filters(step_maker *maker, const relation *from, const expression *from_key,
                      const relation *to, const expression *to_key);
void apply_key_filters(step_maker *maker, stream *self);
/* Gives the name of an sql_table. One that is not probed serves only as a filter. */
const char *open_table(stream *self, const broadcast_table *wanted, bool is_probed);

/* hot_keys.c: see runtime/hot_keys.h */

typedef struct hot_keys {
    list like;  /* of expression: the join's keys */
    list found; /* of hot_key */
    int salts;
} hot_keys;

/* Adds the commonest values of one side's keys, by a sample of the table that they come from. */
void find_hot_keys(step_maker *maker, hot_keys *self, const relation *rows, list keys,
                   const char *side);
/* As emit_record, for a row of one side, whose first values are its keys. */
void emit_salted_record(code *c, const hot_keys *self, const char *side, const char *writer,
                        const char *hash, list like, list values);
/* A C condition: whether a record of one side, with these keys, is a copy. */
const char *is_copy(code *c, const hot_keys *self, const char *side, const char *record, list keys);

/* bucket_joins.c */

typedef struct bucket_join {
    const bucketing *by;
    list keys[2];       /* each side's expressions for by->keys */
    uint64_t max_bytes; /* of the right side, so that its largest table fits a task's memory */
} bucket_join;

/* NULL unless both sides are tables whose matching buckets are by some of their keys. */
const bucket_join *find_bucket_join(const step_maker *maker, const relation *const sides[2],
                                    const list keys[2]);
/* In these two, `bucket` is a C expression. They are used as open_writer and open_table are. */
const char *open_bucket_writer(code *c, const char *bucket);
const char *open_bucket_table(stream *self, const broadcast_table *wanted, const bucket_join *join,
                              list keys, const char *bucket);
/* For the step whose stream has such a writer. */
void write_by_bucket(query *q, query_step *step, const bucket_join *join);

/* joins.c, aggregates.c, windows.c, generators.c and sorts.c */

list join_streams(step_maker *maker, relation *join, column_set needed);
list aggregate_streams(step_maker *maker, relation *aggregate, column_set needed);
list window_streams(step_maker *maker, relation *rows, column_set needed);
/* If a filter keeps only the first rows of a window below it, tells that window. */
void limit_window(query *q, const relation *filter);
list generate_streams(step_maker *maker, relation *rows, column_set needed);
list transform_streams(step_maker *maker, relation *rows, column_set needed);

typedef struct sort_plan {
    list partition; /* of expression: rows that agree on these go to one reducer */
    list order;     /* of sort_key */
    list like;      /* the columns that each row keeps */
    int64_t limit;  /* INT64_MAX for all rows */
    /* For a window, whose reducers sort: the sql_ranking by which each partition has that limit. */
    const char *ranking;
    uint64_t spread; /* see relation.spread */
} sort_plan;

/* Ends streams in a shuffle to the step's reducers; see runtime/sorting.h. */
void end_in_sort(query *q, list streams, query_step *step, sort_plan wanted);
/* Ends a reducer's loops by gathering its rows in an sql_runs, which applies the limit. */
void gather_sorted(stream *rows, const char *runs, const sort_plan *wanted);
/* The flags for sql_append_key. */
int order_flags(const sort_key *key);
const char *bigint_parameter(code *c, int64_t number);
/* For a sort, a limit or a distribute. */
list sort_streams(step_maker *maker, relation *rows, column_set needed);

#endif
