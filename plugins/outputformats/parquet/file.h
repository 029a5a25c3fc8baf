/* file.h - a Parquet file that is being written. */
#ifndef PARQUET_OUTPUT_FILE_H
#define PARQUET_OUTPUT_FILE_H

#include "common/files/spool.h"
#include "encode.h"

/* It starts zeroed. */
typedef struct parquet_output {
    mr_task *task;
    mr_file *file;
    mr_heap *heap; /* for all that grows with the table */
    parquet_codec codec_number;
    block_codec codec;
    int64_t ticks_per_second; /* 0 for INT96 */
    bool has_hives_times;     /* INT96 in the hybrid calendar, which is how Hive reads it */

    mr_buffer elements; /* of parquet_schema_element */
    mr_buffer leaves;
    mr_arena memory; /* for what lasts as long as the file */

    spool pages; /* of the row group */
    mr_arena group_memory;
    int64_t group_rows;

    /* For each row group so far, a parquet_row_group. Each of its chunks follows it in Thrift, with
     * the chunk's offset index and any column index. Offsets count from the row group's start. */
    mr_buffer groups;
} parquet_output;

static inline leaf *leaves_of(const parquet_output *self)
{
    return (leaf *)(void *)self->leaves.data;
}

static inline size_t leaf_count(const parquet_output *self)
{
    return self->leaves.size / sizeof(leaf);
}

#define KEEP(self, type, ...)                                                                      \
    ((type *)memcpy(mr_arena_take(&(self)->memory, sizeof(type)), &(type){__VA_ARGS__},            \
                    sizeof(type)))
#define SET(number) ((thrift_optional){true, (int64_t)(number)})

/* schema.c: sets the elements and the leaves. */
bool describe_table(parquet_output *self, const mr_schema *table);

/* footer.c */

/* Writes the row group, whose pages must all be in the spool. */
bool write_row_group(parquet_output *self);
bool write_footer(parquet_output *self);

#endif
