#include "map/combine_table.h"

enum {
    KEYS_TO_DECIDE = 1 << 18,
    MAX_RECORDS = 1 << 30, /* so that a slot's count cannot overflow */
    /* How many records ahead a bucket is prefetched and then searched, and a slot and then its long
     * key are prefetched. */
    BUCKET_DISTANCE = QUEUE_SLACK,
    SEARCH_DISTANCE = 80,
    SLOT_DISTANCE = 64,
    KEY_DISTANCE = 32
};

typedef enum value_form { COUNTED, NUMBERS, BYTES } value_form;

static void send_queued(combine_table *self, const queued_record *record)
{
    const uint32_t tag = self->values.tag;
    combine_values_send(&self->values, &record->key, self->queue.bytes.data, record->partition,
                        combine_queue_value(&self->queue, record, tag, tag_has_data(tag)));
}

/* Returns 0 if the table is full, and the record has gone to the sorter. */
static __attribute__((noinline)) uint32_t find_or_add_slot(combine_table *self,
                                                           const queued_record *record)
{
    const uint32_t number =
        key_slots_find_or_add(&self->keys, &record->key, record->partition, self->queue.bytes.data);
    if (!number) {
        self->passed++;
        send_queued(self, record);
    }
    return number;
}

/* It may lie in two cache lines. */
MR_INLINE void prefetch_slot(const key_slot *slot)
{
    __builtin_prefetch(&slot->key, 1);
    __builtin_prefetch(&slot->count, 1);
}

MR_INLINE void prefetch_long_key(const key_slots *keys, const key_slot *slot)
{
    const char *key = slot_key_bytes(&slot->key, keys->memory.data);
    __builtin_prefetch(key);
    __builtin_prefetch(key + 2 * SHORT_KEY);
}

/* Each iteration prefetches for later records. The CPU would drop most of a burst of prefetches. */
MR_INLINE void process_records(combine_table *self, value_form form, bool has_long_keys)
{
    key_slot *slots = self->keys.slots;
    const slot_index index = self->keys.index;
    queued_record *record = self->queue.records;
    const queued_record *end = self->queue.at;
    for (size_t i = 0; i < BUCKET_DISTANCE; i++)
        __builtin_prefetch(index_bucket(index, record[i].hash));
    for (size_t i = 0; i < SEARCH_DISTANCE; i++) {
        record[i].likely_slot = index_likely_slot(index, record[i].hash);
        prefetch_slot(&slots[record[i].likely_slot]);
    }
    for (; record < end; record++) {
        __builtin_prefetch(index_bucket(index, record[BUCKET_DISTANCE].hash));
        record[SEARCH_DISTANCE].likely_slot =
            index_likely_slot(index, record[SEARCH_DISTANCE].hash);
        prefetch_slot(&slots[record[SLOT_DISTANCE].likely_slot]);
        if (has_long_keys)
            prefetch_long_key(&self->keys, &slots[record[KEY_DISTANCE].likely_slot]);
        uint32_t number = record->likely_slot;
        key_slot *slot = &slots[number];
        if (MR_UNLIKELY(!(has_long_keys
                              ? slot_holds_key(&self->keys, slot, &record->key, record->partition,
                                               self->queue.bytes.data)
                              : slot_holds_short_key(slot, &record->key, record->partition)))) {
            number = find_or_add_slot(self, record);
            if (!number)
                continue;
            slot = &slots[number];
        }
        if (form == COUNTED)
            slot->count++;
        else
            combine_values_append(
                &self->values, slot, number,
                combine_queue_value(&self->queue, record, self->values.tag, form == BYTES),
                form == BYTES);
    }
}

/* There is a copy of the loop for each case, so that none pays for the others. A few long keys are
 * left to find_or_add_slot. */
MR_INLINE void process_in_form(combine_table *self, value_form form)
{
    if (self->queue.long_keys > combine_queue_count(&self->queue) / 32)
        process_records(self, form, true);
    else
        process_records(self, form, false);
}

static void drain_slots(combine_table *self, bool combine)
{
    combine_values_drain(&self->values, combine);
    key_slots_clear(&self->keys);
    self->records = 0;
    self->passed = 0;
}

static void clear_queue(combine_table *self)
{
    self->all_records += combine_queue_count(&self->queue);
    combine_queue_clear(&self->queue);
}

static bool is_mostly_distinct(const combine_table *self)
{
    const uint64_t distinct = self->keys.count + self->passed;
    return self->records < distinct + distinct / 4;
}

/* Whether a full table now passes on a clearly larger share of the records than it has on average,
 * counting its own keys. It then holds the wrong keys. */
static bool is_stale(const combine_table *self, uint64_t passed, uint64_t records)
{
    return (double)passed * (double)self->records >
           1.25 * (double)(self->keys.count + self->passed) * (double)records;
}

void combine_table_process_queue(combine_table *self)
{
    if (!self->values.logs && !combine_queue_has_one_number(&self->queue)) {
        drain_slots(self, true);
        combine_values_start_logs(&self->values);
    }
    const size_t count = combine_queue_count(&self->queue);
    const uint64_t passed = self->passed;
    key_slots_reserve(&self->keys, count);
    if (!self->values.logs) {
        self->values.number = self->queue.any_bits;
        process_in_form(self, COUNTED);
    } else if (tag_has_data(self->values.tag)) {
        process_in_form(self, BYTES);
    } else {
        process_in_form(self, NUMBERS);
    }
    self->records += count;
    clear_queue(self);
    const bool full = self->passed > passed;
    if (self->values.is_starved || self->records >= MAX_RECORDS ||
        ((full || self->keys.count >= KEYS_TO_DECIDE) && is_mostly_distinct(self)) ||
        (full && is_stale(self, self->passed - passed, count))) {
        self->gave_up |= is_mostly_distinct(self);
        drain_slots(self, true);
    }
}

void combine_table_drain(combine_table *self, bool combine)
{
    drain_slots(self, combine);
    for (const queued_record *record = self->queue.records; record < self->queue.at; record++)
        send_queued(self, record);
    clear_queue(self);
}

void combine_table_init(combine_table *self, combine_state *combine, sorter *out, size_t memory)
{
    *self = (combine_table){0};
    combine_queue_init(&self->queue, memory / 8);
    /* A sixteenth is left for the combiner's results. */
    key_slots_init(&self->keys, memory / 16 * 13, self->queue.seed);
    combine_values_init(&self->values, &self->keys, combine, out);
}

void combine_table_free(combine_table *self)
{
    combine_queue_free(&self->queue);
    key_slots_free(&self->keys);
    combine_values_free(&self->values);
    *self = (combine_table){0};
}
