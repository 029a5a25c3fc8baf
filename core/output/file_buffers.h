/*
 * file_buffers.h - gathers the contents of any number of files in bounded memory, so that they can
 * be written one at a time and each in one piece.
 *
 * Each file has a chain of blocks. When memory is full, all the blocks are spilled as a run that is
 * sorted by file name, and the runs are merged at the end. A failure is recorded on the task.
 */
#ifndef CORE_FILE_BUFFERS_H
#define CORE_FILE_BUFFERS_H

#include "base/bounds.h"
#include "base/put_bytes.h"
#include "base/string_map.h"
#include "context/region.h"
#include "shuffle/groups.h"
#include "shuffle/merge.h"
#include "shuffle/run_writer.h"

/* An attempt may have one set of buffers for each. */
typedef enum buffers_use { FOR_NAMED_OUTPUTS, FOR_PARTITIONS } buffers_use;

typedef struct file_block {
    struct file_block *next;
    size_t size; /* set once the next block is begun */
    char data[];
} file_block;

typedef struct file_buffer {
    char *at; /* in the last block */
    char *end;
    file_block *first;
    file_block *last;
} file_buffer;

/* What becomes of the files. */
typedef struct file_consumer {
    /* Reads the file's chunks and writes it. */
    void (*write)(void *context, mr_value name, size_t memory, int cores);
    /* Optional. Tells the attempt of a file that a fork of it has written. */
    void (*note)(void *context, mr_value name);
    void *context;
} file_consumer;

/* It must not move. */
typedef struct file_buffers {
    mr_task *task;
    file_consumer consumer;
    size_t limit;
    size_t used;
    region memory;
    mr_arena overflow; /* for the records that come between being full and the spill */
    string_map names;  /* each item is a file_buffer */

    key_codec order;
    run_files files;
    run_writer runs;
    mr_buffer segments;
    size_t min_files; /* a lower bound on the number of files */

    /* While they are read. */
    size_t files_read;
    const file_block *next_block;
    merge *merging;
    groups *walk;
} file_buffers;

void file_buffers_init(file_buffers *self, mr_task *task, const step *of, buffers_use use,
                       file_consumer consumer, size_t memory);
/* The result is valid until the next spill. */
file_buffer *file_buffers_find(file_buffers *self, const char *name, size_t size);
void file_buffers_grow(file_buffers *self, file_buffer *file, size_t size);
void file_buffers_spill(file_buffers *self);

static inline bool file_buffers_are_full(const file_buffers *self)
{
    return self->used >= self->limit;
}

/* Returns where to write. These bytes will come back within one chunk. */
static inline char *file_buffers_extend(file_buffers *self, file_buffer *file, size_t size)
{
    if (MR_UNLIKELY(size >= (size_t)(file->end - file->at)))
        file_buffers_grow(self, file, size);
    /* The CPU does not load ahead for so many places at once. */
    __builtin_prefetch(file->at + size_min(size + 64, (size_t)(file->end - file->at)), 1);
    file->at += size;
    return file->at - size;
}

static inline void file_buffers_append(file_buffers *self, file_buffer *file, const char *data,
                                       size_t size)
{
    put_bytes(file_buffers_extend(self, file, size), data, size);
}

/* Ends the appending. The consumer gets `memory`, and what the reading leaves free of its own. */
void file_buffers_write_all(file_buffers *self, size_t memory, int cores);
/* For the consumer. A chunk has slack, and is valid until the next call. */
bool file_buffers_next_chunk(file_buffers *self, mr_value *chunk);

/* In a fork that was made just after a spill: spills to a file of its own from now on. The attempt
 * must add its segments to its own, in the order of the records. */
void file_buffers_begin_fork(file_buffers *self, size_t fork_number, size_t memory);
/* Instead of file_buffers_write_all: leaves all in as many segments as `memory` can merge. Any
 * process may then write a range of the names. */
bool file_buffers_spill_all(file_buffers *self, size_t memory);
void file_buffers_write_range(file_buffers *self, const key_range *names, size_t merge_memory,
                              size_t memory, int cores);

void file_buffers_free(file_buffers *self);

#endif
