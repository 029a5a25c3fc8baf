#include "map/combine_queue.h"

#include "base/clock.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BATCH = 1024, MIN_CAPACITY = 4 * BATCH, BATCH_BYTES = 1 << 20, MAX_SHARE = 1 << 30 };

/* Unlike XXH3, it takes no branch on the size. */
static uint64_t medium_key_hash(const char *key, size_t size, uint64_t seed)
{
    uint64_t hash = size;
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        const char *part = key + (size - 16) * i / 2;
        hash = folded_product(load_64(part) ^ seed, (load_64(part + 8) ^ seed * seed) + hash);
    }
    return hash;
}

slot_key combine_queue_long_key(combine_queue *self, const char *key, size_t size)
{
    const uint64_t place = QUEUED_KEY | self->bytes.size;
    char *to = varint_put(mr_buffer_reserve(&self->bytes, VARINT_MAX + size + PAIR_SLACK), size);
    self->bytes.size = (size_t)(to + size - self->bytes.data);
    self->long_keys++;
    if (size > MEDIUM_KEY) {
        memcpy(to, key, size);
        return (slot_key){XXH3_64bits_withSeed(key, size, self->seed), place};
    }
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++)
        memcpy(to + (size - 16) * i / 2, key + (size - 16) * i / 2, 16);
    return (slot_key){medium_key_hash(key, size, self->seed), place};
}

void combine_queue_clear(combine_queue *self)
{
    self->at = self->records;
    self->stop = self->records + BATCH;
    self->bytes.size = 0;
    self->long_keys = 0;
}

bool combine_queue_extend(combine_queue *self)
{
    const size_t count = combine_queue_count(self);
    if (count == self->capacity) {
        if (2 * count * sizeof *self->records > self->share)
            return false;
        self->capacity *= 2;
        self->records =
            mr_resize(self->records, self->capacity + QUEUE_SLACK, sizeof *self->records);
        self->at = self->records + count;
        memset(self->at + QUEUE_SLACK, 0, count * sizeof *self->records);
    }
    self->stop = self->records + self->capacity;
    return true;
}

void combine_queue_init(combine_queue *self, size_t memory)
{
    /* A random seed stops crafted input from forcing collisions. The output does not depend on
     * it. */
    const int64_t now = clock_ns(CLOCK_REALTIME);
    *self = (combine_queue){.seed = XXH3_64bits(&now, sizeof now),
                            .all_bits = UINT64_MAX,
                            .records = mr_alloc((MIN_CAPACITY + QUEUE_SLACK) * sizeof *self->at),
                            .capacity = MIN_CAPACITY,
                            .share = size_min(memory / 2, MAX_SHARE),
                            .batch_bytes = size_min(memory / 4, BATCH_BYTES)};
    combine_queue_clear(self);
}

void combine_queue_free(combine_queue *self)
{
    free(self->records);
    mr_buffer_free(&self->bytes);
}
