/*
 * runs.h - a stable sort of rows, in memory or else through temporary files.
 *
 * A row is its three sizes, its key and its packed values. The key starts with the bytes of the
 * row's partition. Each partition's rows come out together and in the order of their keys, but the
 * partitions are in the order of their hashes.
 */
#ifndef SQL_RUNS_H
#define SQL_RUNS_H

#include "query/runtime/blocks.h"
#include "query/runtime/regions.h"

/* Each size is a byte. If one is too large for that, SQL_LONG_LENGTH and three words stand there.
 */
enum { SQL_SHORT_SIZES = 3, SQL_LONG_SIZES = 13 };
enum { SQL_RANGES = 256 };

typedef struct sql_keyed {
    const char *key;
    size_t partition_size;
    size_t key_size;
    size_t values_size;
} sql_keyed;

MR_INLINE sql_keyed sql_keyed_at(const char *row)
{
    const unsigned char *sizes = (const unsigned char *)row;
    if (MR_UNLIKELY(*sizes == SQL_LONG_LENGTH))
        return (sql_keyed){row + SQL_LONG_SIZES, sql_load(row + 1, 4), sql_load(row + 5, 4),
                           sql_load(row + 9, 4)};
    return (sql_keyed){row + SQL_SHORT_SIZES, sizes[0], sizes[1], sizes[2]};
}

MR_INLINE const char *sql_keyed_values(const char *row)
{
    sql_keyed parts = sql_keyed_at(row);
    return parts.key + parts.key_size;
}

MR_INLINE size_t sql_keyed_size(const char *row)
{
    return (size_t)(sql_keyed_values(row) - row) + sql_keyed_at(row).values_size;
}

typedef enum sql_ranking { SQL_ROW_NUMBER, SQL_RANK, SQL_DENSE_RANK } sql_ranking;

/* It starts zeroed. */
typedef struct sql_runs {
    /* Set these. Rows that rank after `limit` in their partition are left out. */
    sql_ranking ranking;
    int64_t limit;

    /* The row that sql_next_sorted gave last, its place from 1, and what it has in common with the
     * one before. */
    const char *row;
    int64_t number;
    int64_t rank;
    bool is_peer;

    sql_region rows;
    size_t size;
    size_t count;
    mr_buffer samples;

    /* Many rows are sorted a range at a time. */
    uint32_t range_counts[SQL_RANGES];
    size_t range;       /* the next */
    size_t sorted_size; /* where that starts */
    sql_region entries; /* of the current one */
    size_t sorted_count;
    size_t next;

    mr_buffer files;    /* of struct sorted_file, the oldest first */
    mr_buffer heap;     /* of pointers to those that are being merged */
    mr_buffer given[2]; /* copies of the last two rows from those */
    int turn;
} sql_runs;

/* What the rows in memory take, once they are sorted. */
size_t sql_runs_memory(const sql_runs *self);
/* Copies whole rows into memory. */
void sql_add_rows(sql_runs *self, const char *rows, size_t size);
/* Sorts those, and begins to read them. */
void sql_sort_rows(sql_runs *self);
/* As those two, but rows that do not fit in memory go to files. */
void sql_gather_rows(sql_runs *self, const char *rows, size_t size);
void sql_sort_gathered(sql_runs *self);
/* Gives the next row, or NULL after the last. It lasts until the next call, and the 16 bytes
 * after it may be read. */
const char *sql_next_sorted(sql_runs *self);
void sql_runs_clear(sql_runs *self);
void sql_runs_free(sql_runs *self);

#endif
