/* leaf.h - one column of the file: a scalar of the table, with its place among nested values. */
#ifndef PARQUET_OUTPUT_LEAF_H
#define PARQUET_OUTPUT_LEAF_H

#include "common/files/dictionary.h"
#include "common/parquet/metadata.h"

/* A page that is waiting for its row group to end. */
typedef struct stored_page {
    uint64_t offset; /* in the spool */
    uint32_t size;   /* with its header, as is the next */
    uint32_t plain_size;
} stored_page;

/* What the statistics and the page index say of a page. */
typedef struct page_summary {
    int64_t first_row;
    int64_t values; /* nulls included */
    int64_t nulls;
    bool has_nan;
    bool has_codes;
    thrift_bytes min; /* NULL if there is no value but null and NaN */
    thrift_bytes max;
} page_summary;

/* The distinct numbers of a column chunk, in the order in which they came. */
typedef struct number_dictionary {
    mr_heap *heap;
    mr_buffer numbers; /* of int64_t */
    uint32_t *slots;   /* a code plus 1 */
    int bits;
} number_dictionary;

/* The first page that has values is filled with plain ones, and decides. */
typedef enum dictionary_use {
    DICTIONARY_UNDECIDED,
    DICTIONARY_USED,
    DICTIONARY_LEFT
} dictionary_use;

typedef struct leaf {
    const mr_schema *schema;
    parquet_type type;
    THRIFT_LIST_OF(thrift_bytes) path;
    uint8_t max_definition;
    uint8_t max_repetition;
    int64_t ticks_per_second; /* of a timestamp that is an INT64 */
    bool has_hives_times;

    /* The page being filled. Each level takes a byte. */
    mr_buffer definitions;
    mr_buffer repetitions;
    mr_buffer numbers; /* of int64_t: the values' bits or, for strings, their codes */
    mr_buffer bytes;   /* other values, in the plain encoding */
    mr_buffer parts;   /* of mr_value: those of a batch of nested values, until they are added */
    size_t present;    /* the values that are not null */

    /* The column chunk. */
    dictionary_use use;
    dictionary words;
    number_dictionary distinct;
    mr_buffer summaries; /* of page_summary */
    mr_buffer pages;     /* of stored_page */
} leaf;

/* The bytes of a value in the plain encoding; 0 for a boolean or a byte array. */
static inline size_t leaf_width(const leaf *self)
{
    static const size_t widths[] = {0, 4, 8, 12, 4, 8, 0, 16};
    return widths[self->type];
}

static inline bool leaf_holds_numbers(const leaf *self)
{
    return self->type <= PARQUET_DOUBLE && self->type != PARQUET_INT96;
}

/* Reads the string at *at in the page's `bytes`, and moves past it. */
static inline mr_value leaf_next_string(const leaf *self, size_t *at)
{
    mr_value text = {.data = self->bytes.data + *at + 4, .tag = MR_BYTES};
    memcpy(&text.size, self->bytes.data + *at, 4);
    *at += 4 + (size_t)text.size;
    return text;
}

/* shred.c */

/* Adds a top-level column's values to its leaves, and moves *leaves past those. Returns how many it
 * added: if fewer than `count`, the task has failed because of the next. */
size_t shred_column(mr_task *task, leaf **leaves, const mr_schema *schema, const mr_vector *vector,
                    size_t count);

/* pages.c */

/* Describes a page to encode_page. Its levels and values follow one another. */
typedef struct page_plan {
    const leaf *column;
    uint32_t count;
    uint32_t value_bytes;
    uint32_t present;
    int code_bits; /* -1 unless the values are dictionary codes, as uint32_t */
} page_plan;

/* Ends the page: appends its levels and values to `data`, and notes its summary. */
page_plan leaf_end_page(leaf *self, int64_t first_row, bool is_last, mr_buffer *data,
                        mr_arena *memory);
/* Appends the dictionary in the plain encoding, and gives its length. */
size_t leaf_dictionary(const leaf *self, mr_buffer *out);
size_t leaf_dictionary_size(const leaf *self);
/* Starts the next column chunk. */
void leaf_clear(leaf *self);
void leaf_open(leaf *self, mr_heap *heap);
void leaf_free(leaf *self);

/* bounds.c */

/* Compares two values in the plain encoding, without lengths. */
int compare_plain(const leaf *self, thrift_bytes a, thrift_bytes b);
/* Sets the summary's bounds from the page being filled. Long strings are cut. */
void find_bounds(leaf *self, page_summary *summary, mr_arena *memory);

#endif
