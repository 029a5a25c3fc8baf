/*
 * windows.h - the window functions, over the sorted rows of one partition.
 *
 * Both ends of a frame only move forward. So each call reads the rows through a few cursors of its
 * own, and its time is linear whether or not they fit in memory.
 */
#ifndef SQL_WINDOWS_H
#define SQL_WINDOWS_H

#include "query/runtime/groups.h"
#include "query/runtime/partitions.h"

typedef mr_value sql_row_value_fn(const char *row);

/* It starts zeroed. */
typedef struct sql_window {
    /* Set these, and the limit of `sorted`. The first three serve a RANGE with an offset. */
    sql_row_value_fn *key;
    bool descending;
    bool nulls_first;
    bool needs_peers;
    bool only_ranks; /* so no row needs another, and none is kept */

    sql_runs sorted;
    const char *next_partition;
    sql_rows rows;
    const char *row;
    int64_t index;
    int64_t peers_start; /* the rows that tie with this one */
    int64_t peers_end;
    int64_t dense_rank;
    sql_cursor current;
    sql_cursor peers;
} sql_window;

typedef struct sql_bound {
    bool is_unbounded;
    int64_t offset; /* negative for PRECEDING */
    sql_cursor cursor;
    int64_t index;
} sql_bound;

/* One call of a function. It starts zeroed; set the first fields that the function uses. */
typedef struct sql_window_call {
    const mr_value *place;
    bool is_range;
    sql_bound start;
    sql_bound end;
    int64_t amount; /* lag's distance, or ntile's buckets */
    bool ignores_nulls;
    sql_row_value_fn *value;
    sql_row_value_fn *otherwise; /* lag's default */
    size_t state_size;
    bool keeps_values; /* so merging states is no faster than adding their rows again */
    void (*add)(void *state, const char *row);
    void (*merge)(void *state, void *other);
    mr_value (*result_of)(void *state);

    sql_cursor front;
    sql_cursor middle;
    sql_cursor back;
    int64_t found; /* by first_value and last_value */
    int64_t seen;  /* how far the call has read */
    mr_value result;
    mr_buffer result_bytes;

    /* An aggregate's; see sliding.c. */
    int64_t result_start;
    int64_t split;
    int64_t chunks_start;
    int64_t chunk_end;
    mr_buffer states;
    mr_buffer chunk_states;
    mr_buffer row_states;
    sql_groups memory[3];
} sql_window_call;

/* Gathers the rows of these blocks in `sorted`. */
void sql_window_load(sql_window *self, mr_values *blocks);
/* Sorts the gathered rows, which are any number of whole partitions. */
void sql_window_start(sql_window *self);
/* Moves to the next row and gives it, or NULL after the last. */
const char *sql_window_next(sql_window *self);

/* Call each once for each row, before anything is put in sql_scratch. The result lasts until the
 * next row. */
typedef mr_value sql_window_fn(sql_window *self, sql_window_call *call);
sql_window_fn sql_window_row_number, sql_window_rank, sql_window_dense_rank,
    sql_window_percent_rank, sql_window_cume_dist, sql_window_ntile, sql_window_lag,
    sql_window_lead, sql_window_first_value, sql_window_last_value, sql_window_aggregate;

/* For sliding.c. */

/* Sets the indexes of the call's bounds: its frame's first row, and the one after its last. */
void sql_find_frame(sql_window *self, sql_window_call *call);
mr_value sql_keep_result(sql_window_call *call, mr_value result);

#endif
