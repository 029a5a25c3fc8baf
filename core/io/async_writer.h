/*
 * async_writer.h - writes one buffer to a shared file from a thread, while the caller fills a
 * second buffer.
 *
 * The file system can use direct I/O on these buffers. That costs much less than going through the
 * page cache, and leaves the cache to the input and the run files.
 */
#ifndef CORE_ASYNC_WRITER_H
#define CORE_ASYNC_WRITER_H

#include "context/region.h"
#include "context/task.h"

#include <pthread.h>

typedef struct async_write {
    char *data; /* aligned, with room for MR_WRITE_ALIGNMENT more bytes */
    size_t size;
    uint64_t offset;
} async_write;

/* Runs in the thread. Sets the offset, and may change what is written. */
typedef void async_writer_address_fn(void *context, async_write *leaving);

/* Set the first six fields. */
typedef struct async_writer {
    mr_task *task;
    const mr_filesystem *system;
    void *handle;
    async_writer_address_fn *address;
    void *context;
    size_t capacity; /* of each of the two buffers; a multiple of MR_WRITE_ALIGNMENT */

    region memory;
    async_write filling;
    async_write leaving;
    pthread_t thread;
    bool has_thread;
    bool write_failed;
    _Atomic bool is_written; /* the thread has done with `leaving` */
} async_writer;

/* Copies as much as fits, and returns how much that was. */
size_t async_writer_fill(async_writer *self, const char *data, size_t size);
/* Waits for the last write. If it failed, fails the task and returns false. */
bool async_writer_wait(async_writer *self);
/* Starts writing the filled buffer. Call async_writer_wait first. */
void async_writer_send(async_writer *self);
/* Waits, and frees the buffers. */
bool async_writer_close(async_writer *self);

#endif
