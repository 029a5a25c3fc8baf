/*
 * reduce_task.c - a reduce attempt: merge, group, reduce and write.
 *
 * With spare cores, range workers take key ranges from a queue. If the job's keys are independent,
 * the workers merge, reduce and encode. They also write if the file can be shared; otherwise the
 * attempt appends their output or, with many cores, piece encoders write it. For other jobs they
 * only merge, and the attempt runs the job's code on what they send. The file is the same in every
 * case.
 *
 * reduce_setup runs once, and the workers are forked after it. If it leaves what a fork would share
 * or lack, such as an open file or a thread pool, the job's code stays in the attempt.
 */
#include "reduce/reduce_task.h"

#include "base/bounds.h"
#include "context/task_thread.h"
#include "io/files.h"
#include "output/named_outputs.h"
#include "output/partition_writer.h"
#include "reduce/bad_keys.h"
#include "reduce/fetch.h"
#include "reduce/file_writers.h"
#include "reduce/heavy_keys.h"
#include "reduce/key_ranges.h"
#include "reduce/parallel_write.h"
#include "reduce/piece_encoders.h"
#include "reduce/process_state.h"
#include "shuffle/groups.h"
#include "shuffle/merge_passes.h"
#include "shuffle/run.h"
#include "shuffle/shuffle_setup.h"
#include "shuffle/task_stats.h"
#include "step/activity.h"

enum {
    /* Each range reads a block or two of every segment that it does not need. */
    BLOCKS_PER_RANGE_AND_SEGMENT = 16,
    MIN_RANGE = 256 << 10,
    DEFAULT_RANGE = 2 << 20,
    RANGES_PER_WORKER = 8,
    /* Few enough for one merge of what they spill for partitions and named outputs. */
    MAX_SPILLED_RANGES = 512,
    MIN_BUFFER_MEMORY = 4 << 20,
    MAX_BUFFER_MEMORY = 64 << 20,
    MERGED_CHUNK = 128 << 10,
    MIN_PARALLEL_WRITE_SIZE = 16 << 20
};

enum { MAIN_OUTPUT, CLAIMS, SAVED_CHUNKS, NAMED_OUTPUTS, MERGED_PAIRS, HEAVY_KEYS, FIRST_SPILLS };
enum { BUFFER_USES = FOR_PARTITIONS + 1 };

typedef struct reducer {
    pair_stream from_range_workers;
    mr_task *task;
    const reduce_work *work;
    step step;
    key_codec order;
    run_files files;
    mr_buffer segments;
    uint64_t size;
    uint64_t records;
    size_t memory;
    writer out;
    groups *walk;
    size_t skipped;
    bool job_holds_descriptors; /* its loading or setup opened some, which forks would share */
    bool job_has_threads;       /* which forks would lack, such as Go's or OpenMP's */

    range_workers *workers;
    parallel_write *shared_file; /* NULL if the main output goes through the attempt */
    piece_encoders *encoders;    /* NULL unless the main output is saved for them */
    saved_output saved;
    file_buffers *buffers[BUFFER_USES]; /* NULL where the step has none */
    size_t buffer_memory; /* for each of those in a range worker; 0 if only the attempt has them */
    size_t earlier_workers; /* those of the rounds before */
    size_t worker_count;
    size_t ring_size;
    size_t first_range; /* of the current round */
    bool range_workers_reduce;
    ranges ranges;
    merge *merging;
    const char *chunk_at;
    const char *chunk_end;
    pair last_received;
} reducer;

static void pass_through(mr_task *task, mr_value key, mr_values *values)
{
    for (mr_value value; mr_next(values, &value);)
        mr_emit(task, mr_current_key(values), value);
}

static bool skip_group(reducer *self)
{
    const skipping *skips = &self->work->skipping;
    if (MR_LIKELY(self->skipped == skips->count) ||
        skips->ordinals[self->skipped] != self->task->place.ordinal)
        return false;
    self->skipped++;
    bad_keys_skip(self->task, self->walk, NULL);
    return true;
}

static void note_progress(reducer *self)
{
    if (!self->workers)
        self->task->done = (double)self->walk->record_count / (double)self->records;
}

static void reduce_stream(reducer *self, pair_stream *sorted)
{
    mr_task *task = self->task;
    groups *walk = self->walk;
    mr_reduce_fn *reduce = self->step.job.reduce;
    groups_start(walk, sorted);
    if (!reduce && groups_can_batch(walk) && !self->work->skipping.count) {
        mr_record records[PAIR_BATCH];
        for (size_t count; (count = groups_next_batch(walk, records)); note_progress(self))
            writer_add_batch(&self->out, records, count);
        return;
    }
    for (; groups_next(walk); task->place.ordinal++) {
        if (skip_group(self))
            continue;
        task->place.key = &walk->source.key;
        if (MR_UNLIKELY(self->work->skipping.limit))
            bad_keys_reduce(task, walk, reduce ? reduce : pass_through);
        else
            (reduce ? reduce : pass_through)(task, walk->source.key, &walk->source.values);
        task->place.key = NULL;
        if (walk->group_start == 0)
            note_progress(self);
    }
}

static void send_output(void *context, const char *chunk, size_t size)
{
    reducer *self = context;
    if (self->shared_file) {
        parallel_write_add(self->shared_file, chunk, size);
    } else if (!self->encoders) {
        range_workers_send(self->workers, MAIN_OUTPUT, chunk, size);
    } else if (size) {
        const saved_chunk saved = saved_output_write(&self->saved, &self->out, chunk, size);
        range_workers_send(self->workers, SAVED_CHUNKS, (const char *)&saved, sizeof saved);
    }
}

static void send_named_output(void *context, const char *chunk, size_t size)
{
    range_workers_send(((reducer *)context)->workers, NAMED_OUTPUTS, chunk, size);
}

static void send_merged(reducer *self, pair_stream *sorted)
{
    mr_buffer *chunk = &self->out.encoded;
    pair pairs[PAIR_BATCH];
    for (size_t count; (count = sorted->next(sorted, pairs));) {
        for (size_t i = 0; i < count; i++) {
            char *at = mr_buffer_reserve(chunk, pair_room(&pairs[i]));
            chunk->size += (size_t)(pair_put(at, &pairs[i], pairs[i].same_key && chunk->size) - at);
        }
        if (chunk->size >= MERGED_CHUNK) {
            range_workers_send(self->workers, MERGED_PAIRS, chunk->data, chunk->size);
            chunk->size = 0;
        }
    }
    range_workers_send(self->workers, MERGED_PAIRS, chunk->data, chunk->size);
    chunk->size = 0;
}

static size_t receive_merged(pair_stream *stream, pair *out)
{
    reducer *self = (reducer *)stream;
    range_worker_chunk chunk;
    if (self->chunk_at == self->chunk_end) {
        if (!range_workers_receive(self->workers, &chunk))
            return 0;
        self->chunk_at = chunk.data;
        self->chunk_end = chunk.data + chunk.size;
    }
    size_t count = 0;
    const char *at = self->chunk_at;
    pair received = self->last_received;
    while (count < PAIR_BATCH && at < self->chunk_end) {
        /* Another core wrote the chunk, and each pair's place depends on the one before. */
        __builtin_prefetch(at + 2048);
        __builtin_prefetch(at + 2048 + 64);
        at = pair_get(at, &received);
        out[count++] = received;
    }
    self->chunk_at = at;
    self->last_received = received;
    return count;
}

static void start_merging(reducer *self, size_t memory)
{
    self->merging = merge_create(&self->order, &self->files, segment_list(&self->segments),
                                 segment_count(&self->segments), memory);
}

static void count_records(reducer *self)
{
    task_count(self->task, "REDUCE_INPUT_GROUPS", self->walk->group_count);
    task_count(self->task, "REDUCE_INPUT_RECORDS", self->walk->record_count);
    task_count(self->task, "REDUCE_OUTPUT_RECORDS", self->out.records);
    task_count(self->task, "SPILLED_RECORDS", self->walk->record_count);
}

static void begin_range_worker(void *context, range_workers *out)
{
    reducer *self = context;
    mr_task *task = self->task;
    self->workers = out;
    self->out.send_chunk = self->buffer_memory && self->step.partition_by ? NULL : send_output;
    self->out.send_context = self;
    task->files_being_written = 0;
    if (self->encoders)
        saved_output_begin(&self->saved, &self->out, range_workers_own_number(out));
    own_task_stats()->key_count = 0;
    task->job_wrote_file = false;
    if (self->shared_file)
        parallel_write_begin(self->shared_file, out, CLAIMS);
    if (self->range_workers_reduce)
        activity_watch(task);
    if (!self->buffer_memory)
        named_outputs_redirect(send_named_output, self);
    for (size_t use = 0; self->buffer_memory && use < BUFFER_USES; use++)
        if (self->buffers[use])
            file_buffers_begin_fork(self->buffers[use],
                                    self->earlier_workers + range_workers_own_number(out),
                                    self->buffer_memory);
    start_merging(self, self->memory / 2 / self->worker_count);
}

static void send_heavy_keys(reducer *self)
{
    if (!own_task_stats()->key_count)
        return;
    mr_buffer stats = {0};
    task_stats_encode(own_task_stats(), &stats);
    range_workers_send(self->workers, HEAVY_KEYS, stats.data, stats.size);
    mr_buffer_free(&stats);
}

static void spill_buffers(reducer *self)
{
    if (self->buffers[FOR_PARTITIONS])
        partition_writer_spill(&self->out);
    if (self->buffers[FOR_NAMED_OUTPUTS])
        file_buffers_spill(self->buffers[FOR_NAMED_OUTPUTS]);
}

static void send_spills(reducer *self)
{
    spill_buffers(self);
    for (int use = 0; use < BUFFER_USES; use++) {
        if (!self->buffers[use])
            continue;
        mr_buffer *segments = &self->buffers[use]->segments;
        range_workers_send(self->workers, FIRST_SPILLS + use, segments->data, segments->size);
        segments->size = 0;
    }
}

static void run_range(void *context, size_t index)
{
    reducer *self = context;
    key_range range = ranges_at(&self->ranges, self->first_range + index);
    pair_stream *sorted = merge_start(self->merging, &range);
    if (!self->range_workers_reduce) {
        send_merged(self, sorted);
        return;
    }
    reduce_stream(self, sorted);
    if (self->task->job_wrote_file)
        mr_fail(self->task,
                "the reducer writes a file of its own, which its processes would overwrite for "
                "each other; further attempts use one process, or remove .independent_keys");
    writer_flush(&self->out);
    if (self->shared_file)
        parallel_write_flush(self->shared_file);
    if (self->buffer_memory)
        send_spills(self);
    else
        named_outputs_flush();
    send_heavy_keys(self);
}

static void end_range_worker(void *context)
{
    reducer *self = context;
    if (self->shared_file)
        parallel_write_end(self->shared_file);
    if (self->encoders)
        saved_output_end(&self->saved);
    for (size_t use = 0; self->buffer_memory && use < BUFFER_USES; use++)
        if (self->buffers[use])
            run_writer_close(&self->buffers[use]->runs);
    if (self->range_workers_reduce)
        check_files_closed(self->task);
    count_records(self);
}

static bool is_worth_range_workers(const reducer *self)
{
    const skipping *skips = &self->work->skipping;
    return self->task->info.cores >= 2 && self->size >= 4 * (uint64_t)MIN_RANGE &&
           !skips->unbatched && !skips->count;
}

/* A comparison function may use what reduce_setup builds, so nothing is merged before that. */
static bool merge_needs_setup(const reducer *self)
{
    return self->order.compare && self->step.job.reduce_setup;
}

/* A cleanup hook may read statics that reduce set, and a worker's statics never reach the
 * attempt. */
static bool range_workers_may_reduce(const reducer *self)
{
    const mr_job *job = &self->step.job;
    if (job->group || self->work->skipping.limit)
        return false;
    /* An earlier attempt may have failed because the reducer writes a file. */
    return !job->reduce || (job->independent_keys && !job->reduce_cleanup &&
                            !self->job_holds_descriptors && !self->task->info.attempt);
}

/* How many workers the job, the cores, the data and the memory allow. */
static size_t count_range_workers(const reducer *self)
{
    size_t cores = size_min((size_t)self->task->info.cores, MAX_RANGE_WORKERS);
    size_t count = segment_count(&self->segments);
    /* Workers would repeat what reduce_setup has emitted. */
    if (!is_worth_range_workers(self) || self->job_has_threads || self->out.records ||
        (!self->range_workers_reduce && count < 2))
        return 0;
    /* A comparison function cannot compare a range bound that holds only the grouping fields. */
    if (self->order.compare && (self->order.group_fields || self->job_holds_descriptors))
        return 0;
    size_t each = 4 * (size_t)RANGE_WORKER_SLOT_SIZE;
    for (size_t i = 0; i < count; i++)
        each += merge_memory_for(&segment_list(&self->segments)[i]);
    size_t allowed = size_min(cores, size_min(self->size / MIN_RANGE, self->memory / 2 / each));
    return allowed < 2 ? 0 : allowed;
}

/* The attempt alone could not gather the records of many range workers' files, so each spills its
 * own. Returns the memory that this takes of `memory`. */
static size_t plan_buffers(reducer *self, size_t memory)
{
    const size_t uses = (size_t) !!self->buffers[0] + !!self->buffers[1];
    if (!uses || !self->range_workers_reduce || self->worker_count < MIN_FILE_WRITERS ||
        memory / 2 / uses < MIN_BUFFER_MEMORY)
        return 0;
    self->buffer_memory = size_min(memory / 2 / uses, MAX_BUFFER_MEMORY);
    spill_buffers(self);
    return uses * self->buffer_memory;
}

static void plan_range_workers(reducer *self)
{
    self->range_workers_reduce = range_workers_may_reduce(self);
    self->worker_count = count_range_workers(self);
    if (!self->worker_count)
        return;
    size_t count = segment_count(&self->segments);
    size_t max_ring = self->memory / 8 * 3 / self->worker_count;
    const size_t for_buffers = plan_buffers(self, max_ring);
    size_t range_size =
        size_max(DEFAULT_RANGE, count * BLOCKS_PER_RANGE_AND_SEGMENT * RUN_BLOCK_SIZE);
    if (for_buffers)
        range_size = size_max(range_size, self->size / MAX_SPILLED_RANGES);
    if (!self->step.partition_by) /* otherwise the ring holds next to nothing */
        max_ring -= for_buffers;
    range_size = size_min(range_size, self->size / self->worker_count / RANGES_PER_WORKER);
    range_size = size_max(size_min(range_size, max_ring / 4), MIN_RANGE);
    ranges_plan(&self->ranges, &self->order, &self->files, segment_list(&self->segments), count,
                range_size, self->memory / 8);
    /* A remote file's connection cannot be shared, so each worker opens its own. */
    run_files_close(&self->files);
    writer_expect_chunks(&self->out);

    mr_file *plain = writer_plain_file(&self->out);
    if (plain && self->range_workers_reduce && self->size >= MIN_PARALLEL_WRITE_SIZE)
        self->shared_file = parallel_write_create(plain, self->worker_count, 3 * range_size);
    self->ring_size = size_min(4 * range_size, max_ring - (self->shared_file ? 3 * range_size : 0));
    self->saved.task = self->task;
    if (self->range_workers_reduce)
        self->encoders = piece_encoders_create(&self->out, &self->saved, self->size, self->memory);
}

static void receive_output(reducer *self)
{
    for (range_worker_chunk chunk; range_workers_receive(self->workers, &chunk);) {
        if (chunk.channel == MAIN_OUTPUT)
            writer_take(&self->out, chunk.data, chunk.size);
        else if (chunk.channel == CLAIMS)
            parallel_write_grant(self->shared_file, &chunk);
        else if (chunk.channel == SAVED_CHUNKS)
            saved_output_note(&self->saved, *(const saved_chunk *)(const void *)chunk.data);
        else if (chunk.channel == HEAVY_KEYS)
            task_stats_merge(own_task_stats(), wire_over(chunk.data, chunk.size));
        else if (chunk.channel == NAMED_OUTPUTS)
            named_outputs_take(chunk.data, chunk.size);
        else
            mr_buffer_append(&self->buffers[chunk.channel - FIRST_SPILLS]->segments, chunk.data,
                             chunk.size);
    }
}

/* Takes the ranges from first_range up to `end`. */
static void run_range_workers(reducer *self, size_t end, progress_span progress)
{
    const range_worker_work work = {begin_range_worker, run_range,           end_range_worker, self,
                                    .hidden = true,     .progress = progress};
    self->workers = range_workers_start(self->task, self->worker_count, self->ring_size,
                                        end - self->first_range, &work);
    if (!self->encoders)
        activity_watch(self->task);
    if (!self->range_workers_reduce && task_ok(self->task))
        reduce_stream(self, &self->from_range_workers);
    receive_output(self);
    range_workers_close(self->workers);
    self->first_range = end;
    self->earlier_workers += self->worker_count;
}

static void reduce_in_rounds(reducer *self)
{
    const size_t rounds = size_min(piece_encoders_rounds(self->encoders), self->ranges.count);
    const double half = 0.5 / (double)rounds;
    for (size_t round = 1; round <= rounds && task_ok(self->task); round++) {
        const double done = (double)round / (double)rounds;
        run_range_workers(self, self->ranges.count * round / rounds,
                          (progress_span){done - 2 * half, 1 - done + half});
        self->saved.file_count += self->worker_count;
        piece_encoders_run(self->encoders, round == rounds, (progress_span){done - half, 1 - done});
    }
}

static void reduce_with_range_workers(reducer *self)
{
    if (self->encoders)
        reduce_in_rounds(self);
    else
        run_range_workers(self, self->ranges.count, (progress_span){0});
    piece_encoders_free(self->encoders);
    saved_output_free(&self->saved);
    parallel_write_free(self->shared_file);
    ranges_free(&self->ranges);
}

static void reduce_alone(reducer *self)
{
    start_merging(self, self->memory);
    reduce_stream(self, merge_start(self->merging, &(key_range){0}));
    merge_free(self->merging);
    run_files_close(&self->files);
}

static bool merge_to_fit(reducer *self)
{
    return merge_down(&self->order, &self->files, &self->segments, self->memory, OWN_RUN_FILES);
}

static size_t count_descriptors(const reducer *self)
{
    return is_worth_range_workers(self) ? process_descriptor_count() : 0;
}

static void run_setup(reducer *self)
{
    activity_watch(self->task);
    size_t descriptors = count_descriptors(self);
    size_t threads = descriptors ? process_thread_count() : 0;
    self->step.job.reduce_setup(self->task);
    if (!descriptors)
        return;
    self->job_holds_descriptors |= count_descriptors(self) > descriptors;
    self->job_has_threads |= process_thread_count() > threads;
    activity_stop();
}

static void run_job_code(reducer *self)
{
    mr_task *task = self->task;
    const mr_job *job = &self->step.job;
    const emitter output = writer_emitter(&self->out);
    emitter outer =
        task_redirect(task, self->work->skipping.limit ? skipping_emitter(output) : output);
    self->job_has_threads = is_worth_range_workers(self) && process_thread_count() != 1;
    if (job->reduce_setup)
        run_setup(self);
    if (task_ok(task) && (!merge_needs_setup(self) || merge_to_fit(self)))
        plan_range_workers(self);
    if (self->worker_count)
        reduce_with_range_workers(self);
    activity_watch(task);
    if (!self->worker_count && task_ok(task))
        reduce_alone(self);
    if (job->reduce_cleanup)
        job->reduce_cleanup(task);
    task_redirect(task, outer);
}

/* A format with pieces is known to work in several processes at once. */
static bool may_fork_writers(const reducer *self, buffers_use use)
{
    const step *of = &self->step;
    for (size_t i = 0; use == FOR_NAMED_OUTPUTS && i < of->output_count; i++)
        if (!of->outputs[i].format->pieces)
            return false;
    return self->buffers[use] && (use == FOR_NAMED_OUTPUTS || of->output_format->pieces) &&
           self->task->info.cores >= MIN_FILE_WRITERS && is_worth_range_workers(self) &&
           !self->job_holds_descriptors && task_ok(self->task);
}

static void close_outputs(reducer *self)
{
    if (may_fork_writers(self, FOR_PARTITIONS)) {
        partition_writer_spill(&self->out);
        file_writers_run(self->buffers[FOR_PARTITIONS], self->memory);
    }
    writer_close(&self->out);
    if (may_fork_writers(self, FOR_NAMED_OUTPUTS))
        file_writers_run(self->buffers[FOR_NAMED_OUTPUTS], self->memory);
}

static void take_segments(reducer *self)
{
    const reduce_work *work = self->work;
    size_t maps = 0;
    for (size_t i = 0; i < work->segment_count; i++) {
        self->size += work->segments[i].size + work->segments[i].saved;
        self->records += work->segments[i].records;
        maps += i == 0 || work->segments[i].file != work->segments[i - 1].file;
        task_count(self->task, "REDUCE_SHUFFLE_BYTES",
                   work->segments[i].size + work->segments[i].index_size);
    }
    task_count(self->task, "SHUFFLED_MAPS", maps);
    task_count(self->task, "MERGED_MAP_OUTPUTS", maps);
    mr_buffer_append(&self->segments, work->segments, work->segment_count * sizeof(segment));
}

static void run(reducer *self)
{
    mr_task *task = self->task;
    self->files = (run_files){task, self->step.spill_codec, self->work->map_path,
                              self->work->context, .work_dir = task->info.work_dir};
    size_t writer_memory = self->work->memory / (self->step.partition_by ? 3 : 8);
    self->memory = self->work->memory - writer_memory;
    if (self->step.output_format->write_columns)
        self->memory -= size_min(COLUMN_WRITER_MEMORY, self->memory / 4);
    self->memory -= named_outputs_begin(task, &self->step, self->memory);
    if (fetch_segments(&self->files, &self->segments, self->memory) &&
        (merge_needs_setup(self) || merge_to_fit(self))) {
        self->walk = groups_create(&self->order, BY_JOB);
        activity_watch_values(&self->walk->source.values);
        heavy_keys_watch(self->walk, self->records);
        (self->step.partition_by ? writer_init_partitioned
                                 : writer_init_part)(&self->out, task, &self->step, writer_memory);
        self->buffers[FOR_NAMED_OUTPUTS] = named_outputs_buffers();
        if (self->step.partition_by)
            self->buffers[FOR_PARTITIONS] = partition_writer_buffers(&self->out);
        if (task_ok(task))
            run_job_code(self);
        close_outputs(self);
        count_records(self);
        activity_watch_values(NULL);
        groups_free(self->walk);
    }
    named_outputs_end();
}

static bool load_job(reducer *self)
{
    mr_task *task = self->task;
    size_t descriptors = count_descriptors(self);
    bool ok = step_open(task, &self->step) && shuffle_setup(task, &self->step, &self->order, NULL);
    self->job_holds_descriptors = count_descriptors(self) > descriptors;
    return ok;
}

bool reduce_task_run(mr_task *task, const reduce_work *work)
{
    reducer self = {.from_range_workers = {receive_merged}, .task = task, .work = work};
    take_segments(&self);
    if (is_worth_range_workers(&self))
        activity_stop(); /* an earlier attempt in this process may have left the thread */
    if (load_job(&self))
        run(&self);
    mr_buffer_free(&self.segments);
    key_codec_free(&self.order);
    step_free(&self.step);
    return task_ok(task);
}
