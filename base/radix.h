/* radix.h - stable sorts of entries by their 64-bit prefix, and of words by some of their bits. */
#ifndef BASE_RADIX_H
#define BASE_RADIX_H

#include <stddef.h>
#include <stdint.h>

typedef struct sort_entry {
    uint64_t prefix;
    uint32_t offset; /* of what the entry stands for */
    uint32_t tag;    /* for the caller's use */
} sort_entry;

/* `spare` is working room for as many entries. */
void radix_sort(sort_entry *entries, sort_entry *spare, size_t count);

/* Words may lie where entries are later written. */
typedef uint64_t sort_word __attribute__((may_alias));

/* Sorts by bits `low` up to `high`, above which all are zero. The bits below must already ascend.
 * It is fastest if all of them vary. `spare` is working room for as many words. */
void radix_sort_words(sort_word *words, sort_word *spare, size_t count, unsigned low,
                      unsigned high);

#endif
