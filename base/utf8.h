/* utf8.h - checking and writing UTF-8. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include <mr.h>

/* How many bytes the character of two or more bytes at `data` takes, or 0 if it is malformed,
 * overlong, a surrogate or past U+10FFFF. */
static inline size_t utf8_multibyte_size(const char *data, size_t available)
{
    const unsigned char *bytes = (const unsigned char *)data;
    unsigned lead = bytes[0];
    size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || size > available)
        return 0;
    for (size_t i = 1; i < size; i++)
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
    bool out_of_range = (lead == 0xe0 && bytes[1] < 0xa0) || (lead == 0xed && bytes[1] > 0x9f) ||
                        (lead == 0xf0 && bytes[1] < 0x90) || (lead == 0xf4 && bytes[1] > 0x8f);
    return out_of_range ? 0 : size;
}

/* The same for any character. */
static inline size_t utf8_character_size(const char *data, size_t available)
{
    return (unsigned char)*data < 0x80 ? 1 : utf8_multibyte_size(data, available);
}

/* The code point of a valid character of `size` bytes. */
static inline uint32_t utf8_code(const char *data, size_t size)
{
    uint32_t code = (unsigned char)*data & (size == 1 ? 0x7fU : 0x7fU >> size);
    for (size_t i = 1; i < size; i++)
        code = code << 6 | (data[i] & 0x3f);
    return code;
}

/* How many bytes come before the first that is not ASCII. */
static inline size_t utf8_ascii_size(const char *data, size_t size)
{
    const uint64_t high_bits = 0x8080808080808080U;
    size_t at = 0;
    for (uint64_t pair[2]; size - at >= sizeof pair; at += sizeof pair) {
        memcpy(pair, data + at, sizeof pair);
        if ((pair[0] | pair[1]) & high_bits)
            break;
    }
    for (; at < size; at += 8) {
        uint64_t found = mr_load_bytes(data + at, size - at < 8 ? size - at : 8) & high_bits;
        if (found)
            return at + (size_t)__builtin_ctzll(found) / 8;
    }
    return size;
}

/* How many bytes come before the first that is not valid. */
static inline size_t utf8_valid_size(const char *data, size_t size)
{
    size_t at = utf8_ascii_size(data, size);
    for (size_t step; at < size; at += step) {
        step = (unsigned char)data[at] < 0x80 ? utf8_ascii_size(data + at, size - at)
                                              : utf8_multibyte_size(data + at, size - at);
        if (!step)
            break;
    }
    return at;
}

static inline bool utf8_is_valid(mr_value text)
{
    return utf8_valid_size(text.data, text.size) == text.size;
}

/* The size of the longest start of at most `limit` bytes that ends between characters. */
static inline size_t utf8_cut_size(const char *data, size_t size, size_t limit)
{
    if (size <= limit)
        return size;
    while (limit && (data[limit] & 0xc0) == 0x80)
        limit--;
    return limit;
}

/* Writes a code point in up to four bytes, and returns where they end. */
static inline char *utf8_put(char *to, uint32_t code)
{
    static const unsigned char leads[] = {0, 0xc0, 0xe0, 0xf0};
    int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    *to++ = (char)(leads[more] | code >> (6 * more));
    while (more--)
        *to++ = (char)(0x80 | (code >> (6 * more) & 0x3f));
    return to;
}

#endif
