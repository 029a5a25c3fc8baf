#include "common/text/java_utf.h"

#include "base/utf8.h"
#include "common/writables/writable.h"

/* The ten bits of the surrogate at `bytes`, if its second byte begins with `mark`; else -1. */
static int surrogate_bits(const uint8_t *bytes, int mark)
{
    bool found = bytes[0] == 0xed && (bytes[1] & 0xf0) == mark && (bytes[2] & 0xc0) == 0x80;
    return found ? (bytes[1] & 0xf) << 6 | (bytes[2] & 0x3f) : -1;
}

static mr_value decode(const uint8_t *bytes, size_t size, mr_buffer *scratch)
{
    scratch->size = 0;
    char *to = mr_buffer_reserve(scratch, size);
    for (size_t at = 0; at < size;) {
        int high = size - at >= 6 ? surrogate_bits(bytes + at, 0xa0) : -1;
        int low = high >= 0 ? surrogate_bits(bytes + at + 3, 0xb0) : -1;
        if (low >= 0) {
            to = utf8_put(to, (uint32_t)(0x10000 + (high << 10 | low)));
            at += 6;
        } else if (size - at >= 2 && bytes[at] == 0xc0 && bytes[at + 1] == 0x80) {
            *to++ = 0;
            at += 2;
        } else {
            *to++ = (char)bytes[at++];
        }
    }
    return mr_text(scratch->data, (size_t)(to - scratch->data));
}

bool java_utf_read(const char **cursor, const char *end, mr_value *text, mr_buffer *scratch)
{
    if (end - *cursor < 2 || end - *cursor - 2 < load_be16(*cursor))
        return false;
    size_t size = load_be16(*cursor);
    const char *data = *cursor + 2;
    *cursor = data + size;
    bool plain = mr_find_byte(data, size, 0xc0) == size && mr_find_byte(data, size, 0xed) == size;
    *text = plain ? mr_text(data, size) : decode((const uint8_t *)data, size, scratch);
    return true;
}

static char *encode(char *to, const char *data, size_t size)
{
    const uint8_t *bytes = (const uint8_t *)data;
    for (size_t at = 0; at < size; at++) {
        if (MR_UNLIKELY(bytes[at] >= 0xf0) && utf8_multibyte_size(data + at, size - at)) {
            uint32_t code = utf8_code(data + at, 4) - 0x10000;
            to = utf8_put(utf8_put(to, 0xd800 + (code >> 10)), 0xdc00 + (code & 0x3ff));
            at += 3;
        } else if (MR_UNLIKELY(!bytes[at])) {
            store_be16(to, 0xc080);
            to += 2;
        } else {
            *to++ = data[at];
        }
    }
    return to;
}

bool java_utf_write(mr_task *task, mr_value text, mr_buffer *out)
{
    size_t size = text.size;
    if (size <= UINT16_MAX) {
        char *start = mr_buffer_reserve(out, 2 + 2 * size) + 2;
        size = (size_t)(encode(start, text.data, size) - start);
        store_be16(start - 2, (uint16_t)size);
    }
    if (size > UINT16_MAX)
        return mr_fail(task, "a UTF field holds at most 65535 bytes, not %zu; use Text", size);
    out->size += 2 + size;
    return true;
}

static bool is_ascii(mr_value text)
{
    uint64_t bits = 0;
    for (size_t at = 0; at < text.size; at += 8)
        bits |= mr_load_bytes(text.data + at, text.size - at < 8 ? text.size - at : 8);
    return !(bits & 0x8080808080808080U);
}

/* How many malformed bytes Java's decoder replaces with one U+FFFD: the longest prefix that could
 * begin a character. Java counts surrogates as characters here. */
static size_t malformed_size(const uint8_t *bytes, size_t available)
{
    uint8_t lead = bytes[0];
    if (lead < 0xe0 || lead > 0xf4 || available < 2 || (lead == 0xe0 && bytes[1] < 0xa0) ||
        (lead == 0xf0 && bytes[1] < 0x90) || (lead == 0xf4 && bytes[1] > 0x8f))
        return 1;
    size_t size = 1;
    while (size < 3 && size < available && (bytes[size] & 0xc0) == 0x80)
        size++;
    return size;
}

bool java_repair_bytes(const char *data, size_t size, mr_buffer *scratch)
{
    size_t at = utf8_valid_size(data, size);
    if (at == size)
        return false;
    scratch->size = 0;
    mr_buffer_append(scratch, data, at);
    while (at < size) {
        at += malformed_size((const uint8_t *)data + at, size - at);
        size_t valid = utf8_valid_size(data + at, size - at);
        mr_buffer_append(scratch, "\xef\xbf\xbd", 3);
        mr_buffer_append(scratch, data + at, valid);
        at += valid;
    }
    return true;
}

mr_value java_repair_text(mr_value text, mr_buffer *scratch)
{
    if (MR_LIKELY(is_ascii(text)) || !java_repair_bytes(text.data, text.size, scratch))
        return text;
    return mr_text(scratch->data, scratch->size);
}

int32_t java_string_hash(mr_value text)
{
    if (MR_LIKELY(is_ascii(text)))
        return (int32_t)hash_more_bytes(0, text.data, text.size);
    uint32_t hash = 0;
    for (size_t at = 0; at < text.size;) {
        size_t size = utf8_multibyte_size(text.data + at, text.size - at);
        uint32_t code = size ? utf8_code(text.data + at, size) : (uint8_t)text.data[at];
        at += size ? size : 1;
        if (code >= 0x10000) {
            hash = 31 * hash + 0xd800 + ((code - 0x10000) >> 10);
            code = 0xdc00 + (code & 0x3ff);
        }
        hash = 31 * hash + code;
    }
    return (int32_t)hash;
}
