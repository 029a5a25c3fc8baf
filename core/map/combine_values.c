#include "map/combine_values.h"

#include "shuffle/partitioner.h"

enum {
    MIN_VALUES_PER_KEY = 3,
    /* Beyond this for all logs, fresh pages cost more than the combiner's calls do. */
    AMPLE_LOG_MEMORY = 32 << 20,
    MAX_FIRST_LOG_SIZE = 32 << 10
};

MR_INLINE void send_record(combine_values *self, const slot_key *key, const char *base,
                           uint32_t partition, mr_value value)
{
    sorter *out = self->out;
    pair record = slot_key_pair(key, base);
    if (!slot_key_is_long(key) && !tag_has_data(value.tag) && !self->partitions_late &&
        out->room >= SORTER_SHORT_ROOM) {
        memcpy(sorter_next_key(out), key, sizeof *key);
        sorter_add_number(out, partition, record.key_size, value);
        return;
    }
    key_codec *order = self->combine->order;
    if (self->partitions_late)
        partition =
            partition_of(order->task, self->combine->step,
                         key_codec_key(order, &record, &self->partition_key_scratch), value);
    char word[VALUE_WORD_SIZE];
    record.value = value_encode(value, word, &record.value_size);
    sorter_add(out, partition, &record);
}

void combine_values_send(combine_values *self, const slot_key *key, const char *base,
                         uint32_t partition, mr_value value)
{
    send_record(self, key, base, partition, value);
}

static void send_value(combine_values *self, uint32_t number, mr_value value)
{
    const key_slot *slot = &self->keys->slots[number];
    send_record(self, &slot->key, self->keys->memory.data, slot->partition, value);
}

static inline uint32_t entry_place(const char *at)
{
    uint16_t place;
    memcpy(&place, at, sizeof place);
    return place;
}

MR_INLINE mr_value entry_value(const char *at, uint32_t tag, bool has_data)
{
    at += sizeof(uint16_t);
    if (!has_data)
        return (mr_value){.integer = (int64_t)load_64(at), .tag = tag};
    uint32_t size;
    memcpy(&size, at, sizeof size);
    return mr_slice(tag, at + sizeof size, size);
}

static inline uint32_t first_slot_of_log(uint32_t number)
{
    return number - number % LOG_SLOTS;
}

/* Empties the log of the slots from `first` into the sorter. */
static void send_log(combine_values *self, value_log *log, uint32_t first)
{
    const bool has_data = tag_has_data(self->tag);
    for (const char *at = log->start; at != log->at;) {
        const mr_value value = entry_value(at, self->tag, has_data);
        const uint32_t number = first + entry_place(at);
        self->keys->slots[number].count = 0;
        send_value(self, number, value);
        at += log_entry_size(value, has_data);
    }
    log->at = log->start;
    log->count = 0;
}

static __attribute__((noinline)) void send_result(combine_values *self, mr_value value)
{
    if (self->results.count)
        send_log(self, &self->results, first_slot_of_log(self->slot));
    self->results.end = self->results.start;
    send_value(self, self->slot, value);
}

/* Results that fill most of the log are sent on. Combining them again and again would take
 * quadratic time. */
MR_INLINE void keep_result(combine_values *self, mr_value value, bool has_data)
{
    if (log_has_room(&self->results, value, has_data) &&
        self->results.count < MAX_LOG_ENTRIES / 3 * 2) {
        self->keys->slots[self->slot].count++;
        log_append(&self->results, self->slot, value, has_data, false);
    } else {
        send_result(self, value);
    }
}

static __attribute__((noinline)) void take_any_result(mr_task *task, mr_value key, mr_value value)
{
    combine_values *self = task->sink;
    const pair given = slot_key_pair(&self->keys->slots[self->slot].key, self->keys->memory.data);
    pair result;
    if (combine_accept(self->combine, &given, key, value, &result))
        keep_result(self, key_codec_value(self->combine->order, &result), tag_has_data(self->tag));
}

MR_INLINE void take_result(mr_task *task, mr_value key, mr_value value, bool has_data)
{
    combine_values *self = task->sink;
    const mr_value given = self->source.key;
    if (MR_UNLIKELY(key.integer != given.integer || key.size != given.size ||
                    key.tag != given.tag || value.tag != self->tag ||
                    (has_data && (uint64_t)key.size + value.size > task->record_limit))) {
        take_any_result(task, key, value);
        return;
    }
    self->combine->records_out++;
    keep_result(self, value, has_data);
}

static void take_number(mr_task *task, mr_value key, mr_value value)
{
    take_result(task, key, value, false);
}

static void take_bytes(mr_task *task, mr_value key, mr_value value)
{
    take_result(task, key, value, true);
}

/* Returns the emitter to restore. */
static emitter take_results(combine_values *self, size_t room)
{
    char *start = mr_buffer_reserve(&self->result_memory, room + PAIR_SLACK);
    self->results = (value_log){start, start + room, start, 0};
    return task_redirect(self->combine->order->task,
                         (emitter){tag_has_data(self->tag) ? take_bytes : take_number, self});
}

/* Calls the combiner on the present slot's values, which are in self->source. */
MR_INLINE void call_combiner(combine_values *self, uint32_t count)
{
    key_codec *order = self->combine->order;
    const pair held = slot_key_pair(&self->keys->slots[self->slot].key, self->keys->memory.data);
    const mr_value key = key_codec_key(order, &held, &self->key_scratch);
    value_source_set_key(&self->source, key);
    self->combine->records_in += count;
    if (MR_LIKELY(task_ok(order->task)))
        self->combine->combiner->combine(order->task, key, &self->source.values);
}

MR_INLINE void group_entries(const value_log *log, mr_value **next, uint32_t tag, bool has_data)
{
    for (const char *at = log->start, *end = log->at; at != end;) {
        const mr_value value = entry_value(at, tag, has_data);
        __builtin_prefetch(at + 1024);
        *next[entry_place(at)]++ = value;
        at += log_entry_size(value, has_data);
    }
}

/* Replaces the log's values with the combiner's output, if that fits in `room` bytes, and
 * otherwise sends that on. */
static void combine_log(combine_values *self, value_log *log, uint32_t first, size_t room)
{
    const bool has_data = tag_has_data(self->tag);
    const size_t slot_count = size_min(LOG_SLOTS, self->keys->count + 1 - first);
    key_slot *slots = &self->keys->slots[first];
    mr_value *next[LOG_SLOTS];
    mr_value *values = self->grouped;
    for (size_t i = 0; i < slot_count; i++) {
        next[i] = values;
        values += slots[i].count;
        slots[i].count = 0;
    }
    if (has_data)
        group_entries(log, next, self->tag, true);
    else
        group_entries(log, next, self->tag, false);

    const emitter outer = take_results(self, room);
    values = self->grouped;
    for (uint32_t i = 0; i < slot_count; values = next[i++]) {
        const uint32_t count = (uint32_t)(next[i] - values);
        self->slot = first + i;
        self->source.values = (mr_values){values, next[i]};
        if (count > 1)
            call_combiner(self, count);
        else if (count)
            keep_result(self, *values, has_data);
    }
    task_redirect(self->combine->order->task, outer);
    const size_t size = (size_t)(self->results.at - self->results.start);
    memcpy(log->start, self->results.start, size);
    log->at = log->start + size;
    log->count = self->results.count;
}

static size_t log_capacity(const value_log *log)
{
    return (uintptr_t)log->end - (uintptr_t)log->start;
}

/* How large a full log should become, given the size of its next entry. It gets there in steps,
 * since the logs of rare keys never fill. */
static size_t next_capacity(const combine_values *self, const value_log *log, uint32_t first,
                            size_t added)
{
    const key_slots *keys = self->keys;
    const size_t capacity = log_capacity(log);
    const size_t typical = ((uintptr_t)log->at - (uintptr_t)log->start + added) / (log->count + 1);
    const size_t per_key =
        size_clamp(size_min(AMPLE_LOG_MEMORY, keys->memory.size / 3) / (keys->count * typical),
                   MIN_VALUES_PER_KEY, MAX_VALUES_PER_KEY);
    size_t wanted = per_key * size_min(LOG_SLOTS, keys->count + 1 - first) * typical;
    if (wanted > 8 * capacity + capacity / 2)
        wanted = 4 * capacity;
    wanted = size_max(wanted, size_min(2 * (size_t)LOG_SLOTS * typical, MAX_FIRST_LOG_SIZE));
    return size_min(size_max(wanted, 4 * added), keys->memory.size / 8);
}

static bool grow_log(combine_values *self, value_log *log, size_t capacity)
{
    char *start = key_slots_allocate(self->keys, capacity);
    if (!start)
        return false;
    const size_t size = (uintptr_t)log->at - (uintptr_t)log->start;
    if (size)
        memcpy(start, log->start, size);
    *log = (value_log){start + size, start + capacity, start, log->count};
    return true;
}

void combine_values_append_slowly(combine_values *self, uint32_t slot, mr_value value)
{
    const bool has_data = tag_has_data(self->tag);
    const uint32_t first = first_slot_of_log(slot);
    value_log *log = &self->logs[slot / LOG_SLOTS];
    const size_t wanted = next_capacity(self, log, first, log_entry_size(value, has_data));
    const bool lacks_memory = wanted > log_capacity(log) / 4 * 5 && !grow_log(self, log, wanted);
    if (log->count && !log_has_room(log, value, has_data))
        combine_log(self, log, first, log_capacity(log) / 3 * 2);
    if (log_has_room(log, value, has_data)) {
        self->is_starved |= lacks_memory && !log->count;
        self->keys->slots[slot].count++;
        log_append(log, slot, value, has_data, true);
    } else {
        self->is_starved |= lacks_memory;
        send_log(self, log, first);
        send_value(self, slot, value);
    }
}

static bool refill_repeats(value_source *source)
{
    combine_values *self = (combine_values *)source;
    const uint32_t count = (uint32_t)size_min(self->repeats_left, PAIR_BATCH);
    self->repeats_left -= count;
    if (count)
        source->values = (mr_values){self->grouped, self->grouped + count};
    return count;
}

static void drain_counts(combine_values *self, bool combine)
{
    const mr_value value = {.integer = (int64_t)self->number, .tag = self->tag};
    for (size_t i = 0; i < PAIR_BATCH; i++)
        self->grouped[i] = value;
    const emitter outer = take_results(self, 0);
    for (self->slot = 1; self->slot <= self->keys->count; self->slot++) {
        const uint32_t count = self->keys->slots[self->slot].count;
        if (combine && count > 1) {
            self->repeats_left = count;
            refill_repeats(&self->source);
            call_combiner(self, count);
        } else {
            for (uint32_t i = 0; i < count; i++)
                send_value(self, self->slot, value);
        }
    }
    self->repeats_left = 0;
    task_redirect(self->combine->order->task, outer);
}

void combine_values_drain(combine_values *self, bool combine)
{
    self->is_starved = false;
    if (!self->logs) {
        drain_counts(self, combine);
        return;
    }
    for (uint32_t first = 0; first <= self->keys->count; first += LOG_SLOTS) {
        value_log *log = &self->logs[first / LOG_SLOTS];
        if (combine && log->count)
            combine_log(self, log, first, 0);
        send_log(self, log, first);
        *log = (value_log){0};
    }
}

void combine_values_start_logs(combine_values *self)
{
    key_slots *keys = self->keys;
    keys->max_key_bytes = keys->memory.size / 3;
    self->logs =
        mr_alloc((keys->max_key_bytes / sizeof(key_slot) / LOG_SLOTS + 1) * sizeof *self->logs);
}

void combine_values_init(combine_values *self, key_slots *keys, combine_state *combine, sorter *out)
{
    const step *of = combine->step;
    *self = (combine_values){.source.refill = refill_repeats,
                             .keys = keys,
                             .combine = combine,
                             .out = out,
                             .tag = combine->order->value_tag,
                             .partitions_late = of->partitioner.key_only && of->reducers > 1,
                             .grouped = mr_resize(NULL, MAX_LOG_ENTRIES, sizeof(mr_value))};
    if (tag_has_data(self->tag))
        combine_values_start_logs(self);
}

void combine_values_free(combine_values *self)
{
    free(self->logs);
    free(self->grouped);
    mr_buffer_free(&self->key_scratch);
    mr_buffer_free(&self->partition_key_scratch);
    mr_buffer_free(&self->result_memory);
}
