/* cast_scalar.c - the table of casts to each scalar type. None changes a value. */
#include "base/hex.h"
#include "base/utf8.h"
#include "types/calendar.h"
#include "types/cast.h"
#include "types/types.h"

#include <math.h>

static const char other_type[] = "is not a value of type";
static const char too_large[] = "is out of range for";
static const char would_round[] = "would be rounded as";

/* From here on a double may be an integer that has already been rounded. */
static const double max_exact_double = 0x1p53;

const char *cast_to_boolean(mr_value *value)
{
    static const char *const words[] = {"false", "true", "0", "1", "no", "yes"};
    if (mr_is_integer(*value) && (uint64_t)value->integer <= 1) {
        value->tag = MR_BOOL;
        return NULL;
    }
    for (size_t i = 0; value->tag == MR_TEXT && i < sizeof words / sizeof *words; i++) {
        if (mr_names_match(*value, mr_string(words[i]))) {
            *value = mr_bool(i % 2 == 1);
            return NULL;
        }
    }
    return other_type;
}

const char *exact_number(mr_value value, mr_decimal *number)
{
    double real;
    if (value.tag == MR_TEXT)
        return mr_decimal_parse(mr_trim(value), number) ? NULL
               : mr_parse_double(value, &real)          ? too_large
                                                        : other_type;
    if (mr_is_real(value))
        return real_to_shortest(value, number) ? NULL : too_large;
    if (!mr_is_integer(value) && !mr_is_decimal(value))
        return other_type;
    *number = mr_is_integer(value) ? (mr_decimal){value.integer, 0} : decimal_of(value);
    return NULL;
}

static const char *to_integer(mr_kind kind, mr_value *value)
{
    int64_t integer = value->integer;
    if (mr_is_real(*value)) {
        if (!(fabs(value->real) < max_exact_double))
            return "cannot be held exactly as";
        integer = (int64_t)value->real;
        if ((double)integer != value->real)
            return would_round;
    } else if (!mr_is_integer(*value) &&
               !(value->tag == MR_TEXT && mr_parse_long(*value, &integer))) {
        mr_decimal number;
        const char *problem = exact_number(*value, &number);
        if (problem || !mr_decimal_rescale(&number, 0))
            return problem ? problem : would_round;
        integer = (int64_t)number.digits;
        if (integer != number.digits)
            return too_large;
    }
    if (!mr_fits(integer, kind))
        return too_large;
    *value = mr_number(kind, integer);
    return NULL;
}

static const char *to_decimal(const mr_schema *schema, mr_value *value, mr_arena *memory)
{
    mr_decimal number;
    const char *problem = exact_number(*value, &number);
    if (problem)
        return problem;
    if (number.scale != schema->scale && !mr_decimal_rescale(&number, schema->scale))
        return number.scale > schema->scale ? would_round : too_large;
    if (!decimal_fits(number.digits, schema->precision))
        return too_large;
    *value = mr_decimal_value(number.digits, schema->precision, schema->scale, memory);
    return NULL;
}

/* Text lasts until the next call. */
static mr_value plain_text(mr_task *task, mr_value value)
{
    static mr_buffer text;
    text.size = 0;
    mr_buffer_reserve(&text, 0);
    mr_append_plain(task, value, &text);
    return mr_text(text.data, text.size);
}

static const char *to_real(mr_task *task, mr_kind kind, mr_value *value)
{
    if (mr_is_integer(*value) || mr_is_real(*value)) {
        double wide = mr_is_real(*value) ? value->real : (double)value->integer;
        mr_value real = kind == MR_FLOAT ? mr_float((float)wide) : mr_double(wide);
        if (mr_is_real(*value) ? real.real == wide || isnan(wide)
                               : real.real < 0x1p63 && (int64_t)real.real == value->integer) {
            *value = real;
            return NULL;
        }
        if (mr_is_integer(*value))
            return would_round;
    } else if (value->tag != MR_TEXT && !mr_is_decimal(*value)) {
        return other_type;
    }
    mr_value text = value->tag == MR_TEXT ? *value : plain_text(task, *value);
    double real;
    return text_to_real(text, kind, value) ? NULL
           : mr_parse_double(text, &real)  ? would_round
                                           : other_type;
}

static const char *to_string(mr_task *task, mr_value *value, mr_arena *memory)
{
    if (value->tag == MR_BYTES && !utf8_is_valid(*value))
        return "is not UTF-8, and so is not a value of type";
    if (value->tag != MR_BYTES && value->tag != MR_TEXT) {
        mr_value text = plain_text(task, *value);
        *value = mr_text(memcpy(mr_arena_take(memory, text.size), text.data, text.size), text.size);
    }
    value->tag = MR_TEXT;
    return NULL;
}

/* These return the end of the bytes that they wrote, or NULL. */

static char *read_spaced_hex(mr_value text, char *to)
{
    if (text.size && text.size % 3 != 2)
        return NULL;
    for (size_t at = 0; at < text.size; at += 3) {
        int high = hex_digit(text.data[at]);
        int low = hex_digit(text.data[at + 1]);
        if (high < 0 || low < 0 || (at && text.data[at - 1] != ' '))
            return NULL;
        *to++ = (char)(high << 4 | low);
    }
    return to;
}

static char *read_code_points(mr_value text, char *to)
{
    for (size_t at = 0; at < text.size; at++) {
        unsigned byte = (unsigned char)text.data[at];
        if (byte >= 0x80 && (byte > 0xc3 || !utf8_multibyte_size(text.data + at, text.size - at)))
            return NULL;
        *to++ = (char)(byte < 0x80 ? byte : byte << 6 | ((unsigned char)text.data[++at] & 0x3fU));
    }
    return to;
}

static const char *to_binary(spelling spelled, mr_value *value, mr_arena *memory)
{
    if (value->tag != MR_TEXT)
        return other_type;
    if (spelled == SPELLED_AS_IS) {
        value->tag = MR_BYTES;
        return NULL;
    }
    char *bytes = mr_arena_take(memory, value->size);
    bool is_json = spelled == SPELLED_JSON;
    char *end = is_json ? read_code_points(*value, bytes) : read_spaced_hex(*value, bytes);
    if (!end)
        return is_json ? "has a character past U+00FF, and so is not JSON's spelling of"
                       : "is not bytes in hexadecimal, such as 61 ff, as is needed for";
    *value = mr_bytes(bytes, (size_t)(end - bytes));
    return NULL;
}

static const char *to_time(uint32_t tag, mr_value *value)
{
    mr_value time = *value;
    if (time.tag == MR_TEXT) {
        mr_value text = mr_trim(time);
        if (!mr_parse_date(text, &time) && !mr_parse_timestamp(text, &time))
            return other_type;
    }
    if (!mr_is_time(time))
        return other_type;
    if (time.tag != tag && (tag == MR_TAG_INSTANT || time.tag == MR_TAG_INSTANT))
        return tag == MR_TAG_INSTANT ? "has no time zone, which is needed for"
                                     : "has a time zone, which would be lost in";
    if (time.tag == MR_TAG_DATE && tag != MR_TAG_DATE) {
        time = mr_timestamp(time.integer * SECONDS_IN_DAY, 0);
    } else if (time.tag != tag) {
        if (time.size || time.integer % SECONDS_IN_DAY)
            return "has a time of day, which would be lost in";
        if (!mr_fits(time.integer / SECONDS_IN_DAY, MR_INT))
            return too_large;
        time = mr_date((int32_t)(time.integer / SECONDS_IN_DAY));
    }
    *value = time;
    return NULL;
}

const char *cast_scalar(mr_task *task, const mr_schema *schema, spelling spelled, mr_value *value,
                        mr_arena *memory)
{
    if (spelled == SPELLED_JSON && value->tag == MR_BYTES) {
        value->tag = MR_TEXT;
        if (schema->id == MR_SCHEMA_BINARY)
            return other_type;
    }
    switch (schema->id) {
    case MR_SCHEMA_BOOLEAN:
        return cast_to_boolean(value);
    case MR_SCHEMA_TINYINT:
    case MR_SCHEMA_SMALLINT:
    case MR_SCHEMA_INT:
    case MR_SCHEMA_BIGINT:
        return to_integer((mr_kind)schema->id, value);
    case MR_SCHEMA_FLOAT:
    case MR_SCHEMA_DOUBLE:
        return to_real(task, (mr_kind)schema->id, value);
    case MR_SCHEMA_STRING:
        return to_string(task, value, memory);
    case MR_SCHEMA_BINARY:
        return to_binary(spelled, value, memory);
    case MR_SCHEMA_DECIMAL:
        return to_decimal(schema, value, memory);
    case MR_SCHEMA_DATE:
    case MR_SCHEMA_TIMESTAMP:
    case MR_SCHEMA_INSTANT:
        return to_time(schema->type->tag, value);
    default:
        return other_type;
    }
}
