/* leaf.h - reads the rows of one leaf column. Within a row group it only moves forward. */
#ifndef PARQUET_LEAF_H
#define PARQUET_LEAF_H

#include "chunk.h"

/* Where values go. The arrays of numbers need RLE_SLACK more entries than `values`. */
typedef struct leaf_output {
    mr_value *values;
    uint32_t *codes;
    uint32_t *definitions;
    mr_arena *memory;
    size_t copied; /* bytes that strings have taken from it */
    bool has_codes;
    bool has_only_codes; /* `values` are not set */
    bool wants_definitions;
} leaf_output;

/* The levels and values of some rows, with a null where a leaf has no value. */
typedef struct leaf_entries {
    size_t count;
    size_t capacity;
    size_t page_start; /* the first that comes from the current page */
    uint32_t *repetitions;
    leaf_output out;
} leaf_entries;

/* For a leaf that is not repeated: reads page headers as far as the page that holds `row`. */
bool leaf_find_page(chunk_reader *self, int64_t row);
/* For such a leaf: sets the values, the codes or both of the selected rows from `base` on.
 * They last until the next call. */
bool leaf_read(chunk_reader *self, int64_t base, mr_selection rows, leaf_output *out);
/* For any leaf: appends the entries of `count` rows. The values last until the next call. */
bool leaf_read_entries(chunk_reader *self, int64_t row, size_t count, leaf_entries *entries);

/* Without this call, zeroed entries use ordinary memory. */
void leaf_entries_open(leaf_entries *entries, mr_heap *heap);
void leaf_entries_reserve(leaf_entries *entries, size_t extra);
void leaf_entries_free(leaf_entries *entries);

#endif
