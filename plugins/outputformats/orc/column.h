/*
 * column.h - collects a column's values for a row group, and its encoded streams for a stripe.
 *
 * The columns of a file are one array in prefix order, so the parts of a nested column follow it.
 */
#ifndef ORC_OUTPUT_COLUMN_H
#define ORC_OUTPUT_COLUMN_H

#include "common/files/dictionary.h"
#include "encode.h"

/* The first bit is the top one of the first byte. */
typedef struct bit_list {
    mr_buffer bytes;
    uint64_t count;
} bit_list;

/* What the row index needs to know of a row group. */
typedef struct index_entry {
    uint64_t bits_before[2]; /* in `present` and in `booleans` */
    uint64_t start;          /* of its two streams, in the stripe's spool */
    uint64_t sizes[2];
    ProtobufCBinaryData statistics;
} index_entry;

typedef struct column {
    const mr_schema *schema;
    size_t width; /* how many columns it is, with all its parts */

    /* For the row group. */
    mr_buffer lists[VALUE_LISTS];
    summary counts;
    mr_buffer parts;

    /* For the stripe. */
    uint32_t groups;
    bool has_dictionary; /* in the first row group, it is on trial */
    dictionary words;
    bit_list present;
    bit_list booleans;
    mr_buffer index; /* of index_entry */
    merged_summary stripe_summary;

    merged_summary file_summary;
} column;

/* Returns a new array of empty columns for a table, whose first is the table's own. */
column *columns_create(const mr_schema *table, mr_heap *heap);
void columns_free(column *root);

/* Adds every `stride`th value. `vector` is where they came from, or NULL. Returns NULL, or a value
 * that ORC cannot hold; the task has not failed then. */
const mr_value *column_add(column *self, const mr_value *values, size_t stride, size_t count,
                           const mr_vector *vector);

/* The next calls are each for one column alone. */

/* Moves the row group's values into a block for encode_row_group. */
void column_end_group(column *self, output_block *block);
/* Notes an encoded row group, whose streams are at *offset in the spool, and advances that. */
void column_take_group(column *self, const column_group *group, uint64_t *offset,
                       mr_arena *stripe_memory);
void column_start_stripe(column *self);

#endif
