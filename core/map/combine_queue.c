#include "map/combine_queue.h"

#include "base/clock.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BATCH = 1024, MIN_CAPACITY = 4 * BATCH, MAX_SHARE = 1 << 27 };

slot_key combine_queue_long_key(combine_queue *self, const char *key, size_t size)
{
    const slot_key queued = {XXH3_64bits_withSeed(key, size, self->seed),
                             QUEUED_KEY | self->bytes.size};
    mr_buffer_reserve(&self->bytes, VARINT_MAX + size + PAIR_SLACK);
    wire_put_bytes(&self->bytes, key, size);
    self->long_keys++;
    return queued;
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
                            .share = size_min(memory / 2, MAX_SHARE)};
    combine_queue_clear(self);
}

void combine_queue_free(combine_queue *self)
{
    free(self->records);
    mr_buffer_free(&self->bytes);
}
