/* row_sizes.h - cuts a columnar writer's rows by their size, however they were grouped into calls.
 */
#ifndef COMMON_ROW_SIZES_H
#define COMMON_ROW_SIZES_H

#include <mr/heap.h>

/* What each value counts for, besides the bytes that it borrows. */
enum { ROW_VALUE_SIZE = 8 };

/* The size of *count rows from `first`. If fewer fill `room`, it lowers *count to those. */
size_t rows_to_fill(const mr_schema *table, const mr_vector *columns, size_t first, size_t *count,
                    size_t room);

/* A format's piece size. Each column's share of a row group should be worth a read of its own. */
uint64_t table_piece_size(mr_task *task, const mr_output *output);

/* A writer's pages and dictionaries cannot shrink with its memory, as that would change the file.
 * They get half of it, in this heap. */
mr_heap *table_writer_heap(mr_task *task, const mr_output *output);

static inline mr_vector vector_from(mr_vector whole, size_t first)
{
    whole.values += first;
    whole.codes = whole.codes ? whole.codes + first : NULL;
    return whole;
}

#endif
