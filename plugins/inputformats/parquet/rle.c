#include "rle.h"

#include "base/bounds.h"
#include "base/varint.h"
#include "convert.h"

#ifdef __x86_64__
#include "base/byte_masks.h"

/* A number of up to 25 bits lies within 4 bytes, wherever it starts. */
enum { MAX_VECTOR_WIDTH = 25 };

/* Eight numbers take `width` bytes, so one shuffle and one shift suit every eight. */
__attribute__((target("avx2"))) static bool
unpack_avx2(const char *data, size_t bit, unsigned width, uint32_t *out, size_t count, uint32_t max)
{
    data += bit / 8;
    int first = (int)(bit % 8);
    int half = (first + 4 * (int)width) / 8;
    int second = first - 8 * half;
    __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    __m256i starts = _mm256_add_epi32(
        _mm256_mullo_epi32(lanes, _mm256_set1_epi32((int)width)),
        _mm256_setr_epi32(first, first, first, first, second, second, second, second));
    __m256i bytes = _mm256_add_epi32(
        _mm256_mullo_epi32(_mm256_srli_epi32(starts, 3), _mm256_set1_epi32(0x01010101)),
        _mm256_set1_epi32(0x03020100));
    __m256i shifts = _mm256_and_si256(starts, _mm256_set1_epi32(7));
    __m256i mask = _mm256_set1_epi32((1 << width) - 1);
    __m256i numbers = _mm256_setzero_si256();
    __m256i limit = _mm256_set1_epi32((int)max);
    __m256i greatest = limit;
#pragma GCC unroll 2
    for (size_t i = 0; i < count; i += 8, data += width) {
        greatest = _mm256_max_epu32(greatest, numbers);
        __m256i loaded = _mm256_loadu2_m128i((const void *)(data + half), (const void *)data);
        numbers = _mm256_srlv_epi32(_mm256_shuffle_epi8(loaded, bytes), shifts) & mask;
        _mm256_storeu_si256((void *)(out + i), numbers);
    }
    numbers &= _mm256_cmpgt_epi32(_mm256_set1_epi32((int)((count - 1) % 8 + 1)), lanes);
    greatest = _mm256_max_epu32(greatest, numbers) ^ limit;
    return _mm256_testz_si256(greatest, greatest);
}
#endif

/* Returns whether none is above `max`. */
static bool unpack(const rle_reader *reader, uint32_t *out, size_t count, uint32_t max)
{
    const char *data = reader->packed;
    unsigned width = reader->width;
    size_t bit = reader->bit;
#ifdef __x86_64__
    if (count > 2 && width <= MAX_VECTOR_WIDTH && !reader->high_first && has_avx2())
        return unpack_avx2(data, bit, width, out, count, max);
#endif
    const uint64_t mask = ((uint64_t)1 << width) - 1;
    const bool high_first = reader->high_first;
    uint32_t greatest = 0;
    for (size_t i = 0; i < count; i++, bit += width) {
        const uint64_t word = load_64(data + bit / 8);
        out[i] =
            (uint32_t)(MR_UNLIKELY(high_first) ? __builtin_bswap64(word) << bit % 8 >> (64 - width)
                                               : word >> bit % 8 & mask);
        greatest = out[i] > greatest ? out[i] : greatest;
    }
    return greatest <= max;
}

static void fill(uint32_t number, uint32_t *out, size_t count)
{
    for (size_t i = 0; i < count; i += RLE_SLACK)
        for (size_t j = 0; j < RLE_SLACK; j++)
            out[i + j] = number;
}

rle_reader rle_packed(const char *data, size_t size, unsigned width, bool high_first)
{
    return (rle_reader){.at = data + size,
                        .end = data + size,
                        .width = width,
                        .high_first = high_first,
                        .left = size * 8 / width,
                        .packed = data};
}

MR_INLINE bool next_run(rle_reader *reader)
{
    uint64_t header;
    const char *at = varint_read(reader->at, reader->end, &header);
    if (!at || header > UINT32_MAX)
        return false;
    size_t available = (size_t)(reader->end - at);
    size_t size = (reader->width + 7) / 8;
    if (header & 1) {
        /* Some writers leave out the padding of the last group. */
        size = size_min(header / 2 * reader->width, available);
        reader->left = MR_UNLIKELY(size < header / 2 * reader->width) ? size * 8 / reader->width
                                                                      : header / 2 * 8;
        reader->packed = at;
        reader->bit = 0;
    } else {
        if (size > available)
            return false;
        reader->left = header / 2;
        reader->repeated = (uint32_t)(load_32(at) & (((uint64_t)1 << 8 * size) - 1));
        reader->packed = NULL;
    }
    reader->at = at + size;
    return true;
}

/* Without `out`, it skips. */
MR_INLINE bool advance(rle_reader *reader, uint32_t *out, size_t count, uint32_t max)
{
    for (size_t done = 0; done < count;) {
        if (!reader->left && !next_run(reader))
            return false;
        size_t step = size_min(count - done, reader->left);
        if (out && step &&
            !(reader->packed ? unpack(reader, out + done, step, max) : reader->repeated <= max))
            return false;
        if (out && !reader->packed)
            fill(reader->repeated, out + done, step);
        reader->bit += step * reader->width;
        reader->left -= step;
        done += step;
    }
    return true;
}

bool rle_read(rle_reader *reader, uint32_t *out, size_t count)
{
    return rle_read_below(reader, out, count, (size_t)UINT32_MAX + 1);
}

bool rle_read_below(rle_reader *reader, uint32_t *out, size_t count, size_t limit)
{
    return limit ? advance(reader, out, count, (uint32_t)(limit - 1)) : !count;
}

bool rle_skip(rle_reader *reader, size_t count)
{
    return advance(reader, NULL, count, UINT32_MAX);
}

bool rle_skip_run(rle_reader *reader, size_t count, uint32_t wanted)
{
    if ((!reader->left && !next_run(reader)) || reader->packed || reader->repeated != wanted ||
        reader->left < count)
        return false;
    reader->left -= count;
    return true;
}

enum { BITS_AT_ONCE = 56 };

/* For a run whose numbers have one bit. */
static inline uint64_t next_bits(const rle_reader *reader, size_t count)
{
    uint64_t bits = reader->packed ? load_64(reader->packed + reader->bit / 8) >> reader->bit % 8
                                   : 0 - (uint64_t)reader->repeated;
    return bits & (((uint64_t)1 << count) - 1);
}

bool rle_count(rle_reader *reader, size_t count, uint32_t wanted, size_t *found)
{
    enum { STEP = 512 };
    uint32_t numbers[STEP + RLE_SLACK];
    *found = 0;
    for (size_t step; count; count -= step) {
        if (!reader->left && !next_run(reader))
            return false;
        step = size_min(count, reader->packed ? size_min(reader->left, STEP) : reader->left);
        if (reader->packed && reader->width == 1 && wanted == 1 && !reader->high_first) {
            step = size_min(step, BITS_AT_ONCE);
            *found += count_bits(next_bits(reader, step));
        } else if (reader->packed) {
            unpack(reader, numbers, step, UINT32_MAX);
            for (size_t i = 0; i < step; i++)
                *found += numbers[i] == wanted;
        } else if (reader->repeated == wanted) {
            *found += step;
        }
        reader->bit += step * reader->width;
        reader->left -= step;
    }
    return true;
}

bool rle_read_bits(rle_reader *reader, uint64_t *out, size_t count)
{
    uint64_t word = 0;
    size_t done = 0;
    while (done < count) {
        if ((!reader->left && !next_run(reader)) || (!reader->packed && reader->repeated > 1))
            return false;
        size_t step = size_min(size_min(count - done, reader->left), BITS_AT_ONCE);
        uint64_t bits = next_bits(reader, step);
        out[done / 64] = word |= bits << done % 64;
        if (done % 64 + step >= 64)
            word = bits >> (64 - done % 64);
        reader->bit += step;
        reader->left -= step;
        done += step;
    }
    out[done / 64] = word;
    return true;
}
