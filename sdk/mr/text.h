/* text.h - cutting and parsing text. Nothing here allocates or reads outside the value. */
#ifndef MR_TEXT_H
#define MR_TEXT_H

#include "value.h"

#ifdef __SSE2__
#include <emmintrin.h>
/* On Arm we use the compiler's own vectors, because reading arm_neon.h would more than double the
 * time that a small job takes to compile. */
#endif

/* Parses a whole decimal number, with an optional sign and blanks around it. Returns false, and
 * leaves *out alone, for anything else and for a number that does not fit. */
MR_INLINE bool mr_parse_long(mr_value text, int64_t *out);
/* The same for a decimal fraction with an optional exponent, NaN or Infinity, in any locale. */
MR_API bool mr_parse_double(mr_value text, double *out);
/* Takes the next word off *rest, cutting at space, tab, CR, LF and form feed. Returns false when
 * none is left. The token borrows from *rest. */
MR_INLINE bool mr_next_token(mr_value *rest, mr_value *token);
/* Takes the next field off *rest, empty ones too: "a,,b," has four, and "" has one. Returns false
 * when none is left. The field borrows from *rest. */
MR_INLINE bool mr_next_field(mr_value *rest, char separator, mr_value *field);
/* The text without the blanks around it. */
MR_INLINE mr_value mr_trim(mr_value text);
/* Whether the text is, or starts with, this string. */
MR_INLINE bool mr_equals(mr_value text, const char *string);
MR_INLINE bool mr_starts_with(mr_value text, const char *string);

/* What follows is their implementation, inline because it runs for every word of the input. */

MR_API bool mr_parse_long_slowly(mr_value text, int64_t *out);

/* Stands in .data once the last field has been taken. */
#define MR_NO_MORE_FIELDS ((const char *)1)

MR_INLINE bool mr_is_blank(char c)
{
    return (unsigned char)c <= ' ' &&
           (c == ' ' || c == '\t' || c == '\n' || c == '\r' || c == '\f');
}

/* Anything but text or bytes fails the task and reads as empty. */
MR_INLINE mr_value mr_expect_text(mr_value value)
{
    if (MR_LIKELY(value.tag == MR_TEXT || value.tag == MR_BYTES))
        return value;
    mr_fail_value(value, MR_TEXT);
    return mr_text("", 0);
}

/* From 1 to 8 bytes as a little-endian number. */
MR_INLINE uint64_t mr_load_bytes(const char *data, size_t size)
{
    if (size >= 4) {
        uint32_t low;
        uint32_t high;
        memcpy(&low, data, 4);
        memcpy(&high, data + size - 4, 4);
        return low | (uint64_t)high << (8 * (size - 4));
    }
    const unsigned char *bytes = (const unsigned char *)data;
    return bytes[0] | (uint64_t)bytes[size / 2] << (8 * (size / 2)) |
           (uint64_t)bytes[size - 1] << (8 * (size - 1));
}

/* A bit for each of the first 16 bytes that is `separator`, or if that is negative, a space or a
 * byte below it. Bits at and past `size`, which is at least 1, are set too. */
MR_INLINE uint32_t mr_mark_bytes(const char *data, size_t size, int separator)
{
#ifdef __SSE2__
    __m128i bytes;
    uint32_t past = 1U << 16;
    if (MR_LIKELY(size >= 16)) {
        memcpy(&bytes, data, 16);
    } else {
        past = ~0U << size;
        bytes = size > 8 ? _mm_set_epi64x(
                               (long long)(mr_load_bytes(data + size - 8, 8) >> (8 * (16 - size))),
                               (long long)mr_load_bytes(data, 8))
                         : _mm_set_epi64x(0, (long long)mr_load_bytes(data, size));
    }
    if (separator >= 0)
        return past |
               (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8((char)separator)));
    const int above = _mm_movemask_epi8(_mm_adds_epu8(bytes, _mm_set1_epi8(127 - ' ')));
    return size >= 16 ? ~(uint32_t)above : past | ~(uint32_t)above;
#elif defined(__aarch64__)
    uint64_t words __attribute__((vector_size(16)));
    uint32_t past = 1U << 16;
    if (MR_LIKELY(size >= 16)) {
        memcpy(&words, data, 16);
    } else {
        past = ~0U << size;
        words[0] = mr_load_bytes(data, size > 8 ? 8 : size);
        words[1] = size > 8 ? mr_load_bytes(data + size - 8, 8) >> (8 * (16 - size)) : 0;
    }
    uint8_t bytes __attribute__((vector_size(16))) = (__typeof__(bytes))words;
    words = (__typeof__(words))(bytes == (uint8_t)separator);
    if (separator < 0)
        words = (__typeof__(words))(bytes <= ' ');
    words &= 0x8040201008040201U; /* multiplying then adds each word's bytes in its top one */
    return past | (uint32_t)(words[0] * 0x0101010101010101U >> 56) |
           (uint32_t)(words[1] * 0x0101010101010101U >> 56) << 8;
#else
    size_t at = 0;
    while (at < size && at < 16 &&
           !(separator < 0 ? (unsigned char)data[at] <= ' ' : data[at] == (char)separator))
        at++;
    return 1U << at;
#endif
}

/* The index of the first byte that mr_mark_bytes marks, or `size`. */
MR_INLINE size_t mr_find_byte(const char *data, size_t size, int separator)
{
    size_t at = 0;
    while (at < size) {
        size_t step = (size_t)__builtin_ctz(mr_mark_bytes(data + at, size - at, separator));
        at += step;
        if (MR_LIKELY(step < 16))
            break;
    }
    return at;
}

/* Whether the text starts with the usual word, which ends at a space within 16 bytes.
 * Each word waits for the one before it, so the length is simply the first space's place. A branch
 * checks the rest, and nothing waits for a branch. */
MR_INLINE bool mr_find_usual_word(mr_value text, size_t *length)
{
#ifdef __SSE2__
    if (MR_LIKELY(text.size >= 16)) {
        __m128i bytes;
        memcpy(&bytes, text.data, 16);
        const uint32_t spaces =
            (uint32_t)_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, _mm_set1_epi8(' ')));
        const uint32_t marks = mr_mark_bytes(text.data, 16, -1);
        if (MR_LIKELY(spaces & marks & (0 - marks) & ~1U)) {
            *length = (uint32_t)__builtin_ctz(spaces);
            return true;
        }
    }
#endif
    return false;
}

/* How many bytes come before the first blank, or the text's size. */
MR_INLINE size_t mr_word_length(mr_value text)
{
    for (size_t length = 0;; length++) {
        length += mr_find_byte(text.data + length, text.size - length, -1);
        if (length == text.size || MR_LIKELY(text.data[length] == ' ') ||
            mr_is_blank(text.data[length]))
            return length;
    }
}

MR_INLINE bool mr_next_token(mr_value *rest, mr_value *token)
{
    mr_value text = mr_expect_text(*rest);
    size_t length = 0;
    while (!mr_find_usual_word(text, &length)) {
        if (!text.size) {
            *rest = text;
            return false;
        }
        if (mr_is_blank(*text.data)) {
            const uint32_t spaces = mr_mark_bytes(text.data, text.size, ' ') | 1;
            const uint32_t count =
                (uint32_t)__builtin_ctz(~spaces | 1U << (text.size < 16 ? text.size : 16));
            text.data += count;
            text.size -= count;
            continue;
        }
        length = mr_word_length(text);
        if (length < text.size)
            break;
        *rest = mr_slice(text.tag, text.data + length, 0);
        *token = mr_text(text.data, length);
        return true;
    }
    *token = mr_text(text.data, (uint32_t)length);
    text.data += length + 1;
    text.size -= (uint32_t)length + 1;
    *rest = text;
    return true;
}

MR_INLINE bool mr_next_field(mr_value *rest, char separator, mr_value *field)
{
    mr_value text = mr_expect_text(*rest);
    if (text.data == MR_NO_MORE_FIELDS)
        return false;
    uint32_t length = (uint32_t)mr_find_byte(text.data, text.size, (unsigned char)separator);
    *field = mr_text(text.data, length);
    *rest = length < text.size ? mr_text(text.data + length + 1, text.size - length - 1)
                               : mr_text(MR_NO_MORE_FIELDS, 0);
    return true;
}

/* The number that 1 to 8 digits spell, or -1 if any of the bytes is not a digit. */
MR_INLINE int64_t mr_parse_digits(const char *data, size_t size)
{
    const uint64_t each = 0x0101010101010101U;
    uint64_t digits = (mr_load_bytes(data, size) ^ ('0' * each)) << (8 * (8 - size));
    if (((digits + 0x76 * each) | digits) & (0x80 * each))
        return -1;
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ffU;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffffU;
    return (int64_t)((digits * 10000 + (digits >> 32)) & 0xffffffffU);
}

MR_INLINE bool mr_parse_long(mr_value text, int64_t *out)
{
    text = mr_expect_text(text);
    if (MR_LIKELY(text.size >= 1 && text.size <= 16)) {
        size_t split = text.size > 8 ? text.size - 8 : 0;
        int64_t high = split ? mr_parse_digits(text.data, split) : 0;
        int64_t low = mr_parse_digits(text.data + split, text.size - split);
        if (MR_LIKELY((high | low) >= 0)) {
            *out = high * 100000000 + low;
            return true;
        }
    }
    return mr_parse_long_slowly(text, out);
}

MR_INLINE mr_value mr_trim(mr_value text)
{
    text = mr_expect_text(text);
    while (text.size && mr_is_blank(text.data[text.size - 1]))
        text.size--;
    for (; text.size && mr_is_blank(text.data[0]); text.size--)
        text.data++;
    return text;
}

MR_INLINE bool mr_starts_with(mr_value text, const char *string)
{
    size_t size = strlen(string);
    text = mr_expect_text(text);
    return text.size >= size && (size == 0 || memcmp(text.data, string, size) == 0);
}

MR_INLINE bool mr_equals(mr_value text, const char *string)
{
    return mr_starts_with(text, string) && text.size == strlen(string);
}

#endif
