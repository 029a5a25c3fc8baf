#include "map/key_slots.h"

enum {
    MIN_INDEX_SIZE = 1 << 12,
    SMALL_INDEX_SIZE = 1 << 18,
    MAX_INDEX_SIZE = 1 << 24, /* leaves 8 bits of the hash in an entry */
    MIN_MEMORY = 256 << 10,
    MAX_MEMORY = 768 << 20,
    REHASH_BATCH = 64
};

static void index_insert(slot_index index, uint32_t hash, uint32_t number)
{
    for (uint32_t probe = 0;; probe += BUCKET_ENTRIES) {
        uint32_t *bucket = index_bucket(index, hash ^ probe);
        const uint32_t empty = bucket_matches(bucket, 0, UINT32_MAX);
        if (empty) {
            bucket[__builtin_ctz(empty) / 2] = (hash & ~index.number_mask) | number;
            return;
        }
    }
}

static void build_index(key_slots *self, size_t size)
{
    region_unmap(&self->index_memory);
    self->index_memory = region_map(size * sizeof(uint32_t));
    self->index = (slot_index){(uint32_t *)(void *)self->index_memory.data, (uint32_t)size - 1};
    for (uint32_t first = 1; first <= self->count; first += REHASH_BATCH) {
        const key_slot *slots = &self->slots[first];
        const size_t count = size_min(REHASH_BATCH, self->count + 1 - first);
        uint32_t hashes[REHASH_BATCH];
        for (size_t i = 0; i < count; i++) {
            hashes[i] = slot_key_hash(slots[i].key, slots[i].partition, self->seed);
            __builtin_prefetch(index_bucket(self->index, hashes[i]), 1);
        }
        for (uint32_t i = 0; i < count; i++)
            index_insert(self->index, hashes[i], first + i);
    }
}

static size_t max_keys_for(size_t index_size)
{
    return index_size / 4 * 3;
}

void key_slots_reserve(key_slots *self, size_t count)
{
    const size_t old_size = self->index.number_mask + (size_t)1;
    size_t size = old_size;
    while (self->count > size / 2 || self->count + count > max_keys_for(size))
        size *= size < SMALL_INDEX_SIZE ? 4 : 2;
    size = size_min(size, self->max_index_size);
    if (size > old_size)
        build_index(self, size);
}

/* What lies between the store and the slots, with the next one counted in. */
static size_t room(const key_slots *self)
{
    return self->store_start - size_min(self->store_start, (self->count + 2) * sizeof(key_slot));
}

char *key_slots_allocate(key_slots *self, size_t size)
{
    if (size + PAIR_SLACK > room(self))
        return NULL;
    self->store_start -= size + PAIR_SLACK;
    return self->memory.data + self->store_start;
}

static uint32_t add(key_slots *self, const slot_key *key, uint32_t partition, const char *queued,
                    uint32_t hash)
{
    size_t stored = 0;
    if (slot_key_is_long(key)) {
        const pair whole = slot_key_pair(key, queued);
        stored = (size_t)(whole.key - slot_key_bytes(key, queued)) + whole.key_size;
    }
    const size_t key_bytes = self->key_bytes + sizeof(key_slot) + stored;
    if (key_bytes > self->max_key_bytes || stored >= room(self) ||
        self->count == max_keys_for(self->index.number_mask + (size_t)1))
        return 0;

    self->key_bytes = key_bytes;
    key_slot *slot = &self->slots[++self->count];
    *slot = (key_slot){*key, partition, 0};
    if (stored) {
        self->store_start -= stored;
        memcpy(self->memory.data + self->store_start, slot_key_bytes(key, queued), stored);
        slot->key.tail = STORED_KEY | self->store_start;
    }
    index_insert(self->index, hash, (uint32_t)self->count);
    return (uint32_t)self->count;
}

/* Probes are xored and not added, so that the first two share a cache line. */
uint32_t key_slots_find_or_add(key_slots *self, const slot_key *key, uint32_t partition,
                               const char *queued)
{
    const slot_index index = self->index;
    const uint32_t hash = slot_key_hash(*key, partition, self->seed);
    for (uint32_t probe = 0;; probe += BUCKET_ENTRIES) {
        const uint32_t *bucket = index_bucket(index, hash ^ probe);
        for (uint32_t matches = bucket_matches(bucket, hash, ~index.number_mask) & 0x5555; matches;
             matches &= matches - 1) {
            const uint32_t number = bucket[__builtin_ctz(matches) / 2] & index.number_mask;
            if (slot_holds_key(self, &self->slots[number], key, partition, queued))
                return number;
        }
        if (!bucket[BUCKET_ENTRIES - 1])
            return add(self, key, partition, queued, hash);
    }
}

void key_slots_clear(key_slots *self)
{
    if (self->count)
        memset(self->index.entries, 0, self->index_memory.size);
    self->count = 0;
    self->key_bytes = 0;
    self->store_start = self->memory.size - PAIR_SLACK;
}

void key_slots_init(key_slots *self, size_t memory, uint64_t seed)
{
    memory = size_clamp(memory, MIN_MEMORY, MAX_MEMORY);
    *self = (key_slots){.seed = seed, .max_index_size = MIN_INDEX_SIZE};
    /* The index doubles as long as the rest of the memory has slots for more than it holds. */
    while (self->max_index_size < MAX_INDEX_SIZE &&
           self->max_index_size * (2 * sizeof(uint32_t) + sizeof(key_slot) * 3 / 4) < memory)
        self->max_index_size *= 2;
    self->memory = region_map_two_ended(memory - self->max_index_size * sizeof(uint32_t));
    self->slots = (key_slot *)(void *)self->memory.data;
    self->max_key_bytes = self->memory.size;
    key_slots_clear(self);
    build_index(self, MIN_INDEX_SIZE);
}

void key_slots_free(key_slots *self)
{
    region_unmap(&self->index_memory);
    region_unmap(&self->memory);
}
