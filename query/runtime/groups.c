#include "query/runtime/groups.h"

#include "base/bounds.h"

#include <math.h>

enum {
    FIRST_BITS = 8,
    MIN_GROWTH = 16 << 10,
    CACHED_BYTES = 1 << 20,
    UNCACHED_BYTES = 3 << 19,
    USUAL_KEY_BYTES = 24,
    PASSED_PER_TRIAL = 16,
    MAX_GROWING_BYTES = 16 << 20, /* states that grow are not loaded ahead, so misses cost more */
    MAX_MAP_BYTES = 1 << 30
};

/* A slot holds a group's offset in 32 bits, counted in words. */
static const size_t MAX_BYTES = (size_t)16 << 30;

sql_groups *sql_growing_groups;

char *sql_bytes_reserve(sql_bytes *self, size_t extra)
{
    size_t needed = self->size + extra;
    if (needed <= self->capacity && self->data)
        return self->data + self->size;
    /* Once the task has failed, only the room matters. */
    if (!mr_check_record_size(sql_task, needed))
        needed = extra, self->size = 0;
    size_t capacity = size_min(size_max(needed, 2 * (size_t)self->size), UINT32_MAX);
    char *data = mr_arena_take(&sql_growing_groups->memory, capacity);
    sql_growing_groups->used += capacity;
    if (self->data)
        memcpy(data, self->data, self->size);
    *self = (sql_bytes){data, self->size, (uint32_t)capacity};
    return data + self->size;
}

static size_t free_slot(const sql_groups *self, uint64_t hash)
{
    size_t slot = sql_first_slot(self, hash);
    while (self->slots[slot])
        slot = (slot + 1) & self->mask;
    return slot;
}

/* A collision costs a mispredicted branch, so slots that fit the cache are kept emptier. */
static size_t capacity_of(const sql_groups *self)
{
    return self->mask / (self->mask * 8 < CACHED_BYTES / 2 ? 4 : 2);
}

static void resize(sql_groups *self, int bits)
{
    sql_region old = self->slot_memory;
    const uint64_t *old_slots = self->slots;
    size_t old_count = old_slots ? self->mask + 1 : 0;
    self->slot_memory = (sql_region){0};
    sql_region_grow(&self->slot_memory, (size_t)8 << bits);
    self->slots = (uint64_t *)(void *)self->slot_memory.data;
    self->shift = 64 - bits;
    self->mask = ((size_t)1 << bits) - 1;
    self->free_slots = capacity_of(self) - self->count;
    for (size_t i = 0; i < old_count; i++)
        if (old_slots[i])
            self->slots[free_slot(self, old_slots[i])] = old_slots[i];
    sql_region_free(&old);
}

static void clear(sql_groups *self)
{
    if (self->count)
        memset(self->slots, 0, (self->mask + 1) * 8);
    if (self->places.size)
        memset(self->places.entries, 0, self->places.size * sizeof *self->places.entries);
    self->count = self->size = self->room = self->used = 0;
    self->free_slots = capacity_of(self);
    mr_arena_clear(&self->memory);
}

void sql_groups_open(sql_groups *self, sql_writer *out)
{
    self->out = out;
    self->limit = out ? size_min(sql_memory / 2, CACHED_BYTES) : size_min(sql_memory, MAX_BYTES);
    resize(self, FIRST_BITS);
    sql_growing_groups = self;
}

static size_t max_map_bytes(const sql_groups *self)
{
    return size_min(sql_memory / 2, self->growing_count ? MAX_GROWING_BYTES : MAX_MAP_BYTES);
}

void sql_expect_groups(sql_groups *self, int64_t count)
{
    const size_t needed = (size_t)count * (SQL_STATES + self->states_size + USUAL_KEY_BYTES);
    if (2 * needed < max_map_bytes(self))
        self->limit = size_max(self->limit, 2 * needed);
}

void sql_leave_room_for_sets(sql_groups *self, size_t count)
{
    self->limit = size_max(self->limit / (count + 1), size_min(self->limit, MIN_GROWTH));
}

size_t sql_make_room(sql_groups *self, uint64_t hash, size_t size)
{
    if (self->out)
        sql_limit_groups(self);
    self->defers = self->used > UNCACHED_BYTES || self->to_pass;
    if (!self->free_slots)
        resize(self, 65 - self->shift);
    size_t needed = self->size + size + 8;
    if (needed > self->groups.size)
        sql_region_grow(&self->groups, size_max(4 * needed, MIN_GROWTH));
    self->room = size_min(self->groups.size - 8, needed + self->limit / 16);
    return free_slot(self, hash);
}

void sql_expect_hashes(const sql_groups *self, const uint64_t *hashes, size_t count)
{
    __asm__ volatile(""); /* GCC drops the calls of a function that only prefetches */
    if (self->used < CACHED_BYTES / 4)
        return;
    for (size_t i = 0; i < count; i++)
        __builtin_prefetch(&self->slots[sql_first_slot(self, hashes[i])]);
    for (size_t i = 0; i < count; i++) {
        const uint64_t *slot = &self->slots[sql_first_slot(self, hashes[i])];
        slot += (*slot ^ hashes[i]) >> 32 && slot != self->slots + self->mask;
        const char *group = self->groups.data + (size_t)(uint32_t)*slot * 8;
        __builtin_prefetch(group, 1);
        __builtin_prefetch(group + SQL_STATES + self->states_size + USUAL_KEY_BYTES, 1);
    }
}

static void expect_records(const sql_groups *self, sql_records records)
{
    uint64_t hashes[MR_MAX_BATCH_ROWS];
    size_t count = 0;
    while (self->used > UNCACHED_BYTES && records.next != records.end && count < MR_MAX_BATCH_ROWS)
        hashes[count++] = sql_record_hash(sql_next_record(&records));
    if (count)
        sql_expect_hashes(self, hashes, count);
}

/* Gives room for a group's values, and counts it. */
static inline char *begin_sending(sql_groups *self, uint64_t hash, size_t size)
{
    uint64_t mixed = sql_mix(hash, 0);
    uint8_t *rank = &self->sketch[mixed % SQL_SKETCH_SIZE];
    *rank = (uint8_t)size_max(*rank, (size_t)__builtin_clzll(mixed | 1) + 1);
    self->sent++;
    return sql_begin_record(self->out, hash, size);
}

sql_records sql_take_pending(sql_groups *self)
{
    const char *start = self->pending.data;
    sql_records records = {start, start ? start + self->pending.size : NULL};
    self->pending.size = 0;
    for (const char *record; self->to_pass && (record = sql_next_record(&records));
         self->to_pass--) {
        uint64_t hash = sql_record_hash(record);
        size_t size = sql_load(record + SQL_HEADER, 4) - SQL_HEADER;
        char *values = begin_sending(self, hash, size);
        self->rows--;
        sql_end_record(self->out, hash, sql_copy(values, record + SQL_HEADER, size));
    }
    expect_records(self, records);
    return records;
}

static double count_distinct(const uint8_t *sketch)
{
    double sum = 0;
    for (size_t i = 0; i < SQL_SKETCH_SIZE; i++)
        sum += ldexp(1, -sketch[i]);
    return 0.72 * SQL_SKETCH_SIZE * SQL_SKETCH_SIZE / sum;
}

/* A larger table misses the cache and takes fresh memory. That costs about as much as to send each
 * group once more, so it waits until that has happened. */
static void adapt_to_repeats(sql_groups *self)
{
    double distinct = count_distinct(self->sketch);
    double needed = distinct * (double)self->used / (double)self->count;
    size_t most = max_map_bytes(self);
    if ((double)self->sent > 2 * distinct && needed < 2 * (double)most)
        self->limit = size_max(self->limit, (size_t)fmin(3 * needed, (double)most));
    else if (!self->growing_count && self->rows < (int64_t)(self->count + self->count / 4))
        self->to_pass = size_min(PASSED_PER_TRIAL * self->count, self->sent);
}

static sql_bytes growing_part(const sql_groups *self, const char *group, size_t index)
{
    sql_bytes part;
    memcpy(&part, group + SQL_STATES + self->growing[index], sizeof part);
    return part;
}

static size_t size_of_growing(const sql_groups *self, const char *group)
{
    size_t size = 0;
    for (size_t i = 0; i < self->growing_count; i++)
        size += growing_part(self, group, i).size;
    return size;
}

/* What grew follows the keys. Its address is left out, so that every run writes the same bytes. */
void sql_send_groups(sql_groups *self)
{
    char *group;
    for (size_t offset = 0; (group = sql_take_group(self, &offset));) {
        uint64_t hash = sql_record_hash(group);
        size_t size = sql_record_size(group) - SQL_HEADER;
        char *values = begin_sending(self, hash, size + size_of_growing(self, group));
        char *at = sql_copy(values, group + SQL_HEADER, size);
        for (size_t j = 0; j < self->growing_count; j++) {
            sql_bytes part = growing_part(self, group, j);
            at = part.size ? mempcpy(at, part.data, part.size) : at;
            memset(values - SQL_HEADER + SQL_STATES + self->growing[j], 0,
                   offsetof(sql_bytes, size));
        }
        sql_end_record(self->out, hash, at);
    }
    if (self->count)
        adapt_to_repeats(self);
    self->rows = 0;
    clear(self);
}

void sql_send_group(sql_writer *out, const char *group)
{
    const uint64_t hash = sql_record_hash(group);
    const size_t size = sql_record_size(group) - SQL_HEADER;
    char *values = sql_begin_record(out, hash, size);
    sql_end_record(out, hash, sql_copy(values, group + SQL_HEADER, size));
}

char *sql_hold_group(sql_groups *self, const char *group)
{
    const size_t size = sql_record_size(group);
    return memcpy(mr_buffer_reserve(&self->pending, size + 8), group, size);
}

void sql_groups_close(sql_groups *self)
{
    if (self->out)
        sql_send_groups(self);
    sql_region_free(&self->slot_memory);
    sql_region_free(&self->groups);
    mr_buffer_free(&self->waiting);
    mr_buffer_free(&self->pending);
    mr_arena_free(&self->memory);
    self->slots = NULL;
}

void sql_merge_start(sql_groups *self, mr_values *blocks)
{
    self->blocks = blocks;
    self->pass = 0;
}

bool sql_merge_block(sql_groups *self, mr_value *block)
{
    sql_growing_groups = self;
    if (!(self->pass ? sql_spill_next(&self->reading, block) : mr_next(self->blocks, block)))
        return false;
    expect_records(self, sql_records_of(*block));
    return true;
}

void sql_load_states(const sql_groups *self, const char *record, void *states)
{
    memcpy(states, record + SQL_STATES, self->states_size);
    const char *data = record + sql_record_size(record) - size_of_growing(self, record);
    for (size_t i = 0; i < self->growing_count; i++) {
        sql_bytes *part = (sql_bytes *)(void *)((char *)states + self->growing[i]);
        part->data = (char *)data;
        data += part->size;
    }
}

char *sql_merge_new_group(sql_groups *self, size_t slot, const char *record)
{
    uint64_t hash = sql_record_hash(record);
    if (!self->out && self->used > self->limit) {
        sql_spill_record(&self->deferred[sql_mix(hash, self->pass) % SQL_SPILL_WAYS], record);
        return NULL;
    }
    size_t start = SQL_STATES + self->states_size;
    size_t key_size = sql_record_size(record) - start - size_of_growing(self, record);
    char *group = sql_add_group(self, slot, hash, 0, self->states_size + key_size);
    sql_end_group(self, group,
                  sql_copy(group + SQL_STATES, record + SQL_STATES, self->states_size + key_size));
    return self->growing_count
               ? (char *)memset(group + SQL_STATES, 0, self->states_size) - SQL_STATES
               : NULL;
}

bool sql_merge_again(sql_groups *self)
{
    clear(self);
    sql_spill_close(&self->reading);
    for (size_t i = 0; i < SQL_SPILL_WAYS; i++) {
        sql_spill_rewind(&self->deferred[i]);
        if (self->deferred[i].file)
            mr_buffer_append(&self->waiting, &self->deferred[i], sizeof(sql_spill));
        self->deferred[i] = (sql_spill){0};
    }
    if (!self->waiting.size)
        return false;
    self->waiting.size -= sizeof(sql_spill);
    memcpy(&self->reading, self->waiting.data + self->waiting.size, sizeof(sql_spill));
    self->pass++;
    return true;
}
