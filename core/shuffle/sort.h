/* sort.h - sorts stored pairs by key, stably. */
#ifndef CORE_SORT_H
#define CORE_SORT_H

#include "base/radix.h"
#include "shuffle/key_codec.h"
#include "shuffle/key_rank.h"

typedef struct sort_level {
    sort_entry *entries;
    size_t count;
    size_t depth;
    size_t finished;
    size_t fetched;
} sort_level;

/* Set the first three fields. */
typedef struct sort_state {
    key_codec *order;
    const char *pairs;
    sort_entry *spare; /* working room for as many entries as are sorted */
    sort_level top;
    const sort_word *words; /* NULL unless the top level was sorted by rank */
    unsigned offset_bits;
    uint64_t last_rank;
} sort_state;

/* Each entry must hold its key's prefix, xored with order->flip. */
void sort_start(sort_state *self, sort_entry *entries, size_t count);
/* A faster start, from words that hold a key's rank above `offset_bits` of its pair's offset, in
 * the order of the offsets. They may lie in the second half of `entries`, or further on. */
void sort_start_ranked(sort_state *self, sort_entry *entries, sort_word *words, size_t count,
                       const key_ranks *ranks, unsigned offset_bits);
/* Finishes sorting the first `count` entries, and sets `tag` to 1 where a key is known to equal the
 * one before. Call it just ahead of reading them, so that tied keys are still in the cache. */
void sort_finish(sort_state *self, size_t count);

#endif
