/* footer.h - an open Parquet file: its footer, and its schema as a tree over the leaf columns. */
#ifndef PARQUET_FOOTER_H
#define PARQUET_FOOTER_H

#include "common/files/range_reader.h"
#include "convert.h"

#include <inttypes.h>
#include <mr/heap.h>

/* A column as the file stores it. */
typedef struct leaf_column {
    leaf_type type;
    uint32_t max_definition;
    uint32_t max_repetition;
    const struct stored_field *field;
} leaf_column;

/* A column, or a part of one, as a job sees it. Its leaves are consecutive. */
typedef struct schema_node {
    const mr_schema *schema;
    uint32_t defined;    /* below this definition level it is null */
    uint32_t filled;     /* below this one, an array or map is empty */
    uint32_t repetition; /* the level of an array's or map's later items; 0 for other nodes */
    size_t first_leaf;
    size_t leaf_count;
    size_t count; /* 0 for a leaf */
    struct schema_node *children;
} schema_node;

/* A schema element, in its place in the file's own tree. */
typedef struct stored_field {
    const parquet_schema_element *element;
    const struct stored_field *parent;
} stored_field;

typedef struct parquet_file {
    mr_task *task;
    mr_heap *heap; /* for what must be held whole, however large: the footer, and one page */
    range_reader ranges;
    range_window footer;
    uint64_t footer_offset;
    const char *footer_bytes; /* those that `metadata` borrows */
    size_t limit;             /* on a footer, an index or a page */
    mr_arena memory;
    parquet_file_metadata metadata;
    int64_t rows;
    schema_node root;
    leaf_column *leaves;
    size_t leaf_count;
} parquet_file;

/* Close it even if this fails. `memory` is for reading ahead. */
bool parquet_open(mr_task *task, mr_file *source, size_t memory, parquet_file *file);
void parquet_close(parquet_file *file);

/* Decodes a struct that lies at `offset` in the file. It borrows `bytes`. */
bool parquet_decode(const parquet_file *file, const thrift_struct *table, thrift_bytes bytes,
                    uint64_t offset, mr_arena *memory, void *object);
/* Reads a struct of a stated size, and keeps its bytes in `memory`. */
bool parquet_load(parquet_file *file, const thrift_struct *table, int64_t offset, int64_t size,
                  range_window *window, mr_arena *memory, void *object);
/* Reads a header of unknown size, which ends before `end`, and moves *offset past it. It may read
 * ahead as far as `likely_end`. */
bool parquet_read_header(parquet_file *file, const thrift_struct *table, range_window *window,
                         uint64_t *offset, uint64_t end, uint64_t likely_end, mr_arena *memory,
                         void *object);
/* Decodes and checks the footer's entry for one leaf of a row group. Its `meta_data` is set. */
bool parquet_chunk(const parquet_file *file, const parquet_row_group *group, size_t leaf,
                   mr_arena *memory, parquet_column_chunk *chunk);
/* The offset of a chunk's first page. */
uint64_t chunk_start(const parquet_column_metadata *chunk);

/* The value of a key in the footer, or a null. */
mr_value footer_value(const parquet_file *file, const char *key);
/* Appends a name such as tags.list.element, with an uncounted NUL. */
void append_leaf_name(const leaf_column *leaf, mr_buffer *out);

static inline mr_value text_of(thrift_bytes bytes)
{
    return mr_text(bytes.data ? bytes.data : "", bytes.size);
}

/* These fail the task and return false. */
__attribute__((cold))
MR_PRINTF(3, 4) bool fail_at(const parquet_file *file, uint64_t offset, const char *problem, ...);
/* For a problem that values.h or convert.h has returned. */
__attribute__((cold)) bool fail_in_page(const parquet_file *file, uint64_t offset,
                                        const char *problem);
__attribute__((cold)) bool fail_too_large(const parquet_file *file, uint64_t offset,
                                          const char *what, uint64_t size);
/* Puts the leaf's name before the recorded failure. */
__attribute__((cold)) bool fail_in_leaf(const parquet_file *file, const leaf_column *leaf);

#endif
