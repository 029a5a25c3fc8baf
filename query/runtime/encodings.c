#include "query/runtime/encodings.h"

#include "base/hex.h"
#include "base/utf8.h"
#include "common/text/base64.h"
#include "common/text/uuid.h"
#include "common/time/hybrid_calendar.h"
#include "query/runtime/operators.h"
#include "query/runtime/strings.h"

#include <ctype.h>
#include <iconv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

static mr_buffer built;

static uint32_t fold(uint64_t word)
{
    return (uint32_t)(word ^ word >> 32);
}

/* As Java's BigDecimal, without the zeros at the end of the fraction. */
static uint32_t hash_decimal(mr_value value)
{
    mr_int128 digits = mr_decimal_digits(value);
    int scale = mr_decimal_scale(value);
    for (; scale && digits % 10 == 0; scale--)
        digits /= 10;
    mr_uint128 size = (mr_uint128)(digits < 0 ? -digits : digits);
    uint32_t hash = 0;
    for (int shift = 96; shift >= 0; shift -= 32)
        hash = 31 * hash + (uint32_t)(size >> shift);
    return 31 * (digits < 0 ? -hash : hash) + (uint32_t)scale;
}

/* NOLINTNEXTLINE(misc-no-recursion): a schema's depth is limited */
static uint32_t hash_of(mr_value value)
{
    uint32_t hash = value.tag == MR_BYTES;
    if (mr_is_decimal(value))
        return hash_decimal(value);
    /* Hive keeps the hash of its release 2, which had Java's old calendar. */
    if (value.tag == MR_TAG_TIMESTAMP)
        value.integer = seconds_to_hybrid(value.integer);
    if (value.tag == MR_TAG_TIMESTAMP || value.tag == MR_TAG_INSTANT)
        return fold((uint64_t)value.integer << 30 | value.size);
    switch (mr_kind_of(value)) {
    case MR_NULL:
        return 0;
    case MR_FLOAT:
        memcpy(&hash, &(float){isnan(value.real) ? NAN : (float)value.real}, sizeof hash);
        return hash;
    case MR_DOUBLE:
        return fold((uint64_t)(isnan(value.real) ? mr_double((double)NAN) : value).integer);
    case MR_TEXT:
    case MR_BYTES:
        for (size_t i = 0; i < value.size; i++)
            hash = (uint32_t)(31 * (int64_t)hash + (signed char)value.data[i]);
        return hash;
    case MR_ENCODED:
        break;
    default:
        return value.tag == MR_LONG ? fold((uint64_t)value.integer) : (uint32_t)value.integer;
    }
    const mr_schema *schema = mr_type_of(sql_task, value)->schema;
    for (size_t i = 0, count = mr_row_count(schema, value); i < count; i++) {
        uint32_t part = hash_of(mr_row_part(schema, value, i));
        hash = schema->id == MR_SCHEMA_MAP
                   ? hash + (part ^ hash_of(mr_row_part(schema, value, ++i)))
                   : 31 * hash + part;
    }
    return hash;
}

mr_value sql_hash(mr_value place, const mr_value *values, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = 31 * hash + hash_of(values[i]);
    return mr_int((int32_t)hash);
}

mr_value sql_hex(mr_value value)
{
    built.size = 0;
    if (mr_is_integer(value))
        mr_buffer_printf(&built, "%" PRIx64, (uint64_t)value.integer);
    else
        append_hex(&built, value.data, value.size);
    for (size_t i = 0; i < built.size; i++)
        built.data[i] = (char)toupper(built.data[i]);
    return sql_keep_text(&built);
}

mr_value sql_unhex(mr_value text)
{
    size_t odd = text.size % 2;
    char *bytes = mr_arena_take(&sql_scratch, text.size / 2 + odd);
    for (size_t i = 0; i < text.size + odd; i += 2) {
        int high = i < odd ? 0 : hex_digit(text.data[i - odd]);
        int low = hex_digit(text.data[i + 1 - odd]);
        if (high < 0 || low < 0)
            return mr_null();
        bytes[i / 2] = (char)(high << 4 | low);
    }
    return mr_bytes(bytes, text.size / 2 + odd);
}

mr_value sql_base64(mr_value bytes)
{
    built.size = 0;
    append_base64(&built, bytes);
    return sql_keep_text(&built);
}

static mr_value keep_bytes(void)
{
    mr_value text = sql_keep_text(&built);
    return text.tag ? sql_tagged(text, MR_BYTES) : text;
}

/* Hive passes over other characters, and stops at the padding. */
mr_value sql_unbase64(mr_value text)
{
    char *digits = mr_arena_take(&sql_scratch, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size && text.data[i] != '='; i++)
        if (isalnum((unsigned char)text.data[i]) || (text.data[i] && strchr("+/-_", text.data[i])))
            digits[size++] = text.data[i];
    built.size = 0;
    decode_base64(mr_text(digits, size), &built);
    return keep_bytes();
}

/* Appends to `built`. */
static bool convert(mr_value place, mr_value from, mr_value charset, bool encodes)
{
    static const char *const names[] = {"US-ASCII", "ISO-8859-1", "UTF-8", "UTF-16BE", "UTF-16LE"};
    enum { COUNT = sizeof names / sizeof *names };
    static iconv_t converters[COUNT][2];
    size_t i = 0;
    while (i < COUNT && !sql_is_word(charset, names[i]))
        i++;
    iconv_t *converter = i < COUNT ? &converters[i][encodes] : NULL;
    if (converter && !*converter)
        *converter = encodes ? iconv_open(names[i], "UTF-8") : iconv_open("UTF-8", names[i]);
    if (!converter || (intptr_t)*converter == -1) {
        sql_fail(place,
                 "there is no charset named %.40s; use US-ASCII, ISO-8859-1, UTF-8, UTF-16, "
                 "UTF-16BE or UTF-16LE",
                 sql_c_string(charset));
        return false;
    }
    size_t left = from.size;
    size_t room = 2 * left;
    char *at = (char *)from.data;
    char *to = mr_buffer_reserve(&built, room);
    if (left && iconv(*converter, &at, &left, &to, &room) != 0) {
        sql_fail(place, "byte %zu of the value cannot be %s %s", from.size - left + 1,
                 encodes ? "written in" : "read as", names[i]);
        return false;
    }
    built.size = (size_t)(to - built.data);
    return true;
}

/* Java's UTF-16 starts with a mark of its byte order, and without one is big-endian. */
mr_value sql_encode(mr_value place, mr_value text, mr_value charset)
{
    built.size = 0;
    if (sql_is_word(charset, "UTF-16")) {
        charset = mr_string("UTF-16BE");
        mr_buffer_append(&built, "\xfe\xff", text.size ? 2 : 0);
    }
    return convert(place, text, charset, true) ? keep_bytes() : mr_null();
}

mr_value sql_decode(mr_value place, mr_value bytes, mr_value charset)
{
    built.size = 0;
    if (sql_is_word(charset, "UTF-16")) {
        bool is_little = bytes.size >= 2 && memcmp(bytes.data, "\xff\xfe", 2) == 0;
        charset = mr_string(is_little ? "UTF-16LE" : "UTF-16BE");
        if (is_little || (bytes.size >= 2 && memcmp(bytes.data, "\xfe\xff", 2) == 0))
            bytes = mr_bytes(bytes.data + 2, bytes.size - 2);
    }
    return convert(place, bytes, charset, false) ? sql_keep_text(&built) : mr_null();
}

mr_value sql_chr(mr_value number)
{
    double code = mr_is_real(number) ? fmod(number.real, 256) : (double)(number.integer % 256);
    bool is_negative = mr_is_real(number) ? number.real < 0 : number.integer < 0;
    char *text = mr_arena_take(&sql_scratch, 2);
    return mr_text(
        text, is_negative ? 0 : (size_t)(utf8_put(text, code > 0 ? (uint32_t)code : 0) - text));
}

mr_value sql_elt(mr_value index, const mr_value *texts, size_t count)
{
    return index.tag && (size_t)index.integer - 1 < count ? texts[index.integer - 1] : mr_null();
}

mr_value sql_field(mr_value place, const mr_value *values, size_t count)
{
    for (size_t i = 1; values->tag && i < count; i++)
        if (values[i].tag && mr_compare(sql_task, *values, values[i]) == 0)
            return mr_int((int64_t)i);
    return mr_int(0);
}

/* The text as Java holds it, in UTF-16. */
static const uint16_t *units_of(mr_value text, size_t *count)
{
    uint16_t *units = (uint16_t *)(void *)mr_arena_take(&sql_scratch, 2 * (size_t)text.size);
    *count = 0;
    for (size_t at = 0, size; at < text.size; at += size ? size : 1) {
        size = utf8_character_size(text.data + at, text.size - at);
        uint32_t code = size ? utf8_code(text.data + at, size) : 0xfffd;
        if (size == 4)
            units[(*count)++] = (uint16_t)(0xd7c0 + (code >> 10));
        units[(*count)++] = (uint16_t)(size == 4 ? 0xdc00 | (code & 0x3ff) : code);
    }
    return units;
}

mr_value sql_levenshtein(mr_value a, mr_value b)
{
    size_t height;
    size_t width;
    const uint16_t *from = units_of(a, &height);
    const uint16_t *to = units_of(b, &width);
    size_t *costs = (size_t *)(void *)mr_arena_take(&sql_scratch, (width + 1) * sizeof *costs);
    for (size_t j = 0; j <= width; j++)
        costs[j] = j;
    for (size_t i = 0; i < height; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < width; j++) {
            size_t changed = diagonal + (from[i] != to[j]);
            diagonal = costs[j + 1];
            size_t shifted = 1 + (diagonal < costs[j] ? diagonal : costs[j]);
            costs[j + 1] = changed < shifted ? changed : shifted;
        }
    }
    return mr_int((int64_t)costs[width]);
}

mr_value sql_soundex(mr_value text)
{
    static const char sounds[] = "01230120022455012623010202";
    char *code = memset(mr_arena_take(&sql_scratch, 4), '0', 4);
    size_t size = 0;
    char last = 0;
    text = sql_upper(text);
    for (size_t i = 0; i < text.size && size < 4; i++) {
        char letter = text.data[i];
        if (sql_starts_with_foreign_letter(mr_text(text.data + i, text.size - i)))
            return mr_null();
        if (letter < 'A' || letter > 'Z' || (size && (letter == 'H' || letter == 'W')))
            continue;
        char sound = sounds[letter - 'A'];
        if (!size)
            code[size++] = letter;
        else if (sound != '0' && sound != last)
            code[size++] = sound;
        last = sound;
    }
    return mr_text(code, size ? 4 : 0);
}

mr_value sql_uuid(void)
{
    unsigned char bytes[UUID_SIZE];
    if (getentropy(bytes, sizeof bytes) != 0) {
        mr_fail(sql_task, "this machine gives no random bytes for uuid()");
        return mr_null();
    }
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    return uuid_text((const char *)bytes, mr_arena_take(&sql_scratch, UUID_TEXT_SIZE));
}
