/* bounds.c - the least and greatest values of a page. */
#include "base/bounds.h"
#include "base/utf8.h"
#include "leaf.h"

#include <math.h>

enum { MAX_BOUND_BYTES = 64 };

static double real_of(const leaf *self, const void *bytes)
{
    float single;
    double real;
    memcpy(&single, bytes, sizeof single);
    if (self->type == PARQUET_FLOAT)
        return (double)single;
    memcpy(&real, bytes, sizeof real);
    return real;
}

static int64_t integer_of(thrift_bytes bytes)
{
    uint64_t bits = mr_load_bytes(bytes.data, bytes.size);
    return bytes.size == 4 ? (int32_t)bits : (int64_t)bits;
}

int compare_plain(const leaf *self, thrift_bytes a, thrift_bytes b)
{
    if (self->type == PARQUET_FLOAT || self->type == PARQUET_DOUBLE)
        return (real_of(self, a.data) > real_of(self, b.data)) -
               (real_of(self, a.data) < real_of(self, b.data));
    if (leaf_holds_numbers(self))
        return (integer_of(a) > integer_of(b)) - (integer_of(a) < integer_of(b));
    if (self->type == PARQUET_FIXED_LEN_BYTE_ARRAY && *a.data != *b.data)
        return (signed char)*a.data - (signed char)*b.data;
    if (a.size && b.size && *a.data != *b.data)
        return (unsigned char)*a.data - (unsigned char)*b.data;
    int order = memcmp(a.data, b.data, size_min(a.size, b.size));
    return order ? order : (a.size > b.size) - (a.size < b.size);
}

static thrift_bytes keep(mr_arena *memory, const void *data, size_t size)
{
    return (thrift_bytes){memcpy(mr_arena_take(memory, size), data, size), size};
}

static thrift_bytes keep_real(const leaf *self, mr_arena *memory, double real)
{
    return self->type == PARQUET_FLOAT ? keep(memory, &(float){(float)real}, 4)
                                       : keep(memory, &real, 8);
}

/* The format asks that a bound of zero cover both zeros. */
static void bound_reals(const leaf *self, page_summary *summary, mr_arena *memory)
{
    double min = INFINITY;
    double max = -INFINITY;
    for (size_t at = 0; at < self->numbers.size; at += 8) {
        double real = real_of(self, self->numbers.data + at);
        summary->has_nan |= isnan(real) != 0;
        min = real < min ? real : min;
        max = real > max ? real : max;
    }
    if (min > max)
        return;
    summary->min = keep_real(self, memory, min == 0 ? -0.0 : min);
    summary->max = keep_real(self, memory, max == 0 ? 0.0 : max);
}

static void bound_integers(const leaf *self, page_summary *summary, mr_arena *memory)
{
    const int64_t *numbers = (const int64_t *)(void *)self->numbers.data;
    int64_t min = INT64_MAX;
    int64_t max = INT64_MIN;
    for (size_t i = 0; i < self->present; i++) {
        min = numbers[i] < min ? numbers[i] : min;
        max = numbers[i] > max ? numbers[i] : max;
    }
    summary->min = keep(memory, &min, size_max(leaf_width(self), 1));
    summary->max = keep(memory, &max, summary->min.size);
}

static inline void widen(const leaf *self, page_summary *summary, thrift_bytes value)
{
    if (!summary->min.data || compare_plain(self, value, summary->min) < 0)
        summary->min = value;
    if (!summary->max.data || compare_plain(self, value, summary->max) > 0)
        summary->max = value;
}

/* A cut bound must still be valid UTF-8. So the least ends between characters, and the greatest at
 * an ASCII byte, to which 1 is added. */
static void keep_strings(page_summary *summary, mr_arena *memory)
{
    size_t size = utf8_cut_size(summary->min.data, summary->min.size, MAX_BOUND_BYTES);
    summary->min = keep(memory, summary->min.data, size);
    size = summary->max.size > MAX_BOUND_BYTES ? MAX_BOUND_BYTES : 0;
    while (size && (unsigned char)summary->max.data[size - 1] >= 0x7f)
        size--;
    summary->max = keep(memory, summary->max.data, size ? size : summary->max.size);
    if (size)
        ((char *)summary->max.data)[size - 1]++;
}

/* The bounds' prefixes, as numbers that sort as they do. */
typedef struct prefix_range {
    mr_uint128 low;
    mr_uint128 high;
} prefix_range;

MR_INLINE void widen_strings(const leaf *self, page_summary *summary, prefix_range *range,
                             mr_uint128 rank, thrift_bytes value)
{
    const bool is_first = !summary->min.data;
    const bool is_least = is_first || rank < range->low ||
                          (rank == range->low && compare_plain(self, value, summary->min) < 0);
    const bool is_greatest = is_first || rank > range->high ||
                             (rank == range->high && compare_plain(self, value, summary->max) > 0);
    if (is_least)
        summary->min = value, range->low = rank;
    if (is_greatest)
        summary->max = value, range->high = rank;
}

static void bound_codes(leaf *self, page_summary *summary)
{
    const uint32_t page = (uint32_t)(self->summaries.size / sizeof *summary) + 1;
    const int64_t *codes = (const int64_t *)(void *)self->numbers.data;
    dictionary_entry *entries = self->words.entries;
    prefix_range range = {0};
    for (size_t i = 0, count = self->numbers.size / 8; i < count; i++) {
        dictionary_entry *entry = &entries[codes[i]];
        const mr_uint128 rank = prefix_rank(entry->prefix);
        /* One branch, which is seldom taken whether the strings are few or many. */
        if (MR_LIKELY(((unsigned)(rank > range.low) & (unsigned)(rank < range.high)) |
                      (unsigned)(entry->group == page)))
            continue;
        entry->group = page;
        widen_strings(self, summary, &range, rank,
                      (thrift_bytes){self->words.bytes.data + entry->offset, entry->size});
    }
}

static void bound_strings(leaf *self, page_summary *summary, mr_arena *memory)
{
    const size_t width = leaf_width(self);
    prefix_range range = {0};
    bound_codes(self, summary);
    for (size_t at = 0; !width && at < self->bytes.size;) {
        const mr_value text = leaf_next_string(self, &at);
        widen_strings(self, summary, &range, prefix_rank(prefix_of(text.data, text.size)),
                      (thrift_bytes){text.data, text.size});
    }
    for (size_t at = 0; width && at < self->bytes.size; at += width)
        widen(self, summary, (thrift_bytes){self->bytes.data + at, width});
    if (summary->min.data)
        keep_strings(summary, memory);
}

void find_bounds(leaf *self, page_summary *summary, mr_arena *memory)
{
    if (!self->present || self->type == PARQUET_INT96)
        return;
    if (self->type == PARQUET_FLOAT || self->type == PARQUET_DOUBLE)
        bound_reals(self, summary, memory);
    else if (leaf_holds_numbers(self))
        bound_integers(self, summary, memory);
    else
        bound_strings(self, summary, memory);
}
