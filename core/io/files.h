/* files.h - what the engine needs of files beyond mr/file.h. */
#ifndef CORE_FILES_H
#define CORE_FILES_H

#include "io/async_writer.h"

/* As mr_file_open, and fills `info` from the open file. */
mr_file *file_open(mr_task *task, const char *path, mr_file_info *info);
/* Opens a file that never changes, to read no further than `size`. On a store it costs no request,
 * and a missing file may show only once it is read. */
mr_file *file_open_known(mr_task *task, const char *path, uint64_t size);
/* Closes a file being written if it is `whole`. Otherwise abandons it and returns false. Accepts
 * NULL. */
bool file_finish(mr_file *file, bool whole);
/* Appends a part of one file to another. */
bool file_copy_range(mr_file *from, uint64_t offset, uint64_t size, mr_file *to);
/* Says that these bytes will not be read again. */
void file_release(mr_file *file, uint64_t offset, uint64_t size);

/* The buffers of a large file being written. Only one file has them at a time, and none if the task
 * is short of memory. */
enum { BULK_WRITE_MEMORY = 4 << 20 };

/* A child process's request for room at the end of a shared file. Its bytes are a body and then an
 * edge, which is full unless the body is empty. file_grant sets `offset` and replaces the edge by
 * the file's unwritten tail. The child writes that tail and its own bytes at `offset`, in whole
 * aligned blocks. */
typedef struct file_claim {
    uint64_t body_size;
    uint32_t body_sum;
    size_t edge_size;
    char edge[MR_WRITE_ALIGNMENT];
    uint64_t offset;
} file_claim;

/* Lets child processes write the rest of a file that holds at most a header. Returns false if the
 * file system does not support that. */
bool file_share(mr_file *file);
async_writer file_async_writer(const mr_file *file, async_writer_address_fn *address, void *context,
                               size_t capacity);
void file_grant(mr_file *file, file_claim *claim);

/* What is written to the next file that is created goes to `take` instead, and no file appears.
 * That file must not be closed. */
typedef struct file_diversion {
    void (*take)(void *context, const char *data, size_t size);
    void *context;
} file_diversion;
void files_divert_next(file_diversion *to);
/* Passes on the small writes that are buffered. */
bool file_flush(mr_file *file);

/* Starts an upload to an object store; see mr/filesystem.h. A NUL follows `id`. */
mr_file *file_upload(mr_task *task, const char *path, uint64_t size, mr_buffer *id);

/* For an attempt that runs on the driver's machine, once its output folder exists. In a step with
 * more than MAX_SEPARATE_SYNCS reducers, the syncs of all its output files are then deferred. */
void files_allow_deferred_syncs(mr_task *task);
/* Set it only while the attempt writes more than MAX_SEPARATE_SYNCS output files. On a local disk
 * they are then not synced one by one, since the driver syncs that disk before it commits. */
void files_defer_syncs(mr_task *task, bool defers);

/* Fails the task if job code has left a file open for writing. */
bool check_files_closed(mr_task *task);

/* Writes without stdio's buffer. If the reader has closed the pipe, returns false without failing
 * the task. Calls `may_go_on`, unless it is NULL, before each write and after each signal. */
bool standard_output_write(mr_task *task, const char *data, size_t size,
                           bool (*may_go_on)(mr_task *task));

#endif
