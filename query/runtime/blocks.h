/*
 * blocks.h - records, and the blocks in which they go from step to step.
 *
 * A record is a hash, its own size and some packed values. A block is a byte for the side of a
 * join, and then records. The engine sees each block as one value, so it never sorts single rows.
 */
#ifndef SQL_BLOCKS_H
#define SQL_BLOCKS_H

#include "query/runtime/packed.h"

#include <stdio.h>

enum { SQL_HEADER = 12, SQL_PARTITION_SHIFT = 16, SQL_RIGHT = 0, SQL_LEFT = 1 };

/* The key of a shuffled block. Reducers group by the partition. */
#define SQL_BLOCK_KEY "row:partition int, side int"

MR_INLINE uint64_t sql_record_hash(const char *record)
{
    return sql_load(record, 8);
}

MR_INLINE size_t sql_record_size(const char *record)
{
    return (uint32_t)sql_load(record + 8, 4);
}

MR_INLINE void sql_set_header(char *record, uint64_t hash, size_t size)
{
    memcpy(record, &hash, 8);
    memcpy(record + 8, &size, 4);
}

/* Emits blocks. */
typedef struct sql_writer {
    mr_buffer *blocks; /* one for each partition */
    uint64_t mask;
    size_t block_size;
    int side;
} sql_writer;

/* With 0 partitions, the blocks have null keys. Otherwise it is a power of two. */
void sql_writer_open(sql_writer *self, size_t partitions, int side);
void sql_writer_make_room(sql_writer *self, mr_buffer *block, size_t size);
void sql_writer_close(sql_writer *self);

/* Tables find a slot by a hash's highest bits, so a partition is chosen by lower ones. */
MR_INLINE mr_buffer *sql_block_for(const sql_writer *self, uint64_t hash)
{
    return &self->blocks[hash >> SQL_PARTITION_SHIFT & self->mask];
}

/* A hash that chooses the same partition, of up to 256, as `spread` does. */
MR_INLINE uint64_t sql_spread_as(uint64_t hash, uint64_t spread)
{
    return hash ^ ((hash ^ spread) & (uint64_t)UINT8_MAX << SQL_PARTITION_SHIFT);
}

/* There are too many blocks for the CPU to see that each is written in order. */
MR_INLINE void sql_expect_writes(const mr_buffer *block)
{
    __builtin_prefetch((const void *)((uintptr_t)block->data + block->size + 128), 1);
}

/* Gives room for a record's values, which take at most `size` bytes. */
MR_INLINE char *sql_begin_record(sql_writer *self, uint64_t hash, size_t size)
{
    mr_buffer *block = sql_block_for(self, hash);
    if (MR_UNLIKELY(block->capacity - block->size < size + SQL_HEADER))
        sql_writer_make_room(self, block, size + SQL_HEADER);
    return block->data + block->size + SQL_HEADER;
}

MR_INLINE void sql_end_record(sql_writer *self, uint64_t hash, const char *end)
{
    mr_buffer *block = sql_block_for(self, hash);
    char *record = block->data + block->size;
    sql_set_header(record, hash, (size_t)(end - record));
    block->size += (size_t)(end - record);
    sql_expect_writes(block);
}

/* Rows that are only read again in order need no headers. Their block has one before them all. */

MR_INLINE char *sql_begin_row(sql_writer *self, size_t size)
{
    char *at = sql_begin_record(self, 0, size);
    if (MR_LIKELY(self->blocks->size > 1))
        return at - SQL_HEADER;
    sql_set_header(at - SQL_HEADER, 0, 0);
    return at;
}

MR_INLINE void sql_end_row(sql_writer *self, const char *end)
{
    self->blocks->size = (size_t)(end - self->blocks->data);
}

/* Records and such rows hold an int or a long in as few bytes as it needs. The byte
 * before it has their count. */
MR_INLINE char *sql_put_narrow(char *at, mr_value value)
{
    uint64_t magnitude = (uint64_t)(value.integer ^ value.integer >> 63) << 1 | 1;
    size_t size = value.tag ? (size_t)(71 - __builtin_clzll(magnitude)) / 8 : 0;
    *at = (char)size;
    memcpy(at + 1, &value.integer, 8);
    return at + 1 + size;
}

/* It loads the 8 bytes that end with the number. A header or a table's bits lie before any. */
MR_INLINE mr_value sql_take_narrow(const char **at, uint32_t tag)
{
    size_t size = (unsigned char)**at;
    *at += 1 + size;
    mr_value value = mr_long((int64_t)sql_load(*at - 8, 8) >> (64 - 8 * size) % 64);
    value.tag = size ? tag : MR_NULL;
    return value;
}

/* A hash for a row whose join key is null. Such rows match nothing, so they are spread out. */
uint64_t sql_lone_hash(void);

/* Blocks in a temporary file. It starts zeroed. */
typedef struct sql_spill {
    FILE *file;
    mr_buffer block; /* the one being read, or being filled by sql_spill_record */
} sql_spill;

/* A file in the attempt's folder that has no name. NULL on failure. */
FILE *sql_temporary_file(void);
void sql_spill_block(sql_spill *self, mr_value block);
void sql_spill_record(sql_spill *self, const char *record);
/* Ends the writing, or starts the reading again. */
void sql_spill_rewind(sql_spill *self);
bool sql_spill_next(sql_spill *self, mr_value *block);
void sql_spill_close(sql_spill *self);

/* Walks the records of one block. */
typedef struct sql_records {
    const char *next;
    const char *end;
} sql_records;

MR_INLINE sql_records sql_records_of(mr_value block)
{
    return (sql_records){block.data + 1, block.data + block.size};
}

/* NULL after the last. */
MR_INLINE const char *sql_next_record(sql_records *self)
{
    const char *record = self->next;
    if (record == self->end)
        return NULL;
    self->next += sql_record_size(record);
    return record;
}

#endif
