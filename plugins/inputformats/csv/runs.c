#include "runs.h"

#include "base/byte_masks.h"

MR_INLINE mr_value cell_of(cell_run run, size_t row)
{
    return raw_cell(run.text, run.marks + run.first_marks[row], 0);
}

size_t run_of_strings(cell_run run, const dialect *form, mr_value *values)
{
    if (form->trim || (!form->quotes && form->escape))
        return 0;
    const dialect plain = {.quotes = true, .null = form->null};
#pragma GCC unroll 2
    for (size_t row = 0; row < run.count; row++) {
        const mr_value raw = cell_of(run, row);
        if (MR_UNLIKELY(!cell_is_plain(&plain, raw)))
            return row;
        values[row] = raw;
    }
    return run.count;
}

#ifdef __x86_64__
/* Two at a time, each in half of a register, which is also the size of a value. */
AVX2 static size_t run_of_integers_avx2(cell_run run, int64_t max, uint32_t tag, mr_value *values)
{
    /* From [size] on: the shuffle that moves that many bytes to the end. */
    static const int8_t to_end[] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1,
                                    0,  1,  2,  3,  4,  5,  6,  7,  8,  9,  10, 11, 12, 13, 14, 15};
    const __m256i leading = _mm256_set_epi64x(INT64_MIN, 0, INT64_MIN, 0);
    const __m256i tags = _mm256_set1_epi64x((int64_t)((uint64_t)tag << 32));
    const __m256i limit = _mm256_set_epi64x(INT64_MAX, max, INT64_MAX, max);
    size_t row = 0;
    for (; row + 2 <= run.count; row += 2) {
        const mr_value first = cell_of(run, row);
        const mr_value second = cell_of(run, row + 1);
        if (MR_UNLIKELY(((first.size - 1) | (second.size - 1)) >= 16))
            break;
        __m256i places = _mm256_loadu2_m128i((const void *)(to_end + second.size),
                                             (const void *)(to_end + first.size));
        __m256i text = _mm256_loadu2_m128i((const void *)second.data, (const void *)first.data);
        __m256i digits = _mm256_shuffle_epi8(text ^ _mm256_set1_epi8('0'), places);
        /* A zero is needless if it is the first byte and not the last. */
        __m256i wrong = _mm256_subs_epu8(digits, _mm256_set1_epi8(9)) |
                        _mm256_cmpeq_epi8(digits | places | leading, _mm256_setzero_si256());
        __m256i fours = _mm256_madd_epi16(_mm256_maddubs_epi16(digits, _mm256_set1_epi16(0x010a)),
                                          _mm256_set1_epi32(0x00010064));
        __m256i eights =
            _mm256_madd_epi16(_mm256_packus_epi32(fours, fours), _mm256_set1_epi32(0x00012710));
        __m256i numbers = _mm256_add_epi64(_mm256_mul_epu32(eights, _mm256_set1_epi64x(100000000)),
                                           _mm256_srli_epi64(eights, 32));
        wrong |= _mm256_cmpgt_epi64(numbers, limit);
        if (MR_UNLIKELY(!_mm256_testz_si256(wrong, wrong)))
            break;
        _mm256_storeu_si256((void *)(values + row), _mm256_unpacklo_epi64(numbers, tags));
    }
    return row;
}
#endif

size_t run_of_integers(cell_run run, int64_t max, uint32_t tag, mr_value *values)
{
#ifdef __x86_64__
    if (has_avx2())
        return run_of_integers_avx2(run, max, tag, values);
#endif
    return 0;
}
