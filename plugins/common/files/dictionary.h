/* dictionary.h - the distinct strings of part of a column, numbered as they first appear. */
#ifndef COMMON_DICTIONARY_H
#define COMMON_DICTIONARY_H

#include <mr/heap.h>

/* A string's first 16 bytes, filled up with zeros. */
typedef struct string_prefix {
    uint64_t words[2];
} string_prefix;

MR_INLINE string_prefix prefix_of(const char *data, size_t size)
{
    if (size <= 8)
        return (string_prefix){{size ? mr_load_bytes(data, size) : 0, 0}};
    string_prefix prefix;
    const size_t kept = size < sizeof prefix ? size : sizeof prefix;
    memcpy(&prefix.words[0], data, 8);
    memcpy(&prefix.words[1], data + kept - 8, 8);
    prefix.words[1] >>= 8 * (sizeof prefix - kept);
    return prefix;
}

/* A number that sorts as the prefix does. */
MR_INLINE mr_uint128 prefix_rank(string_prefix prefix)
{
    return (mr_uint128)__builtin_bswap64(prefix.words[0]) << 64 |
           __builtin_bswap64(prefix.words[1]);
}

typedef struct dictionary_entry {
    string_prefix prefix;
    uint64_t offset; /* in `bytes` */
    uint32_t size;
    uint32_t group; /* the caller's; 0 at first */
} dictionary_entry;

/* Starts zeroed, but for its heap. */
typedef struct dictionary {
    mr_heap *heap;
    mr_buffer bytes;
    dictionary_entry *entries;
    size_t count;
    uint32_t *slots; /* a code plus 1, below the bits of its hash that do not choose a slot */
    size_t slot_count;
    /* For the dictionary that came with the values: each of its codes' own here, plus 1. */
    uint32_t *translations;
    uint64_t translated_id;
} dictionary;

/* Adds the strings that are not null, and gives their codes. Returns how many there were. `vector`
 * is where they came from, or NULL. */
size_t dictionary_add(dictionary *words, const mr_value *values, size_t stride, size_t count,
                      const mr_vector *vector, int64_t *codes);
/* About the memory that it takes. It depends only on the strings. */
size_t dictionary_size(const dictionary *words);
/* Leaves it empty. */
void dictionary_free(dictionary *words);

#endif
