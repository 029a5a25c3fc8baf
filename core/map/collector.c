#include "map/collector.h"

#include "context/settings.h"
#include "context/task_thread.h"
#include "map/combiner_check.h"
#include "shuffle/partitioner.h"

enum {
    /* A larger buffer costs more in fresh pages and cache misses than it saves in merging. */
    DEFAULT_SORT_MEMORY = 32 << 20,
    RUNS_PER_LARGE_JOB = 64,
    SHORT_VALUE = 96,
    PAGE = 4096
};

/* Takes back from the byte count what was a timestamp's nanoseconds. */
static __attribute__((noinline)) bool check_size(collector *self, mr_value key, mr_value value)
{
    uint64_t size = record_data_size(key, value);
    self->bytes -= (uint64_t)key.size + value.size - size;
    return mr_check_record_size(self->task, size);
}

static inline bool accept_record(collector *self, mr_value *key, mr_value *value)
{
    if (MR_UNLIKELY(!key_codec_accept(self->order, key, value)))
        return false;
    uint64_t size = (uint64_t)key->size + value->size;
    self->bytes += size;
    return MR_LIKELY(size <= self->unchecked_size) || check_size(self, *key, *value);
}

static __attribute__((noinline)) void emit_to_sorter(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    if (!accept_record(self, &key, &value))
        return;
    self->records++;
    uint32_t partition = partition_of(task, self->step, key, value);
    pair record;
    if (key_codec_encode(self->order, key, value, &record))
        sorter_add(&self->sorted, partition, &record);
    if (MR_UNLIKELY(self->sorted.room < self->pause_room))
        self->pause_requested = true;
}

/* A faster emit_to_sorter for short byte keys with numeric values and one reducer. */
static void emit_number_to_sorter(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    if (MR_UNLIKELY(key.tag != self->key_tag || value.tag != self->value_tag ||
                    key.size - 1 >= SORTER_SHORT_KEY ||
                    self->sorted.room < self->pause_room + SORTER_SHORT_ROOM)) {
        emit_to_sorter(task, key, value);
        return;
    }
    self->records++;
    self->bytes += key.size;
    put_bytes(sorter_next_key(&self->sorted), key.data, key.size);
    sorter_add_number(&self->sorted, 0, key.size, value);
}

/* Called when the queue is full. If it cannot grow, it goes to the sorter uncombined. */
static __attribute__((noinline)) void grow_or_drain_queue(collector *self)
{
    self->pause_requested = true;
    if (!combine_queue_extend(&self->table.queue))
        combine_table_drain(&self->table, false);
}

MR_INLINE void enqueue(collector *self, slot_key key, bool is_short, uint32_t partition,
                       uint64_t value)
{
    combine_queue *queue = &self->table.queue;
    const uint32_t hash = is_short ? short_key_hash(key, partition, queue->seed)
                                   : slot_key_hash(key, partition, queue->seed);
    if (MR_UNLIKELY(!combine_queue_add(queue, key, hash, partition, value)))
        grow_or_drain_queue(self);
}

/* Loads 16 bytes whatever the key's size: a branch on the size would be mispredicted for most
 * words. The caller checks that all 16 lie in one page, so the load cannot fault. */
__attribute__((no_sanitize("address"))) static inline slot_key load_short_key(const char *key,
                                                                              size_t size)
{
    static const uint64_t masks[4] = {UINT64_MAX, UINT64_MAX, 0, 0};
    typedef uint64_t unaligned_word __attribute__((aligned(1), may_alias));
    const unaligned_word *words = (const unaligned_word *)key;
    const unaligned_word *mask = (const unaligned_word *)((const char *)masks + 16 - size);
    return (slot_key){words[0] & mask[0], (words[1] & mask[1]) | (uint64_t)(size + 1) << 56};
}

static inline bool can_overread(const char *key, size_t size)
{
    return MR_LIKELY(size - 1 < SHORT_KEY) && MR_LIKELY((uintptr_t)key % PAGE < PAGE - SHORT_KEY);
}

static slot_key make_key(collector *self, const pair *of)
{
    if (can_overread(of->key, of->key_size))
        return load_short_key(of->key, of->key_size);
    if (of->key_size > SHORT_KEY)
        return combine_queue_long_key(&self->table.queue, of->key, of->key_size);
    char padded[16] = {0};
    memcpy(padded, of->key, of->key_size);
    return load_short_key(padded, of->key_size);
}

static inline void check_share(collector *self)
{
    const combine_queue *queue = &self->table.queue;
    if (MR_UNLIKELY(queue->bytes.size > queue->batch_bytes)) {
        self->pause_requested = true;
        if (queue->bytes.size > queue->share)
            combine_table_drain(&self->table, false);
    }
}

static __attribute__((noinline)) void emit_to_table(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    combine_table *table = &self->table;
    if (!accept_record(self, &key, &value))
        return;
    uint32_t partition =
        table->values.partitions_late ? 0 : partition_of(task, self->step, key, value);
    pair record;
    if (!key_codec_encode(self->order, key, value, &record))
        return;
    const slot_key queued = make_key(self, &record);
    enqueue(self, queued, false, partition,
            tag_has_data(value.tag) ? combine_queue_bytes(&table->queue, value)
                                    : (uint64_t)value.integer);
    check_share(self);
}

/* The two as they are passed, in one register. */
static inline uint64_t size_and_tag(mr_value value)
{
    uint64_t words[2];
    memcpy(words, &value, sizeof words);
    return words[1];
}

/* A faster emit_to_table for short byte keys with numeric values and no partitioner call. */
static void emit_number_to_table(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    const uint64_t size = size_and_tag(key) ^ self->key_word;
    if (MR_UNLIKELY(size_and_tag(value) != self->value_word || !can_overread(key.data, size))) {
        emit_to_table(task, key, value);
        return;
    }
    self->bytes += size;
    enqueue(self, load_short_key(key.data, size), true, 0, (uint64_t)value.integer);
}

/* The same for integer keys. */
static void emit_integers_to_table(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    if (MR_UNLIKELY(size_and_tag(key) != self->key_word ||
                    size_and_tag(value) != self->value_word)) {
        emit_to_table(task, key, value);
        return;
    }
    const integer_key bytes = integer_key_of(key.integer);
    const slot_key words = {bytes.first | bytes.rest << 8,
                            bytes.rest >> 56 | (uint64_t)(bytes.size + 1) << 56};
    enqueue(self, words, true, 0, (uint64_t)value.integer);
}

MR_INLINE bool pack_value(mr_task *task, const mr_type *type, mr_value key, mr_value object,
                          mr_buffer *out)
{
    const size_t start = out->size;
    if (MR_UNLIKELY(!type->serde->pack(task, type, object.data, object.size, out)))
        return task_expect(task, false, type->serde->name) ||
               mr_fail_context(task, "emitting a value");
    mr_buffer_reserve(out, PAIR_SLACK);
    const uint64_t size = key.size + (out->size - start);
    return MR_LIKELY(size <= task->record_limit) || mr_check_record_size(task, size);
}

/* Takes a short key, and the value that has just been added to the queue's bytes. */
MR_INLINE void enqueue_bytes(collector *self, const char *key, size_t key_size, size_t start)
{
    const size_t size = self->table.queue.bytes.size - start;
    self->bytes += key_size + size;
    enqueue(self, load_short_key(key, key_size), true, 0, (uint64_t)start << 32 | size);
}

/* A faster emit_to_table for short byte keys, which packs a C object straight into the queue. */
static __attribute__((noinline)) void emit_object_to_table(mr_task *task, mr_value key,
                                                           mr_value value)
{
    collector *self = task->sink;
    mr_buffer *queued = &self->table.queue.bytes;
    const mr_type *type = self->order->value_type;
    const size_t start = queued->size;
    if (MR_UNLIKELY(value.tag != MR_OBJECT || !type->serde->pack || !is_task_thread ||
                    key.tag != self->key_tag || !can_overread(key.data, key.size))) {
        emit_to_table(task, key, value);
    } else if (pack_value(task, type, key, value, queued)) {
        enqueue_bytes(self, key.data, key.size, start);
        check_share(self);
    } else {
        queued->size = start;
    }
}

/* The same for values that have bytes. A short one needs no call. */
static void emit_bytes_to_table(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    combine_queue *queue = &self->table.queue;
    const uint64_t key_size = size_and_tag(key) ^ self->key_word;
    const uint64_t size = size_and_tag(value) ^ self->value_word;
    const size_t start = queue->bytes.size;
    if (MR_UNLIKELY(size > SHORT_VALUE || !can_overread(key.data, key_size) ||
                    start + SHORT_VALUE + PAIR_SLACK >= queue->bytes.capacity ||
                    start + SHORT_VALUE > queue->batch_bytes)) {
        emit_object_to_table(task, key, value);
        return;
    }
    char *to = queue->bytes.data + start;
    queue->bytes.size = start + size;
    if (size <= SHORT_VALUE / 2) {
        put_bytes(to, value.data, size);
    } else {
        memcpy(to, value.data, SHORT_VALUE / 2);
        memcpy(to + size - SHORT_VALUE / 2, value.data + size - SHORT_VALUE / 2, SHORT_VALUE / 2);
    }
    enqueue_bytes(self, key.data, key_size, start);
}

static emit_fn *choose_emit(const collector *self)
{
    if (!self->uses_table)
        return self->order->keys == KEY_BYTES && !tag_has_data(self->value_tag) &&
                       self->step->reducers == 1 && self->unchecked_size >= SORTER_SHORT_KEY
                   ? emit_number_to_sorter
                   : emit_to_sorter;
    if ((!self->table.values.partitions_late && self->step->reducers > 1) ||
        self->task->record_limit < SHORT_KEY + SHORT_VALUE)
        return emit_to_table;
    const bool has_data = tag_has_data(self->value_tag);
    if (self->order->keys == KEY_BYTES)
        return has_data ? emit_bytes_to_table : emit_number_to_table;
    return self->order->keys == KEY_INTEGER && !has_data ? emit_integers_to_table : emit_to_table;
}

static void emit_and_pause(mr_task *task, mr_value key, mr_value value)
{
    collector *self = task->sink;
    choose_emit(self)(task, key, value);
    if (self->pause_requested && task_ok(task))
        collector_pause(self);
}

emitter collector_emitter(collector *self)
{
    return (emitter){self->step->job.combine_in_emit ? emit_and_pause : choose_emit(self), self};
}

static void use_sorter_alone(collector *self)
{
    self->uses_table = false;
    size_t for_late_output = 0;
    if (combiner_is_late(self->combine.combiner)) {
        for_late_output = size_min(self->memory / 4, self->sort_memory);
        self->combine.late_output =
            (sorter){self->order, &self->out, .partitions = self->sorted.partitions};
        sorter_resize(&self->combine.late_output, for_late_output);
    }
    sorter_resize(&self->sorted, size_min(self->memory - for_late_output, self->sort_memory));
    if (self->combine.combiner->combine)
        self->pause_room = self->sorted.room / 8;
}

/* Even the many maps of many workers each fill it twice, or their buffers would hold all the input.
 */
static size_t useful_sort_memory(mr_task *task)
{
    const size_t maps = mr_property_size(task, SETTING_MAP_COUNT, 0);
    return size_max(DEFAULT_SORT_MEMORY, mr_property_size(task, SETTING_INPUT_SIZE, 0) /
                                             size_max(RUNS_PER_LARGE_JOB, 2 * maps));
}

void collector_init(collector *self, const step *of, key_codec *order,
                    const collector_options *options)
{
    mr_task *task = order->task;
    const mr_combiner *combiner = &of->combiner;
    *self = (collector){.task = task,
                        .step = of,
                        .order = order,
                        .key_tag = order->key_tag,
                        .value_tag = order->value_tag,
                        .key_word = size_and_tag((mr_value){.tag = order->key_tag}),
                        .value_word = size_and_tag((mr_value){.tag = order->value_tag}),
                        .unchecked_size = tag_has_nanoseconds(order->key_tag) ||
                                                  tag_has_nanoseconds(order->value_tag)
                                              ? 0
                                              : mr_record_limit(task),
                        .memory = options->memory,
                        .sort_memory = useful_sort_memory(task),
                        .out = {task, options->path, (uint32_t)task->info.number, of->spill_codec,
                                .segments = options->segments},
                        .sorted = {order, &self->out, .partitions = (uint32_t)of->reducers},
                        .combine = {order, combiner, .step = of,
                                    .plan = (combine_plan)mr_property_long(
                                        task, SETTING_COMBINE_PLAN, COMBINE_FREELY)}};
    /* The table would reorder the values of different keys that compare as equal. Its logs
     * hold numbers of 64 bits, which a timestamp exceeds. */
    self->uses_table = combiner->combine && !combiner_is_late(combiner) &&
                       !tag_has_nanoseconds(order->value_tag) && key_codec_is_exact(order) &&
                       !options->unbatched && self->combine.plan == COMBINE_FREELY;
    if (!self->uses_table) {
        use_sorter_alone(self);
        return;
    }
    sorter_resize(&self->sorted, size_min(self->memory / 8, self->sort_memory));
    combine_table_init(&self->table, &self->combine, &self->sorted,
                       self->memory - self->sorted.memory.size);
}

static void spill(collector *self)
{
    bool combines = self->combine.combiner->combine && !self->uses_table;
    sorter_drain_fn *drain =
        self->combine.plan == COMBINE_FREELY ? combine_sorted : combine_as_planned;
    sorter_spill(&self->sorted, combines ? drain : NULL, &self->combine);
    if (combiner_is_late(self->combine.combiner))
        sorter_spill(&self->combine.late_output, NULL, NULL);
}

static void close_table(collector *self)
{
    combine_table_drain(&self->table, true);
    self->records += self->table.all_records;
    combine_table_free(&self->table);
    spill(self);
}

void collector_pause(collector *self)
{
    self->pause_requested = false;
    if (!self->uses_table) {
        if (self->sorted.room < self->pause_room)
            spill(self);
        return;
    }
    combine_table_process_queue(&self->table);
    if (self->table.gave_up) {
        close_table(self);
        use_sorter_alone(self);
    }
}

/* The fixed number of bytes that a type's SerDe adds to each value. */
static uint64_t serialised_overhead(mr_task *task, const mr_type *type)
{
    if (type->tag >= MR_ENCODED || !type->serde->write)
        return 0;
    mr_buffer written = {0};
    type->serde->write(
        task, type, tag_has_data(type->tag) ? mr_slice(type->tag, "", 0) : mr_number(type->kind, 0),
        &written);
    free(written.data);
    return written.size;
}

static void add_counters(collector *self)
{
    mr_task *task = self->task;
    uint64_t overhead = serialised_overhead(task, self->step->key_type) +
                        serialised_overhead(task, self->step->value_type);
    task_count(task, "MAP_OUTPUT_RECORDS", self->records);
    task_count(task, "MAP_OUTPUT_BYTES", self->bytes + self->records * overhead);
    task_count(task, "MAP_OUTPUT_MATERIALIZED_BYTES", self->out.bytes);
    task_count(task, "COMBINE_INPUT_RECORDS", self->combine.records_in);
    task_count(task, "COMBINE_OUTPUT_RECORDS", self->combine.records_out);
    task_count(task, "SPILLED_RECORDS", self->out.records);
}

bool collector_close(collector *self)
{
    if (self->uses_table && task_ok(self->task)) {
        combine_table_process_queue(&self->table);
        close_table(self);
    }
    spill(self);
    run_writer_close(&self->out);
    if (task_ok(self->task))
        add_counters(self);
    combine_table_free(&self->table);
    sorter_free(&self->sorted);
    combine_state_free(&self->combine);
    return task_ok(self->task);
}
