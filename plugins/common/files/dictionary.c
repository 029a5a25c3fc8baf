#include "common/files/dictionary.h"

#include "base/bounds.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { FIRST_SLOT_COUNT = 64, SLOTS_PER_ENTRY = 4, STEP = 128, CACHED_ENTRIES = 64 };

MR_INLINE uint32_t hash_of(mr_value text)
{
    return (uint32_t)(XXH3_64bits(text.data, text.size) >> 32);
}

MR_INLINE uint32_t mask_of(const dictionary *words)
{
    return (uint32_t)(words->slot_count - 1);
}

/* The first slot from `at` on that is empty or has this hash's high bits. */
MR_INLINE size_t find_hash(const dictionary *words, size_t at, uint32_t hash)
{
    const uint32_t mask = mask_of(words);
    for (at &= mask; (words->slots[at] ^ hash) > mask && words->slots[at];)
        at = (at + 1) & mask;
    return at;
}

static __attribute__((noinline)) void grow(dictionary *words)
{
    if (!words->slot_count) {
        words->bytes = mr_heap_buffer(words->heap);
        words->entries = mr_heap_alloc(words->heap, 0);
    }
    words->slot_count = words->slot_count ? 2 * words->slot_count : FIRST_SLOT_COUNT;
    mr_heap_free(words->slots);
    words->slots = mr_heap_alloc(words->heap, words->slot_count * sizeof *words->slots);
    const uint32_t mask = mask_of(words);
    for (uint32_t i = 0; i < words->count; i++) {
        const dictionary_entry *entry = &words->entries[i];
        const uint32_t hash = hash_of(mr_bytes(words->bytes.data + entry->offset, entry->size));
        uint32_t at = hash & mask;
        while (words->slots[at])
            at = (at + 1) & mask;
        words->slots[at] = (hash & ~mask) | (i + 1);
    }
    words->entries =
        mr_resize(words->entries, words->slot_count / SLOTS_PER_ENTRY, sizeof *words->entries);
}

MR_INLINE bool holds(const dictionary *words, uint32_t code, string_prefix prefix, mr_value text)
{
    const dictionary_entry *entry = &words->entries[code - 1];
    return entry->prefix.words[0] == prefix.words[0] && entry->prefix.words[1] == prefix.words[1] &&
           entry->size == text.size &&
           (text.size <= sizeof prefix ||
            memcmp(words->bytes.data + entry->offset, text.data, text.size) == 0);
}

/* Returns the code plus 1. */
MR_INLINE uint32_t find_or_add(dictionary *words, mr_value text, size_t at, uint32_t hash)
{
    const string_prefix prefix = prefix_of(text.data, text.size);
    for (uint32_t code; (code = words->slots[at = find_hash(words, at, hash)] & mask_of(words));
         at++)
        if (MR_LIKELY(holds(words, code, prefix, text)))
            return code;
    words->entries[words->count++] = (dictionary_entry){prefix, words->bytes.size, text.size, 0};
    mr_buffer_append(&words->bytes, text.data, text.size);
    words->slots[at] = (hash & ~mask_of(words)) | (uint32_t)words->count;
    return (uint32_t)words->count;
}

static inline void make_room(dictionary *words, size_t extra)
{
    while (MR_UNLIKELY((words->count + extra) * SLOTS_PER_ENTRY > words->slot_count))
        grow(words);
}

/* For a table that may have left the cache: loads the slots ahead, and then the entries.
 */
__attribute__((flatten)) static size_t add_in_passes(dictionary *words, const mr_value *values,
                                                     size_t stride, size_t count, int64_t *codes)
{
    const mr_value *texts[STEP];
    uint32_t hashes[STEP];
    size_t places[STEP];
    size_t kept = 0;
    make_room(words, count);
    for (size_t i = 0; i < count; i++, values += stride) {
        if (mr_is_null(*values))
            continue;
        texts[kept] = values;
        hashes[kept] = hash_of(*values);
        __builtin_prefetch(&words->slots[hashes[kept++] & (words->slot_count - 1)]);
    }
    for (size_t i = 0; i < kept; i++) {
        places[i] = find_hash(words, hashes[i], hashes[i]);
        const uint32_t code = words->slots[places[i]] & mask_of(words);
        const dictionary_entry *entry = &words->entries[code - (code != 0)];
        __builtin_prefetch(entry);
        __builtin_prefetch(&entry->size);
    }
    for (size_t i = 0; i < kept; i++)
        codes[i] = find_or_add(words, *texts[i], places[i], hashes[i]) - 1;
    return kept;
}

size_t dictionary_add(dictionary *words, const mr_value *values, size_t stride, size_t count,
                      const mr_vector *vector, int64_t *codes)
{
    const uint32_t *given = vector ? vector->codes : NULL;
    if (given && vector->dictionary_id != words->translated_id) {
        mr_heap_free(words->translations);
        words->translations =
            mr_heap_alloc(words->heap, vector->dictionary_size * sizeof *words->translations);
        words->translated_id = vector->dictionary_id;
    }
    size_t kept = 0;
    if (!given && words->count > CACHED_ENTRIES) {
        for (size_t i = 0; i < count; i += STEP)
            kept += add_in_passes(words, values + i * stride, stride, size_min(count - i, STEP),
                                  codes + kept);
        return kept;
    }
    for (size_t i = 0; i < count; i++, values += stride) {
        if (mr_is_null(*values))
            continue;
        uint32_t code = given ? words->translations[given[i]] : 0;
        if (!code) {
            const uint32_t hash = hash_of(*values);
            make_room(words, 1);
            code = find_or_add(words, *values, hash, hash);
            if (given)
                words->translations[given[i]] = code;
        }
        codes[kept++] = code - 1;
    }
    return kept;
}

size_t dictionary_size(const dictionary *words)
{
    return words->bytes.size +
           words->count * (sizeof *words->entries + SLOTS_PER_ENTRY * sizeof *words->slots);
}

void dictionary_free(dictionary *words)
{
    mr_heap_buffer_free(&words->bytes);
    mr_heap_free(words->entries);
    mr_heap_free(words->slots);
    mr_heap_free(words->translations);
    *words = (dictionary){.heap = words->heap};
}
