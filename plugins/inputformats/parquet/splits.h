/*
 * splits.h - which rows a split holds.
 *
 * A file is cut at any byte, without being opened. Each map then reads the footer, spreads the rows
 * over the file's length by the row groups' sizes, and takes those that fall in its range.
 */
#ifndef PARQUET_SPLITS_H
#define PARQUET_SPLITS_H

#include "footer.h"

#define BALANCE_PROPERTY "mrjob.input.parquet.balance"

/* A place between two rows. At the end of the file, `group` is the number of row groups. */
typedef struct row_position {
    size_t group;
    int64_t row;
} row_position;

bool parquet_split(mr_task *task, const mr_split *whole, mr_splits *splits);
/* The place that stands for the split's start or end. `is_skipped` says which row groups
 * count for little. Neighbouring splits agree on the place if they agree on that. */
row_position position_of_offset(const parquet_file *file, const mr_split *split,
                                const bool *is_skipped, uint64_t offset);

#endif
