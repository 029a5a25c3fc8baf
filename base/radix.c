/*
 * radix.c - an MSD radix sort, so that after one pass each bucket fits the CPU's cache.
 *
 * A digit is made only of bits in which the prefixes differ. Decimal text varies in half of its
 * bits and words in five eighths, so this saves up to half of the passes.
 */
#include "base/radix.h"

#include "base/bounds.h"

#include <stdbool.h>
#include <string.h>

enum {
    SMALL = 24,
    WINDOWS = 3,
    DIGIT_BITS = 13,
    /* Outside the cache, more buckets than this would thrash the lines being written. */
    LARGE_DIGIT_BITS = 10,
    LARGE = 1 << 15,
    WORD_DIGIT_BITS = 10,
    BUCKET_BITS = 11 /* a bucket of this many words and its spare room fit the first cache */
};

typedef struct digit {
    unsigned shifts[WINDOWS];
    uint32_t masks[WINDOWS];
    unsigned bits;
} digit;

/* Takes up to `wanted` of the highest varying bits, from a few runs of them. */
static digit choose_digit(uint64_t varying, unsigned wanted)
{
    digit chosen = {0};
    unsigned widths[WINDOWS] = {0};
    for (size_t i = 0; i < WINDOWS && varying && chosen.bits < wanted; i++) {
        unsigned above = (unsigned)__builtin_clzll(varying);
        unsigned run = (unsigned)__builtin_clzll(~(varying << above) | 1);
        widths[i] = run < wanted - chosen.bits ? run : wanted - chosen.bits;
        chosen.shifts[i] = 64 - above - widths[i];
        chosen.bits += widths[i];
        varying &= ((uint64_t)1 << chosen.shifts[i]) - 1;
    }
    unsigned below = chosen.bits;
    for (size_t i = 0; i < WINDOWS && widths[i]; i++) {
        below -= widths[i];
        chosen.shifts[i] -= below;
        chosen.masks[i] = ((1U << widths[i]) - 1) << below;
    }
    return chosen;
}

static inline uint32_t digit_of(const digit *d, uint64_t prefix)
{
    return ((uint32_t)(prefix >> d->shifts[0]) & d->masks[0]) |
           ((uint32_t)(prefix >> d->shifts[1]) & d->masks[1]) |
           ((uint32_t)(prefix >> d->shifts[2]) & d->masks[2]);
}

/* `from` may be `to`. */
static void insertion_sort(const sort_entry *from, sort_entry *to, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sort_entry moving = from[i];
        size_t place = i;
        for (; place && to[place - 1].prefix > moving.prefix; place--)
            to[place] = to[place - 1];
        to[place] = moving;
    }
}

/* Leaves in `ends` where each bucket ends. */
static void distribute(const sort_entry *from, sort_entry *to, size_t count, digit d,
                       uint32_t *ends)
{
    size_t buckets = (size_t)1 << d.bits;
    memset(ends, 0, buckets * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[digit_of(&d, from[i].prefix)]++;
    uint32_t start = 0;
    for (size_t i = 0; i < buckets; i++) {
        uint32_t size = ends[i];
        ends[i] = start;
        start += size;
    }
    for (size_t i = 0; i < count; i++)
        to[ends[digit_of(&d, from[i].prefix)]++] = from[i];
}

/* Sorts `data`, leaving the result there if `stay` and otherwise in `other`. */
static void sort(sort_entry *data, sort_entry *other, size_t count, bool stay)
{
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= data[i].prefix ^ data[0].prefix;
    if (!varying) {
        if (!stay)
            memcpy(other, data, count * sizeof *data);
        return;
    }

    unsigned wanted = 65 - (unsigned)__builtin_clzll(count);
    unsigned limit = count > LARGE ? LARGE_DIGIT_BITS : DIGIT_BITS;
    digit d = choose_digit(varying, wanted < limit ? wanted : limit);
    uint32_t ends[1 << DIGIT_BITS];
    distribute(data, other, count, d, ends);

    /* Neighbouring small buckets are finished together, since they are nearly in order. */
    sort_entry *home = stay ? data : other;
    size_t unsorted = 0;
    size_t start = 0;
    for (size_t i = 0; i < (size_t)1 << d.bits; start = ends[i++]) {
        if (ends[i] - start > SMALL) {
            insertion_sort(other + unsorted, home + unsorted, start - unsorted);
            sort(other + start, data + start, ends[i] - start, !stay);
            unsorted = ends[i];
        }
    }
    insertion_sort(other + unsorted, home + unsorted, count - unsorted);
}

void radix_sort(sort_entry *entries, sort_entry *spare, size_t count)
{
    if (count <= SMALL)
        insertion_sort(entries, entries, count);
    else
        sort(entries, spare, count, true);
}

/* Moves the words into the order of one digit. Leaves in `ends` where each bucket ends. */
static inline void distribute_words(const sort_word *from, sort_word *to, size_t count,
                                    unsigned shift, unsigned bits, uint32_t *ends)
{
    const size_t mask = ((size_t)1 << bits) - 1;
    memset(ends, 0, (mask + 1) * sizeof *ends);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        ends[from[i] >> shift & mask]++;
    uint32_t start = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i <= mask; i++) {
        uint32_t size = ends[i];
        ends[i] = start;
        start += size;
    }
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t word = from[i];
        to[ends[word >> shift & mask]++] = word;
    }
}

static unsigned bits_of(uint64_t number)
{
    return 64 - (unsigned)__builtin_clzll(number);
}

/* Sorts `data` from its lowest digit up, which takes no branch that depends on the words. Returns
 * which of the two arrays has the result. */
static sort_word *sort_bucket(sort_word *data, sort_word *other, size_t count, unsigned low)
{
    if (count <= SMALL) {
        for (size_t i = 1; i < count; i++) {
            const uint64_t moving = data[i];
            size_t place = i;
            for (; place && data[place - 1] > moving; place--)
                data[place] = data[place - 1];
            data[place] = moving;
        }
        return data;
    }
    uint64_t varying = 0;
#pragma GCC unroll 4
    for (size_t i = 1; i < count; i++)
        varying |= data[i] ^ data[0];
    if (!(varying >> low))
        return data;
    low += (unsigned)__builtin_ctzll(varying >> low);
    const unsigned high = bits_of(varying);
    const unsigned widest = (unsigned)size_min(bits_of(count), WORD_DIGIT_BITS);
    uint32_t ends[1 << WORD_DIGIT_BITS];
    for (unsigned passes = (high - low + widest - 1) / widest; passes; passes--) {
        const unsigned bits = (high - low) / passes;
        distribute_words(data, other, count, low, bits, ends);
        low += bits;
        sort_word *sorted = other;
        other = data;
        data = sorted;
    }
    return data;
}

void radix_sort_words(sort_word *words, sort_word *spare, size_t count, unsigned low, unsigned high)
{
    const unsigned bits = (unsigned)size_min(
        size_min(bits_of(count >> BUCKET_BITS | 1), high - low), WORD_DIGIT_BITS);
    uint32_t ends[1 << WORD_DIGIT_BITS];
    distribute_words(words, spare, count, high - bits, bits, ends);
    for (size_t i = 0, start = 0; i < (size_t)1 << bits; start = ends[i++]) {
        const size_t size = ends[i] - start;
        if (sort_bucket(spare + start, words + start, size, low) != words + start)
            memcpy(words + start, spare + start, size * sizeof *words);
    }
}
