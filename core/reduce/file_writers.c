#include "reduce/file_writers.h"

#include "io/files.h"
#include "reduce/key_ranges.h"
#include "reduce/process_state.h"
#include "reduce/range_workers.h"
#include "shuffle/run.h"
#include "step/activity.h"

enum {
    MIN_RANGE = 256 << 10,
    RANGES_PER_WRITER = 4,
    /* Each range reads a block or two of every segment that it does not need, but reading is about
     * ten times as fast as writing. */
    BYTES_PER_RANGE_AND_SEGMENT = RUN_BLOCK_SIZE / 2,
    MIN_FORMAT_MEMORY = 32 << 20,
    MERGE_SHARE = 16
};

enum { FILE_NAME, FILE_WRITTEN };

typedef struct file_writers {
    file_buffers *buffers;
    file_consumer consumer;
    ranges names;
    size_t merge_memory; /* these three are for each writer */
    size_t format_memory;
    int cores;
} file_writers;

static range_workers *to_attempt; /* in a writer */

/* Otherwise the attempt would read each file again, for its checksum. */
static void send_written(mr_task *task, const char *path, uint64_t size, uint32_t sum)
{
    mr_buffer message = {0};
    wire_put_string(&message, path);
    wire_put_number(&message, size);
    wire_put_number(&message, sum);
    range_workers_send(to_attempt, FILE_WRITTEN, message.data, message.size);
    mr_buffer_free(&message);
}

static void note_written(mr_task *task, wire message)
{
    const char *path = wire_string(&message);
    const uint64_t size = wire_number(&message);
    task->on_written(task, path, size, (uint32_t)wire_number(&message));
}

static void write_file(void *context, mr_value name, size_t memory, int cores)
{
    const file_consumer *consumer = context;
    if (consumer->note)
        range_workers_send(to_attempt, FILE_NAME, name.data, name.size);
    consumer->write(consumer->context, name, memory, cores);
}

static void begin_writer(void *context, range_workers *link)
{
    file_writers *self = context;
    mr_task *task = self->buffers->task;
    to_attempt = link;
    task->files_being_written = 0;
    task->on_written = task->on_written ? send_written : NULL;
    self->buffers->consumer = (file_consumer){write_file, NULL, &self->consumer};
}

static void write_range(void *context, size_t index)
{
    file_writers *self = context;
    const key_range names = ranges_at(&self->names, index);
    file_buffers_write_range(self->buffers, &names, self->merge_memory, self->format_memory,
                             self->cores);
}

static void end_writer(void *context)
{
    check_files_closed(((file_writers *)context)->buffers->task);
}

/* Returns how many writers the files, the cores and the memory allow. */
static size_t plan_writers(file_writers *self, size_t memory)
{
    file_buffers *buffers = self->buffers;
    const segment *segments = segment_list(&buffers->segments);
    const size_t count = segment_count(&buffers->segments);
    const size_t cores = size_min((size_t)buffers->task->info.cores, MAX_RANGE_WORKERS);
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += segments[i].size + segments[i].saved;
        self->merge_memory += 2 * merge_memory_for(&segments[i]);
    }
    const size_t least = size_max(MIN_RANGE, count * BYTES_PER_RANGE_AND_SEGMENT);
    ranges_plan(&self->names, &buffers->order, &buffers->files, segments, count,
                size_max(size / cores / RANGES_PER_WRITER, least), memory / MERGE_SHARE);
    run_files_close(&buffers->files);

    const size_t overhead = self->merge_memory + BULK_WRITE_MEMORY;
    const size_t shared = memory - memory / MERGE_SHARE;
    const size_t writers =
        size_clamp(shared / (overhead + MIN_FORMAT_MEMORY), 1, size_min(cores, self->names.count));
    self->format_memory = shared / writers - size_min(overhead, shared / writers / 2);
    self->cores = (int)(cores / writers);
    /* Each range but the first starts with a file of its own. */
    buffers->min_files = size_max(buffers->min_files, self->names.count - 1);
    return writers;
}

static void run_writers(file_writers *self, size_t count)
{
    mr_task *task = self->buffers->task;
    const range_worker_work work = {begin_writer, write_range,    end_writer,
                                    self,         .hidden = true, .progress = {.before = 1}};
    range_workers *writers = range_workers_start(task, count, 0, self->names.count, &work);
    for (range_worker_chunk chunk; range_workers_receive(writers, &chunk);) {
        if (chunk.channel == FILE_NAME)
            self->consumer.note(self->consumer.context, mr_bytes(chunk.data, chunk.size));
        else
            note_written(task, wire_over(chunk.data, chunk.size));
    }
    range_workers_close(writers);
}

void file_writers_run(file_buffers *buffers, size_t memory)
{
    file_writers self = {buffers, .consumer = buffers->consumer};
    activity_stop();
    if (process_thread_count() == 1 && file_buffers_spill_all(buffers, memory / MERGE_SHARE)) {
        const size_t count = plan_writers(&self, memory);
        if (count > 1 && task_ok(buffers->task))
            run_writers(&self, count);
        else if (task_ok(buffers->task) && buffers->segments.size)
            file_buffers_write_range(buffers, &(key_range){0}, self.merge_memory,
                                     self.format_memory, self.cores);
        buffers->segments.size = 0;
        ranges_free(&self.names);
    }
    activity_watch(buffers->task);
}
