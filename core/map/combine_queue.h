/*
 * combine_queue.h - the records that a map has emitted and the combine table has yet to take.
 *
 * The table takes them between calls to the map function, so the combiner never runs inside one.
 * Taking many at once also lets it prefetch.
 */
#ifndef CORE_COMBINE_QUEUE_H
#define CORE_COMBINE_QUEUE_H

#include "map/key_slots.h"

/* This many records may be read, and their hashes overwritten, after the queue's last. */
enum { QUEUE_SLACK = 128 };

typedef struct queued_record {
    slot_key key;
    uint64_t value; /* a number's bits, or an offset and size in the queue's bytes */
    union {
        uint32_t hash;
        uint32_t likely_slot; /* once the table has looked it up */
    };
    uint32_t partition;
} queued_record;

typedef struct combine_queue {
    queued_record *at;
    queued_record *stop; /* on reaching it, call combine_queue_extend */
    uint64_t seed;
    /* The bits that are set in any, and in all, of the values so far. */
    uint64_t any_bits;
    uint64_t all_bits;
    mr_buffer bytes; /* of long keys and of values */
    size_t long_keys;
    queued_record *records;
    size_t capacity;
    size_t batch_bytes; /* with more, it should be taken though it has few records */
    size_t share;       /* of the memory, for the records and again for their bytes */
} combine_queue;

void combine_queue_init(combine_queue *self, size_t memory);
void combine_queue_free(combine_queue *self);
void combine_queue_clear(combine_queue *self);
/* Makes room for more records inside one map call. False once that would take too much memory. */
bool combine_queue_extend(combine_queue *self);
slot_key combine_queue_long_key(combine_queue *self, const char *key, size_t size);

static inline size_t combine_queue_count(const combine_queue *self)
{
    return (size_t)(self->at - self->records);
}

/* Whether every record that was ever queued had the same number for its value. */
static inline bool combine_queue_has_one_number(const combine_queue *self)
{
    return !(self->any_bits & ~self->all_bits);
}

/* Appends a value's bytes, and returns their offset and size in one word. */
MR_INLINE uint64_t combine_queue_bytes(combine_queue *self, mr_value value)
{
    char *to = mr_buffer_reserve(&self->bytes, (size_t)value.size + PAIR_SLACK);
    const uint64_t place = (uint64_t)self->bytes.size << 32 | value.size;
    self->bytes.size += value.size;
    put_bytes(to, value.data, value.size);
    return place;
}

static inline mr_value combine_queue_value(const combine_queue *self, const queued_record *record,
                                           uint32_t tag, bool has_data)
{
    if (has_data)
        return mr_slice(tag, self->bytes.data + (record->value >> 32), (uint32_t)record->value);
    return (mr_value){.integer = (int64_t)record->value, .tag = tag};
}

/* Returns false if the queue has no room for another. */
MR_INLINE bool combine_queue_add(combine_queue *self, slot_key key, uint32_t hash,
                                 uint32_t partition, uint64_t value)
{
    queued_record *record = self->at;
    *record = (queued_record){key, value, {hash}, partition};
    self->any_bits |= value;
    self->at = record + 1;
    self->all_bits &= value;
    return record + 1 != self->stop;
}

#endif
