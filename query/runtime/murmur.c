/* murmur.c - Hive's second hash for buckets: Murmur3 over each value's bytes in Java. */
#include "common/writables/writable.h"
#include "query/runtime/encodings.h"

#include <math.h>

enum { SEED = 104729 };

static uint32_t rotate(uint32_t word, int bits)
{
    return word << bits | word >> (32 - bits);
}

static uint32_t scramble(uint32_t word)
{
    return rotate(word * 0xcc9e2d51U, 15) * 0x1b873593U;
}

/* Unlike the published hash, Hive's takes the last bytes as signed. */
static uint32_t murmur(const char *data, size_t size)
{
    uint32_t hash = SEED;
    size_t at = 0;
    for (; at + 4 <= size; at += 4)
        hash = rotate(hash ^ scramble((uint32_t)mr_load_bytes(data + at, 4)), 13) * 5 + 0xe6546b64U;
    uint32_t tail = 0;
    for (size_t i = 0; at + i < size; i++)
        tail ^= (uint32_t)(int32_t)(signed char)data[at + i] << 8 * i;
    hash ^= scramble(tail) ^ (uint32_t)size;
    hash = (hash ^ hash >> 16) * 0x85ebca6bU;
    hash = (hash ^ hash >> 13) * 0xc2b2ae35U;
    return hash ^ hash >> 16;
}

static char *put_number(char *to, mr_int128 number, size_t size)
{
    while (size--)
        *to++ = (char)((mr_uint128)number >> 8 * size);
    return to;
}

static uint32_t of_number(mr_int128 number, size_t size)
{
    char bytes[sizeof number];
    put_number(bytes, number, size);
    return murmur(bytes, size);
}

/* As Java's BigInteger, of the digits without the zeros at the end of the fraction. */
static uint32_t of_decimal(mr_value value)
{
    mr_int128 digits = mr_decimal_digits(value);
    for (int scale = mr_decimal_scale(value); scale && digits % 10 == 0; scale--)
        digits /= 10;
    size_t size = 1;
    while ((digits < 0 ? ~digits : digits) >> (8 * size - 1))
        size++;
    return of_number(digits, size);
}

/* As TimestampWritable: 31 bits of the seconds, the fraction's digits reversed, and the other bits.
 */
static uint32_t of_timestamp(mr_value time)
{
    const int64_t high = time.integer >> 31;
    int64_t reversed = 0;
    for (uint32_t rest = time.size, i = 0; time.size && i < 9; i++, rest /= 10)
        reversed = reversed * 10 + rest % 10;
    char bytes[32];
    char *to =
        put_number(bytes, (time.integer & INT32_MAX) | (high || time.size ? 1L << 31 : 0), 4);
    if (high || time.size)
        to += vlong_store(to, high ? -reversed - 1 : reversed);
    if (high)
        to += vlong_store(to, high);
    return murmur(bytes, (size_t)(to - bytes));
}

/* Hive stores a float's bits as a float once more, and likewise a double's. */
static uint32_t of_real(mr_value value)
{
    if (value.tag == MR_DOUBLE) {
        const int64_t bits = (isnan(value.real) ? mr_double((double)NAN) : value).integer;
        return of_number(mr_double((double)bits).integer, 8);
    }
    int32_t bits;
    memcpy(&bits, &(float){isnan(value.real) ? NAN : (float)value.real}, sizeof bits);
    memcpy(&bits, &(float){(float)bits}, sizeof bits);
    return of_number(bits, 4);
}

/* NOLINTNEXTLINE(misc-no-recursion): a schema's depth is limited */
static uint32_t hash_of(mr_value value)
{
    if (value.tag <= MR_BYTE)
        return value.tag ? (uint32_t)value.integer : 0;
    if (value.tag <= MR_LONG)
        return of_number(value.integer, (size_t)1 << (value.tag - MR_BYTE));
    if (value.tag == MR_TEXT || value.tag == MR_BYTES)
        return murmur(value.data, value.size);
    if (value.tag == MR_TAG_DATE)
        return of_number(value.integer, 4);
    if (mr_is_real(value))
        return of_real(value);
    if (mr_is_decimal(value))
        return of_decimal(value);
    if (mr_is_time(value))
        return of_timestamp(value);
    const mr_schema *schema = mr_type_of(sql_task, value)->schema;
    uint32_t hash = 0;
    for (size_t i = 0, count = mr_row_count(schema, value); i < count; i++) {
        const uint32_t part = hash_of(mr_row_part(schema, value, i));
        if (schema->id != MR_SCHEMA_MAP) {
            hash = 31 * hash + part;
            continue;
        }
        const mr_value item = mr_row_part(schema, value, ++i);
        hash += part ^ (uint32_t)sql_hash(mr_null(), &item, 1).integer;
    }
    return hash;
}

mr_value sql_murmur_hash(mr_value place, const mr_value *values, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = 31 * hash + hash_of(values[i]);
    return mr_int((int32_t)hash);
}
