/*
 * sorting.h - sends rows to be sorted: singly to the engine's sort, or in blocks to a window's.
 *
 * If only the first rows of each partition are wanted, it sorts what it has from time to time, and
 * sends only those. It stops trying for a while when that saves little.
 */
#ifndef SQL_SORTING_H
#define SQL_SORTING_H

#include "query/runtime/runs.h"
#include "query/runtime/sort_keys.h"

/* It starts zeroed. */
typedef struct sql_sorter {
    sql_writer *out;  /* NULL for the engine's sort, or for the next */
    sql_runs *window; /* set it if there is no limit, and the rows stay in this task */
    /* The row being made, as in runs.h, ends this buffer. That is its block if it is just passed
     * on.
     */
    mr_buffer *to;
    size_t start;
    size_t partition_size;
    size_t key_size;
    uint64_t hash;
    mr_buffer own;

    sql_runs kept; /* the values of these rows end with half of their hashes */
    size_t capacity;
    size_t bytes_to_pass; /* before it keeps rows again */
    mr_buffer best;       /* the rows that were left after the last sort */
    uint32_t *bounds;     /* by hashes: 0, or 1 more than the offset there of a partition's last */
    const char *bound;    /* perhaps that of the current row's partition, or NULL */

    /* Without partitions, set the first two, and `first` is then null or the bound's first value.
     */
    uint32_t first_tag;
    unsigned first_order;
    mr_value first;
    mr_buffer first_bytes;
} sql_sorter;

/* `limit` is INT64_MAX for all rows. */
void sql_sorter_open(sql_sorter *self, sql_writer *out, sql_ranking ranking, int64_t limit);

/* Compares only as many bytes as both strings have. */
MR_INLINE int sql_compare_starts(mr_value a, mr_value b)
{
    size_t size = a.size < b.size ? a.size : b.size;
    return size ? memcmp(a.data, b.data, size) : 0;
}

/* Begins a row, given its partition's hash. Add the partition's values, and then append its keys to
 * self->to. */
void sql_begin_keyed(sql_sorter *self, uint64_t hash);
/* Strings are packed, and other values are as sql_append_key makes them. */
void sql_add_to_partition(sql_sorter *self, mr_value value);

/* Whether the keys so far show that the row is not among the first. Needs a `bound`. */
bool sql_is_beyond_bound(const sql_sorter *self);

/* Gives room for the row's values, which take at most `size` bytes. */
MR_INLINE char *sql_begin_values(sql_sorter *self, size_t size)
{
    self->key_size = self->to->size - self->start - SQL_SHORT_SIZES;
    return mr_buffer_reserve(self->to, size + SQL_LONG_SIZES + 4);
}

void sql_end_keyed(sql_sorter *self, char *end);
void sql_sorter_close(sql_sorter *self);

/* A job's .partition function, by the hash that ends each row's values. */
int sql_partition(mr_task *task, mr_value key, mr_value value, int reducers);

#endif
