/*
 * key_slots.h - the combine table's keys: a slot for each, and an index that finds it.
 *
 * Slots are numbered in order of arrival. Frequent keys arrive early, so they share a few pages.
 * Spread over a large table, each would cost a TLB miss.
 *
 * The index is a hash table of buckets, each searched at once and without a branch. An entry is a
 * slot's number under the high bits of its key's hash.
 *
 * Slots grow up from the start of one region. Long keys and the table's values grow down from its
 * end, so any mix of them can use all the memory.
 */
#ifndef CORE_KEY_SLOTS_H
#define CORE_KEY_SLOTS_H

#include "context/region.h"
#include "shuffle/pair.h"

enum { SHORT_KEY = 15, MEDIUM_KEY = 47, BUCKET_ENTRIES = 8 };

#define QUEUED_KEY ((uint64_t)0xfe << 56)
#define STORED_KEY ((uint64_t)0xff << 56)

/* A key of up to 15 bytes, with its size plus one in the last byte. A longer key has its hash in
 * `head`, and in `tail` the offset of its bytes under QUEUED_KEY or STORED_KEY. Those differ, so a
 * queued key has the same words as a slot's only if it is short. */
typedef struct slot_key {
    uint64_t head;
    uint64_t tail;
} slot_key;

typedef struct key_slot {
    slot_key key;
    uint32_t partition;
    uint32_t count; /* of the values that the table holds for it */
} key_slot;

typedef struct slot_index {
    uint32_t *entries;    /* 0 if empty */
    uint32_t number_mask; /* one less than there are entries */
} slot_index;

typedef struct key_slots {
    key_slot *slots; /* they count from 1; slot 0 matches no key */
    size_t count;
    slot_index index;
    uint64_t seed;
    size_t max_index_size;
    size_t key_bytes;     /* of slots and long keys */
    size_t max_key_bytes; /* the owner may lower it, to leave room for values */
    size_t store_start;   /* the lowest offset that is taken at the region's end */
    region memory;
    region index_memory;
} key_slots;

void key_slots_init(key_slots *self, size_t memory, uint64_t seed);
void key_slots_free(key_slots *self);
/* Forgets all keys, and all that key_slots_allocate gave. */
void key_slots_clear(key_slots *self);
/* Grows the index, as far as memory allows, for the next `count` keys that may be added. */
void key_slots_reserve(key_slots *self, size_t count);
/* The number of a key's slot, which is added if need be. 0 if there is no room for it. A long key
 * lies in `queued`. */
uint32_t key_slots_find_or_add(key_slots *self, const slot_key *key, uint32_t partition,
                               const char *queued);
/* Takes bytes, with slack, from the region's end. NULL if there is no room. */
char *key_slots_allocate(key_slots *self, size_t size);

static inline bool slot_key_is_long(const slot_key *key)
{
    return key->tail >= QUEUED_KEY;
}

/* Where a long key's size and bytes are, or else the key itself. Keys of both kinds often come
 * mixed, so this takes no branch. */
MR_INLINE const char *slot_key_bytes(const slot_key *key, const char *base)
{
    const bool is_long = slot_key_is_long(key);
    const char *const bases[] = {(const char *)key, base};
    return bases[is_long] + (key->tail & ~STORED_KEY & -(uint64_t)is_long);
}

/* A pair with only its key, which borrows from `key` or from `base`. */
static inline pair slot_key_pair(const slot_key *key, const char *base)
{
    if (!slot_key_is_long(key))
        return (pair){.key = (const char *)key, .key_size = (uint32_t)(key->tail >> 56) - 1};
    uint64_t size;
    const char *bytes = varint_get(slot_key_bytes(key, base), &size);
    return (pair){.key = bytes, .key_size = (uint32_t)size};
}

MR_INLINE uint64_t folded_product(uint64_t a, uint64_t b)
{
    __extension__ const unsigned __int128 product = (unsigned __int128)a * b;
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

MR_INLINE uint32_t short_key_hash(slot_key key, uint32_t partition, uint64_t seed)
{
    const uint64_t mixed =
        folded_product(key.head ^ seed, (key.tail ^ 0x9e3779b97f4a7c15U) + partition);
    return (uint32_t)(mixed * 0xd6e8feb86659fd93U >> 32);
}

static inline uint32_t slot_key_hash(slot_key key, uint32_t partition, uint64_t seed)
{
    key.tail = slot_key_is_long(&key) ? STORED_KEY : key.tail;
    return short_key_hash(key, partition, seed);
}

MR_INLINE bool slot_holds_short_key(const key_slot *slot, const slot_key *key, uint32_t partition)
{
    return slot->key.head == key->head && slot->key.tail == key->tail &&
           slot->partition == partition;
}

MR_INLINE uint64_t differences_in_16(const char *a, const char *b)
{
    return (load_64(a) ^ load_64(b)) | (load_64(a + 8) ^ load_64(b + 8));
}

/* Short and medium keys take the same branches. */
MR_INLINE bool slot_holds_key(const key_slots *self, const key_slot *slot, const slot_key *key,
                              uint32_t partition, const char *queued)
{
    const bool is_long = slot_key_is_long(key);
    if (MR_UNLIKELY(slot->key.head != key->head || slot_key_is_long(&slot->key) != is_long ||
                    slot->partition != partition))
        return false;
    const char *held = slot_key_bytes(&slot->key, self->memory.data);
    const char *wanted = slot_key_bytes(key, queued);
    const size_t beyond_16 = ((uint8_t)*wanted - (size_t)SHORT_KEY) & -(size_t)is_long;
    if (MR_LIKELY(beyond_16 <= MEDIUM_KEY - SHORT_KEY))
        return !(differences_in_16(held, wanted) |
                 differences_in_16(held + beyond_16 / 2, wanted + beyond_16 / 2) |
                 differences_in_16(held + beyond_16, wanted + beyond_16));
    const pair first = slot_key_pair(&slot->key, self->memory.data);
    const pair second = slot_key_pair(key, queued);
    return first.key_size == second.key_size &&
           shared_bytes(first.key, second.key, first.key_size) == first.key_size;
}

MR_INLINE uint32_t *index_bucket(slot_index index, uint32_t hash)
{
    return index.entries + (hash & (index.number_mask & ~(uint32_t)(BUCKET_ENTRIES - 1)));
}

/* Two bits for each entry of a bucket that equals `wanted` under `mask`. */
MR_INLINE uint32_t bucket_matches(const uint32_t *bucket, uint32_t wanted, uint32_t mask)
{
    typedef uint32_t four __attribute__((vector_size(16), may_alias));
    const four *halves = (const four *)(const void *)bucket;
    const four low = (four)(((halves[0] ^ wanted) & mask) == 0);
    const four high = (four)(((halves[1] ^ wanted) & mask) == 0);
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8(_mm_packs_epi32((__m128i)low, (__m128i)high));
#else
    const four bits = {3, 3 << 2, 3 << 4, 3 << 6};
    const four both = (low & bits) | (high & bits << 8);
    return both[0] | both[1] | both[2] | both[3];
#endif
}

/* The number of the slot that most likely holds a key with this hash. It may be any slot, or 0. */
MR_INLINE uint32_t index_likely_slot(slot_index index, uint32_t hash)
{
    const uint32_t *bucket = index_bucket(index, hash);
    const uint32_t matches = bucket_matches(bucket, hash, ~index.number_mask);
    const size_t first = (unsigned)__builtin_ctz(matches | 1U << 2 * (BUCKET_ENTRIES - 1));
    return *(const uint32_t *)(const void *)((const char *)bucket + 2 * first) & index.number_mask;
}

#endif
