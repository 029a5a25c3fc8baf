/* uuid.h - a UUID's 16 bytes, and its text: 00112233-4455-6677-8899-aabbccddeeff. */
#ifndef COMMON_UUID_H
#define COMMON_UUID_H

#include "base/hex.h"

#include <mr.h>

enum { UUID_SIZE = 16, UUID_TEXT_SIZE = 36 };

static inline bool uuid_has_dash_before(size_t byte)
{
    return byte >= 4 && byte <= 10 && byte % 2 == 0;
}

/* The result borrows `text`. */
static inline mr_value uuid_text(const char bytes[UUID_SIZE], char text[UUID_TEXT_SIZE])
{
    char *at = text;
    for (size_t i = 0; i < UUID_SIZE; i++) {
        if (uuid_has_dash_before(i))
            *at++ = '-';
        at = hex_put(at, (unsigned char)bytes[i]);
    }
    return mr_text(text, UUID_TEXT_SIZE);
}

/* Appends the 16 bytes. False, with nothing appended, if the text is not a UUID. */
static inline bool uuid_parse(mr_value text, mr_buffer *out)
{
    if (text.size != UUID_TEXT_SIZE)
        return false;
    char *bytes = mr_buffer_reserve(out, UUID_SIZE);
    const char *at = text.data;
    for (size_t i = 0; i < UUID_SIZE; i++, at += 2) {
        if (uuid_has_dash_before(i) && *at++ != '-')
            return false;
        const int high = hex_digit(at[0]);
        const int low = hex_digit(at[1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (char)(high << 4 | low);
    }
    out->size += UUID_SIZE;
    return true;
}

#endif
