/* scan.h - reads one split of a table in batches: matches the file's columns to the table's, casts
 * them, and tests the conditions. */
#ifndef CORE_SCAN_H
#define CORE_SCAN_H

#include "table/table.h"

typedef struct scan_column {
    int in_file;       /* its number there, or -1 if every row has `constant` */
    mr_value constant; /* from the file's folders, or a null */
    uint64_t batch;    /* the one that `vector` belongs to */
    mr_vector vector;
    mr_value *own;              /* the values, where they are cast or constant */
    struct scan_column *fields; /* of a struct, once one is asked for */
} scan_column;

typedef struct scan_test {
    size_t column;
    struct mr_filter *filter;
} scan_test;

typedef struct mr_columns {
    mr_task *task;
    table *of;
    const mr_split *split;
    const mr_input_format *format; /* the file's */
    const mr_input_format *calls;  /* that, or record_scan */
    void *scanner;                 /* NULL if no row can pass */
    mr_scan request;
    const mr_schema *in_file;
    scan_column *columns; /* the table's */
    scan_test *tests;
    size_t test_count;
    size_t capacity;
    uint32_t *zeros; /* the codes of a constant */
    mr_arena constants;
    mr_arena cast_values; /* of this batch */

    uint64_t batch; /* counts from 1 */
    mr_rows rows;
    mr_selection passed;
    uint16_t kept[MR_MAX_BATCH_ROWS];
    uint64_t offsets[MR_MAX_BATCH_ROWS];
} scan;

/* Borrows `split`. NULL on failure. */
scan *scan_open(mr_task *task, table *of, const mr_split *split);
/* Moves to the next batch in which a row passes, and sets self->passed. It reads up to `max_rows`
 * at a time. False at the end and on failure. */
bool scan_next(scan *self, size_t max_rows);
/* Accepts NULL. */
void scan_close(scan *self);

/* The columns that a file has when it is read with the table's schema. NULL on failure. */
const mr_schema *scan_file_columns(mr_task *task, table *of, const mr_split *whole);

static inline uint64_t scan_offset(const scan *self, size_t row)
{
    return self->rows.counts_up ? self->offsets[0] + row : self->offsets[row];
}

#endif
