/*
 * combine_values.h - the combine table's values, and the combiner's calls on them.
 *
 * While every value is the same number, as in any count, the slots only count them. Otherwise each
 * run of LOG_SLOTS slots has a log, to which their values are appended. A full log is grouped by
 * slot within the CPU's cache, the combiner runs once for each key, and its results start the log
 * again. So a record touches no memory at random but its slot, and one call takes many values.
 *
 * For any key, the sorter's values are older than these, so a log is only ever sent on whole.
 */
#ifndef CORE_COMBINE_VALUES_H
#define CORE_COMBINE_VALUES_H

#include "map/key_slots.h"
#include "shuffle/combine.h"

enum {
    LOG_SLOTS = 512,
    MAX_VALUES_PER_KEY = 16,
    MAX_LOG_ENTRIES = LOG_SLOTS * MAX_VALUES_PER_KEY,
    LOG_PREFETCH_BYTES = 96
};

/* An entry is 16 bits for its slot, and then a number's 64 bits, or a size in 32 and the bytes. */
typedef struct value_log {
    char *at;
    char *end;
    char *start;
    size_t count;
} value_log;

typedef struct combine_values {
    value_source source; /* first, for its refill */
    key_slots *keys;
    combine_state *combine;
    sorter *out;
    uint32_t tag;
    bool partitions_late; /* partitions are found once per key, as it leaves the table */
    uint64_t number;      /* every value, as long as there are no logs */
    value_log *logs;
    bool is_starved; /* a log was sent on for want of memory */
    mr_value *grouped;
    mr_buffer key_scratch;
    mr_buffer partition_key_scratch;

    /* The present call of the combiner. */
    uint32_t slot;
    uint32_t repeats_left;
    value_log results; /* with no room once they go straight to the sorter */
    mr_buffer result_memory;
} combine_values;

void combine_values_init(combine_values *self, key_slots *keys, combine_state *combine,
                         sorter *out);
void combine_values_free(combine_values *self);
/* Stops counting. There must be no keys. */
void combine_values_start_logs(combine_values *self);
/* combine_values_append for a full log. It may run the combiner. */
void combine_values_append_slowly(combine_values *self, uint32_t slot, mr_value value);
/* Sends all values to the sorter. The keys must be cleared next. */
void combine_values_drain(combine_values *self, bool combine);
/* Sends one record to the sorter. A long key lies in `base`. */
void combine_values_send(combine_values *self, const slot_key *key, const char *base,
                         uint32_t partition, mr_value value);

static inline size_t log_entry_size(mr_value value, bool has_data)
{
    return sizeof(uint16_t) + (has_data ? sizeof value.size + value.size : sizeof value.integer);
}

static inline bool log_has_room(const value_log *log, mr_value value, bool has_data)
{
    return log_entry_size(value, has_data) <= (uintptr_t)log->end - (uintptr_t)log->at &&
           log->count < MAX_LOG_ENTRIES;
}

/* The log must have room. */
MR_INLINE void log_append(value_log *log, uint32_t slot, mr_value value, bool has_data,
                          bool has_slack)
{
    char *at = log->at;
    const uint16_t place = slot % LOG_SLOTS;
    log->at = at + log_entry_size(value, has_data);
    log->count++;
    memcpy(at, &place, sizeof place);
    at += sizeof place;
    if (!has_data) {
        memcpy(at, &value.integer, sizeof value.integer);
        return;
    }
    memcpy(at, &value.size, sizeof value.size);
    at += sizeof value.size;
    if (!has_slack || value.size > PAIR_SLACK) {
        put_bytes(at, value.data, value.size);
        return;
    }
    memcpy(at, value.data, PAIR_SLACK / 2);
    if (value.size > PAIR_SLACK / 2)
        memcpy(at + PAIR_SLACK / 2, value.data + PAIR_SLACK / 2, PAIR_SLACK / 2);
}

/* A value's bytes need slack. It may run the combiner. */
MR_INLINE void combine_values_append(combine_values *self, key_slot *slot, uint32_t number,
                                     mr_value value, bool has_data)
{
    value_log *log = &self->logs[number / LOG_SLOTS];
    if (MR_UNLIKELY(!log_has_room(log, value, has_data))) {
        combine_values_append_slowly(self, number, value);
        return;
    }
    /* There are more logs than the CPU can follow by itself. */
    __builtin_prefetch(log->at + log_entry_size(value, has_data) + LOG_PREFETCH_BYTES, 1);
    slot->count++;
    log_append(log, number, value, has_data, true);
}

#endif
