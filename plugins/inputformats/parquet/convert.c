#include "convert.h"

#include "base/varint.h"
#include "common/text/uuid.h"
#include "common/time/hybrid_calendar.h"

#include <math.h>
#ifdef __x86_64__
#include "base/byte_masks.h"
#endif

enum { BILLION = 1000000000 };

static const int64_t START_OF_1900 = -2208988800;
const char unknown_calendar[] =
    "it has a date before 1582, and old Hive does not say in which calendar; set "
    "-D " CALENDAR_PROPERTY "=hybrid for Hive 2 or earlier, or =gregorian for Hive 3";
static const char out_of_range[] = "a value does not fit the column's type";

/* One 16-byte store, where the fields of an mr_value would take two or three. */
MR_INLINE void put(mr_value *out, uint64_t bits, uint32_t size, uint32_t tag)
{
    typedef uint64_t pair __attribute__((vector_size(16)));
    pair both = {bits, (uint64_t)tag << 32 | size};
    memcpy(out, &both, sizeof both);
}

MR_INLINE int64_t load_signed(const char *stored, size_t width, size_t index)
{
    return width == 4 ? (int32_t)load_32(stored + 4 * index) : (int64_t)load_64(stored + 8 * index);
}

#ifdef __x86_64__
/* Does the work of convert_integers four at a time. Returns how many it did, which is none if one
 * was out of range. */
__attribute__((target("avx2"))) static size_t widen_avx2(const leaf_type *type, const char *stored,
                                                         size_t count, mr_value *out)
{
    __m256i min = _mm256_set1_epi64x(type->min);
    __m256i max = _mm256_set1_epi64x(type->max);
    __m256i tags = _mm256_set1_epi64x((int64_t)((uint64_t)type->tag << 32));
    __m256i wrong = _mm256_setzero_si256();
    bool is_narrow = type->width == 4;
    count -= count % 4;
    for (size_t i = 0; i < count; i += 4) {
        __m256i numbers =
            is_narrow ? _mm256_cvtepi32_epi64(_mm_loadu_si128((const void *)(stored + 4 * i)))
                      : _mm256_loadu_si256((const void *)(stored + 8 * i));
        wrong |= _mm256_cmpgt_epi64(min, numbers) | _mm256_cmpgt_epi64(numbers, max);
        numbers = _mm256_permute4x64_epi64(numbers, _MM_SHUFFLE(3, 1, 2, 0));
        _mm256_storeu_si256((void *)(out + i), _mm256_unpacklo_epi64(numbers, tags));
        _mm256_storeu_si256((void *)(out + i + 2), _mm256_unpackhi_epi64(numbers, tags));
    }
    return _mm256_testz_si256(wrong, wrong) ? count : 0;
}
#endif

/* A double is held as its 64 bits, so this serves for those too. */
static const char *convert_integers(const leaf_type *type, const char *stored, size_t count,
                                    mr_value *out)
{
    uint32_t tag = type->tag;
    uint64_t min = (uint64_t)type->min;
    uint64_t span = (uint64_t)type->max - min;
    size_t width = type->width;
    size_t i = 0;
#ifdef __x86_64__
    if (has_avx2())
        i = widen_avx2(type, stored, count, out);
#endif
    for (; i < count; i++) {
        uint64_t number = (uint64_t)load_signed(stored, width, i);
        if (MR_UNLIKELY(number - min > span))
            return out_of_range;
        put(out + i, number, 0, tag);
    }
    return NULL;
}

static const char *rebase_dates(const leaf_type *type, mr_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        int64_t days = days_from_hybrid(values[i].integer);
        if (days != values[i].integer && type->rule == TIME_UNKNOWN_CALENDAR)
            return unknown_calendar;
        values[i].integer = days;
    }
    return NULL;
}

static void convert_unsigned(const leaf_type *type, const char *stored, size_t count, mr_value *out,
                             mr_arena *memory)
{
    for (size_t i = 0; i < count; i++)
        out[i] = type->width == 4 ? mr_long(load_32(stored + 4 * i))
                                  : mr_decimal_value(load_64(stored + 8 * i),
                                                     type->schema->precision, 0, memory);
}

static float from_float16(const char *stored)
{
    unsigned bits = load_32(stored) & 0xffff;
    int exponent = (int)(bits >> 10 & 31);
    unsigned fraction = bits & 1023;
    float size = exponent == 31 ? (fraction ? NAN : INFINITY)
                 : exponent     ? ldexpf((float)(fraction + 1024), exponent - 25)
                                : ldexpf((float)fraction, -24);
    return bits >> 15 ? -size : size;
}

/* False if there are no bytes, or the number needs more than 16. */
MR_INLINE bool load_big_endian(const char *data, size_t size, mr_int128 *digits)
{
    for (; MR_UNLIKELY(size > 16); data++, size--)
        if ((uint8_t)data[0] != (data[1] & 0x80 ? 0xff : 0))
            return false;
    if (!size)
        return false;
    uint64_t high = __builtin_bswap64(load_64(data));
    if (size <= 8)
        *digits = (int64_t)high >> (64 - 8 * size);
    else
        *digits = (mr_int128)((mr_uint128)((int64_t)high >> (128 - 8 * size)) << 64 |
                              __builtin_bswap64(load_64(data + size - 8)));
    return true;
}

/* Without `stored`, the bytes are those of `out`. */
MR_INLINE const char *convert_decimals(const leaf_type *type, const char *stored, size_t count,
                                       mr_value *out, mr_arena *memory)
{
    int precision = type->schema->precision;
    int scale = type->schema->scale;
    size_t width = type->width;
    mr_uint128 max_digits = (mr_uint128)mr_power_of_ten(precision) - 1;
    for (size_t i = 0; i < count; i++) {
        mr_int128 digits = 0;
        bool loaded = stored ? load_big_endian(stored + i * width, width, &digits)
                             : load_big_endian(out[i].data, out[i].size, &digits);
        if (MR_UNLIKELY(!loaded || (mr_uint128)digits + max_digits > 2 * max_digits))
            return out_of_range;
        out[i] = mr_decimal_value(digits, precision, scale, memory);
    }
    return NULL;
}

MR_INLINE void split_seconds(const char *stored, size_t count, int64_t units, uint32_t tag,
                             mr_value *out)
{
    for (size_t i = 0; i < count; i++) {
        int64_t time = load_signed(stored, 8, i);
        /* Unsigned division is the quicker, and most times are after 1970. */
        uint64_t seconds = MR_LIKELY(time >= 0) ? (uint64_t)time / (uint64_t)units
                                                : (uint64_t)floor_divide(time, units);
        uint64_t rest = (uint64_t)time - seconds * (uint64_t)units;
        put(out + i, seconds, (uint32_t)rest * (uint32_t)(BILLION / units), tag);
    }
}

static void convert_timestamps(const leaf_type *type, const char *stored, size_t count,
                               mr_value *out)
{
    if (type->units_per_second == 1000)
        split_seconds(stored, count, 1000, type->tag, out);
    else if (type->units_per_second == 1000000)
        split_seconds(stored, count, 1000000, type->tag, out);
    else
        split_seconds(stored, count, BILLION, type->tag, out);
}

static mr_value from_int96(const char *stored)
{
    int64_t nanoseconds = (int64_t)load_64(stored);
    int64_t days = (int64_t)(int32_t)load_32(stored + 8) - JULIAN_DAY_OF_1970;
    /* Spark counts microseconds from Julian day 0 in 64 bits, which wrap after the year 287,000. */
    mr_int128 micros = (mr_int128)days * SECONDS_IN_DAY * 1000000 + nanoseconds / 1000;
    if (MR_UNLIKELY(micros < INT64_MIN && micros >= (mr_int128)INT64_MIN * 2)) {
        int64_t wrapped = (int64_t)(uint64_t)micros;
        return mr_timestamp(wrapped / 1000000, (uint32_t)(wrapped % 1000000) * 1000);
    }
    int64_t rest = nanoseconds % BILLION;
    return mr_timestamp(days * SECONDS_IN_DAY + floor_divide(nanoseconds, BILLION),
                        (uint32_t)(rest < 0 ? rest + BILLION : rest));
}

static void rebase_timestamps(const leaf_type *type, mr_value *values, size_t count)
{
    zone_period period = {0};
    for (size_t i = 0; i < count; i++) {
        int64_t time = values[i].integer;
        if (type->rule == TIME_OLD_SPARK && time >= START_OF_1900)
            continue;
        if (type->rule == TIME_HIVE)
            time = seconds_from_hybrid(time);
        if (type->zone && !zone_period_holds(&period, time))
            period = type->rule == TIME_HIVE ? time_zone_period(type->zone, time)
                                             : time_zone_java_period(type->zone, time);
        time += period.offset;
        if (type->rule != TIME_HIVE)
            time = seconds_from_hybrid(time);
        if (type->rule == TIME_OLD_SPARK && type->zone)
            time = time_zone_to_utc(type->zone, time);
        values[i].integer = time;
    }
}

/* Spelled as in a timestamp. 24:00:00 is a time too, in DuckDB and PostgreSQL. */
static const char *convert_times_of_day(const leaf_type *type, const char *stored, size_t count,
                                        mr_value *out, mr_arena *memory)
{
    const size_t date_size = strlen("1970-01-01T");
    int64_t units = type->units_per_second;
    for (size_t i = 0; i < count; i++) {
        int64_t time = load_signed(stored, type->width, i);
        if (time < 0 || time > SECONDS_IN_DAY * units)
            return out_of_range;
        char *text = mr_arena_take(memory, MR_TIME_TEXT_SIZE);
        mr_value clock = mr_timestamp(time / units, (uint32_t)(time % units * (BILLION / units)));
        out[i] = mr_text(text + date_size, mr_format_time(clock, text) - date_size);
        if (clock.integer == SECONDS_IN_DAY)
            out[i] = mr_string("24:00:00");
    }
    return NULL;
}

static mr_value from_interval(const mr_schema *schema, const char *stored, mr_arena *memory)
{
    mr_value parts[] = {mr_long(load_32(stored)), mr_long(load_32(stored + 4)),
                        mr_long(load_32(stored + 8))};
    return mr_row_make(schema, parts, 3, memory);
}

/* For the types that are too rare to need a loop of their own. */
static mr_value convert_one(const leaf_type *type, const char *stored, mr_arena *memory)
{
    switch (type->as) {
    case AS_BYTES:
        return mr_slice(type->tag, stored, type->width);
    case AS_FLOAT16:
        return mr_float(from_float16(stored));
    case AS_INT96:
        return from_int96(stored);
    case AS_UUID:
        return uuid_text(stored, mr_arena_take(memory, UUID_TEXT_SIZE));
    case AS_INTERVAL:
        return from_interval(type->schema, stored, memory);
    default:
        return mr_null();
    }
}

static const char *convert_as_stored(const leaf_type *type, const char *stored, size_t count,
                                     mr_value *out, mr_arena *memory)
{
    switch (type->as) {
    case AS_INTEGER:
    case AS_DOUBLE:
        return convert_integers(type, stored, count, out);
    case AS_DECIMAL:
        return convert_decimals(type, stored, count, out, memory);
    case AS_TIME_OF_DAY:
        return convert_times_of_day(type, stored, count, out, memory);
    case AS_UNSIGNED:
        convert_unsigned(type, stored, count, out, memory);
        break;
    case AS_TIMESTAMP:
        convert_timestamps(type, stored, count, out);
        break;
    case AS_BOOLEAN:
        for (size_t i = 0; i < count; i++)
            put(out + i, stored[i] != 0, 0, MR_BOOL);
        break;
    case AS_FLOAT:
        for (size_t i = 0; i < count; i++)
            out[i] = mr_float(load_float(stored + 4 * i));
        break;
    default:
        for (size_t i = 0; i < count; i++)
            out[i] = convert_one(type, stored + i * type->width, memory);
    }
    return NULL;
}

const char *convert_fixed(const leaf_type *type, const char *stored, size_t count, mr_value *out,
                          mr_arena *memory)
{
    const char *problem = convert_as_stored(type, stored, count, out, memory);
    if (problem || type->rule == TIME_STANDARD)
        return problem;
    if (type->as == AS_INTEGER)
        return rebase_dates(type, out, count);
    rebase_timestamps(type, out, count);
    return NULL;
}

MR_INLINE bool choose_number(const char *stored, size_t width, uint32_t code, size_t size,
                             uint64_t tag, uint64_t min, uint64_t span, mr_value *out)
{
    uint64_t has_value = 0 - (uint64_t)(code != size);
    uint64_t number = (uint64_t)load_signed(stored, width, code) & has_value;
    const uint64_t rest = tag & has_value;
    memcpy(out, &number, sizeof number);
    memcpy(&out->size, &rest, sizeof rest);
    return number - min <= span;
}

MR_INLINE bool choose_numbers(const leaf_type *type, size_t width, const char *stored, size_t size,
                              const uint32_t *codes, size_t first, mr_selection rows, mr_value *out)
{
    uint64_t tag = (uint64_t)type->tag << 32;
    uint64_t min = (uint64_t)type->min;
    uint64_t span = (uint64_t)type->max - min;
    if (rows.rows) {
        for (const uint16_t *row = rows.rows; row < rows.rows + rows.count; row++)
            if (MR_UNLIKELY(
                    !choose_number(stored, width, codes[*row], size, tag, min, span, out + *row)))
                return false;
        return true;
    }
#pragma GCC unroll 4
    for (size_t row = first; row < first + rows.count; row++)
        if (MR_UNLIKELY(!choose_number(stored, width, codes[row], size, tag, min, span, out + row)))
            return false;
    return true;
}

MR_INLINE bool gather_numbers(const leaf_type *type, size_t width, const char *stored,
                              const uint32_t *codes, size_t count, mr_value *out)
{
    const uint32_t tag = type->tag;
    const uint64_t min = (uint64_t)type->min;
    const uint64_t span = (uint64_t)type->max - min;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t number = (uint64_t)load_signed(stored, width, codes[i]);
        if (MR_UNLIKELY(number - min > span))
            return false;
        put(out + i, number, 0, tag);
    }
    return true;
}

const char *convert_coded(const leaf_type *type, const char *stored, const uint32_t *codes,
                          size_t count, mr_value *out)
{
    return (type->width == 4 ? gather_numbers(type, 4, stored, codes, count, out)
                             : gather_numbers(type, 8, stored, codes, count, out))
               ? NULL
               : out_of_range;
}

const char *convert_chosen(const leaf_type *type, const char *stored, size_t size,
                           const uint32_t *codes, size_t first, mr_selection rows, mr_value *out)
{
    return (type->width == 4 ? choose_numbers(type, 4, stored, size, codes, first, rows, out)
                             : choose_numbers(type, 8, stored, size, codes, first, rows, out))
               ? NULL
               : out_of_range;
}

const char *convert_byte_arrays(const leaf_type *type, mr_value *values, size_t count,
                                mr_arena *memory)
{
    if (type->as == AS_NULL)
        memset(values, 0, count * sizeof *values);
    return type->as == AS_DECIMAL ? convert_decimals(type, NULL, count, values, memory) : NULL;
}
