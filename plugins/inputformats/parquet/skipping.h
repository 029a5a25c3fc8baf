/* skipping.h - finds the rows of a row group that may pass a scan's conditions. */
#ifndef PARQUET_SKIPPING_H
#define PARQUET_SKIPPING_H

#include "chunk.h"

/* Rows of a row group, from `start` to just before `end`. */
typedef struct row_range {
    int64_t start;
    int64_t end;
} row_range;

typedef struct column_filter {
    chunk_reader *chunk; /* of a column that is not nested */
    const mr_filter *filter;
} column_filter;

/* Marks the row groups that their statistics rule out. Call it before any of them is read. */
bool find_skipped_groups(const column_filter *column, bool *is_skipped);
/* Narrows a list of row_range, by statistics, page indexes, Bloom filters and dictionaries. */
bool skip_rows(const column_filter *filters, size_t count, mr_buffer *ranges);

#endif
