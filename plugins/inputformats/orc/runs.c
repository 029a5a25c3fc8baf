#include "runs.h"

#include "base/bounds.h"
#include "common/writables/writable.h"

/* The most that one run gives is 130 bytes of bits. */
enum { MIN_REPEAT = 3, RUN_ROOM = 130 * 8, MAX_PATCHES = 32 };

void runs_start(orc_runs *runs, orc_file *file, orc_extent extent, run_encoding encoding,
                bool is_signed)
{
    stream_start(&runs->in, file, extent);
    if (!runs->numbers)
        runs->numbers = mr_heap_alloc(file->heap, 0);
    runs->encoding = encoding;
    runs->is_signed = is_signed;
    runs->first = runs->end = runs->skipped = 0;
}

void runs_free(orc_runs *runs)
{
    stream_free(&runs->in);
    mr_heap_free(runs->numbers);
}

size_t runs_position_size(const orc_runs *runs)
{
    return (runs->in.file->codec.plugin ? 2U : 1U) + (runs->encoding != RUNS_NONE) +
           (runs->encoding == RUNS_BITS);
}

void runs_seek(orc_runs *runs, const uint64_t *position)
{
    stream_seek(&runs->in, position);
    const uint64_t *end = position + runs_position_size(runs);
    runs->first = runs->end = 0;
    runs->skipped = runs->encoding == RUNS_BITS ? 8 * end[-2] + end[-1] : end[-1];
}

void runs_skip(orc_runs *runs, uint64_t count)
{
    size_t here = size_min(count, runs->end - runs->first);
    runs->first += here;
    runs->skipped += count - here;
}

/* Each decoder below reads one run, and returns how many numbers it gave, or 0 on failure. */

static size_t fail_run(const orc_runs *runs)
{
    return stream_damaged(&runs->in, "a run of numbers is invalid");
}

static size_t decode_bytes(orc_runs *runs, uint8_t header, uint64_t *out)
{
    bool repeats = header < 0x80;
    size_t count = repeats ? (size_t)header + MIN_REPEAT : 256U - header;
    const int8_t *bytes = (const int8_t *)stream_take(&runs->in, repeats ? 1 : count);
    if (!bytes)
        return 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t byte = (uint64_t)bytes[repeats ? 0 : i];
        if (runs->encoding == RUNS_BYTES) {
            out[i] = byte;
            continue;
        }
#pragma GCC unroll 8
        for (unsigned bit = 0; bit < 8; bit++)
            out[8 * i + bit] = byte >> (7 - bit) & 1;
    }
    return runs->encoding == RUNS_BYTES ? count : 8 * count;
}

MR_INLINE bool take_varint(orc_runs *runs, bool is_signed, uint64_t *number)
{
    mr_uint128 wide;
    if (!stream_varint(&runs->in, &wide))
        return false;
    *number = is_signed ? (uint64_t)unzigzag((uint64_t)wide) : (uint64_t)wide;
    return !(wide >> 64) || fail_run(runs);
}

static size_t fill_steps(uint64_t *out, size_t count, uint64_t number, uint64_t step)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++, number += step)
        out[i] = number;
    return count;
}

static size_t decode_v1(orc_runs *runs, uint8_t header, uint64_t *out)
{
    if (header >= 0x80) {
        for (size_t i = 0; i < 256U - header; i++)
            if (!take_varint(runs, runs->is_signed, &out[i]))
                return 0;
        return 256U - header;
    }
    const int8_t *byte = (const int8_t *)stream_take(&runs->in, 1);
    uint64_t step = byte ? (uint64_t)*byte : 0;
    if (!byte || !take_varint(runs, runs->is_signed, out))
        return 0;
    return fill_steps(out, (size_t)header + MIN_REPEAT, *out, step);
}

/* Eight numbers fill `width` bytes. With a constant width, every shift is a constant. */
MR_INLINE void unpack_width(const char *in, unsigned width, size_t count, bool zigzagged,
                            uint64_t base, uint64_t *out)
{
    for (const uint64_t *end = out + count; out < end; in += width, out += 8) {
#pragma GCC unroll 8
        for (unsigned i = 0; i < 8; i++) {
            uint64_t number = load_be64(in + i * width / 8) << (i * width % 8) >> (64 - width);
            out[i] = zigzagged ? (uint64_t)unzigzag(number) : number + base;
        }
    }
}

/* Gives each number plus `base`, or undoes its zigzag. It may write up to seven more. */
static bool unpack(orc_runs *runs, unsigned code, size_t count, bool zigzagged, uint64_t base,
                   uint64_t *out)
{
    const char *in = stream_take(&runs->in, (count * orc_widths[code] + 7) / 8);
    if (!in)
        return false;
#define WIDTH(n)                                                                                   \
    case n:                                                                                        \
        zigzagged ? unpack_width(in, orc_widths[n], count, true, 0, out)                           \
                  : unpack_width(in, orc_widths[n], count, false, base, out);                      \
        break;
#define FOUR_WIDTHS(n) WIDTH(n) WIDTH((n) + 1) WIDTH((n) + 2) WIDTH((n) + 3)
#define SIXTEEN_WIDTHS(n)                                                                          \
    FOUR_WIDTHS(n) FOUR_WIDTHS((n) + 4) FOUR_WIDTHS((n) + 8) FOUR_WIDTHS((n) + 12)
    switch (code) {
        SIXTEEN_WIDTHS(0)
        SIXTEEN_WIDTHS(16)
    default:
        break;
    }
    return true;
}

static bool take_big_endian(orc_runs *runs, unsigned size, uint64_t *number)
{
    const char *bytes = stream_take(&runs->in, size);
    *number = bytes ? load_be64(bytes) >> (64 - 8 * size) : 0;
    return bytes != NULL;
}

/* Numbers above a base. The high bits of a few large ones follow in a list, each after its gap. */
static size_t decode_patched(orc_runs *runs, unsigned code, size_t count, uint64_t *out)
{
    uint64_t header;
    uint64_t base;
    if (!take_big_endian(runs, 2, &header))
        return 0;
    unsigned base_size = (unsigned)(header >> 13) + 1;
    unsigned patch_width = orc_widths[header >> 8 & 31];
    unsigned entry_width = patch_width + (unsigned)(header >> 5 & 7) + 1;
    size_t patch_count = header & 31;
    if (entry_width > 64 || orc_widths[code] == 64)
        return fail_run(runs);
    if (!take_big_endian(runs, base_size, &base))
        return 0;
    uint64_t sign = (uint64_t)1 << (8 * base_size - 1);
    base = base & sign ? sign - base : base;
    uint64_t patches[MAX_PATCHES];
    if (!unpack(runs, code, count, false, base, out) ||
        !unpack(runs, orc_width_code(entry_width), patch_count, false, 0, patches))
        return 0;
    for (size_t i = 0, at = 0; i < patch_count; i++) {
        at += patches[i] >> patch_width;
        if (at >= count)
            return fail_run(runs);
        out[at] += (patches[i] & (((uint64_t)1 << patch_width) - 1)) << orc_widths[code];
    }
    return count;
}

static size_t decode_delta(orc_runs *runs, unsigned code, size_t count, uint64_t *out)
{
    uint64_t number;
    uint64_t step;
    if (!take_varint(runs, runs->is_signed, &number) || !take_varint(runs, true, &step))
        return 0;
    if (!code)
        return fill_steps(out, count, number, step);
    if (count < 2)
        return fail_run(runs);
    if (!unpack(runs, code, count - 2, false, 0, out + 2))
        return 0;
    out[0] = number;
    out[1] = number += step;
    uint64_t direction = (int64_t)step < 0 ? UINT64_MAX : 1;
    for (size_t i = 2; i < count; i++)
        out[i] = number += out[i] * direction;
    return count;
}

static size_t decode_v2(orc_runs *runs, uint8_t header, uint64_t *out)
{
    uint64_t next;
    if (!take_big_endian(runs, header >> 6 == RUN_REPEAT ? (header >> 3) + 1U : 1, &next))
        return 0;
    unsigned code = header >> 1 & 31;
    size_t count = (header & 1U) * 256 + next + 1;
    switch (header >> 6) {
    case RUN_REPEAT:
        next = runs->is_signed ? (uint64_t)unzigzag(next) : next;
        return fill_steps(out, (header & 7U) + MIN_REPEAT, next, 0);
    case RUN_DIRECT:
        return unpack(runs, code, count, runs->is_signed, 0, out) ? count : 0;
    case RUN_PATCHED:
        return decode_patched(runs, code, count, out);
    default:
        return decode_delta(runs, code, count, out);
    }
}

static bool append_run(orc_runs *runs)
{
    if (runs->capacity < runs->end + RUN_ROOM) {
        runs->capacity = runs->end + runs->end / 2 + RUN_ROOM;
        runs->numbers = mr_resize(runs->numbers, runs->capacity, sizeof *runs->numbers);
    }
    const uint8_t *header = (const uint8_t *)stream_take(&runs->in, 1);
    if (!header)
        return false;
    uint64_t *out = (uint64_t *)runs->numbers + runs->end;
    size_t count = runs->encoding == RUNS_V2   ? decode_v2(runs, *header, out)
                   : runs->encoding == RUNS_V1 ? decode_v1(runs, *header, out)
                                               : decode_bytes(runs, *header, out);
    runs->end += count;
    return count > 0;
}

const int64_t *runs_peek(orc_runs *runs, size_t count)
{
    static const int64_t none[1];
    if (!count)
        return none;
    while (runs->skipped) {
        uint64_t skipped = runs->skipped;
        runs->first = runs->end = runs->skipped = 0;
        if (!append_run(runs))
            return NULL;
        runs_skip(runs, skipped);
    }
    if (runs->first && runs->end - runs->first < count) {
        runs->end -= runs->first;
        memmove(runs->numbers, runs->numbers + runs->first, runs->end * sizeof *runs->numbers);
        runs->first = 0;
    }
    while (runs->end - runs->first < count)
        if (!append_run(runs))
            return NULL;
    return runs->numbers + runs->first;
}

bool runs_sum(orc_runs *runs, size_t count, uint64_t *sum)
{
    const int64_t *numbers = runs_peek(runs, count);
    if (!numbers)
        return false;
    uint64_t total = 0;
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        total += (uint64_t)numbers[i];
        bits |= (uint64_t)numbers[i];
    }
    *sum = total;
    return bits <= INT32_MAX || stream_damaged(&runs->in, "a length is negative or over 2 GB");
}
