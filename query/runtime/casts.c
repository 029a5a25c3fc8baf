/* casts.c - Hive's casts, which unlike the SDK's may round. */
#include "common/time/hive_time.h"
#include "query/runtime/strings.h"
#include "query/runtime/times.h"

enum { SECONDS_A_DAY = 86400, MAX_SHOWN_BYTES = 60 };

mr_value sql_to_string(mr_value value)
{
    static mr_buffer text;
    if (value.tag == MR_TEXT || value.tag == MR_BYTES)
        return sql_tagged(value, MR_TEXT);
    text.size = 0;
    if (value.tag == MR_BOOL)
        return mr_string(value.integer ? "TRUE" : "FALSE");
    (mr_is_real(value) ? mr_append_text : mr_append_plain)(
        sql_task, value.tag == MR_TAG_INSTANT ? sql_local_time(value) : value, &text);
    if (value.tag == MR_TAG_INSTANT)
        mr_buffer_printf(&text, "%s %s", value.size ? "" : ".0", sql_zone ? sql_zone : "UTC");
    char *copy = memcpy(mr_arena_take(&sql_scratch, text.size), text.data, text.size);
    bool has_clock = value.tag == MR_TAG_TIMESTAMP || value.tag == MR_TAG_INSTANT;
    char *between = has_clock ? memchr(copy, 'T', text.size) : NULL;
    if (between)
        *between = ' ';
    return mr_text(copy, text.size);
}

/* Java also reads 1.5f, 1d and 0x1p3, but has only one spelling of NaN and of Infinity. */
static mr_value parse_real(mr_value text)
{
    double real;
    text = mr_trim(text);
    if (!text.size)
        return mr_null();
    size_t sign = *text.data == '-' || *text.data == '+';
    mr_value word = mr_text(text.data + sign, text.size - sign);
    if (word.size && *word.data > '9')
        return (mr_equals(word, "NaN") || mr_equals(word, "Infinity")) &&
                       mr_parse_double(text, &real)
                   ? mr_double(real)
                   : mr_null();
    text.size -= memchr("dDfF", text.data[text.size - 1], 4) != NULL;
    if (mr_parse_double(text, &real))
        return mr_double(real);
    char *copy = sql_c_string(text);
    char *end;
    real = strtod(copy, &end);
    bool lacks_exponent = strpbrk(copy, "xX") && !strpbrk(copy, "pP");
    return !lacks_exponent && text.size && end == copy + text.size ? mr_double(real) : mr_null();
}

static mr_value to_double(mr_value value)
{
    double real = value.real;
    if (value.tag == MR_TEXT)
        return parse_real(value);
    if (mr_is_decimal(value))
        real =
            mr_decimal_to_double((mr_decimal){mr_decimal_digits(value), mr_decimal_scale(value)});
    else if (!mr_is_real(value))
        real = (double)value.integer;
    return mr_double(real);
}

/* Reads a number of any length, without the digits after this many places. */
static bool parse_truncated(mr_value text, int places, mr_decimal *number)
{
    const char *at = sql_c_string(text);
    const char *end = at + text.size;
    bool is_negative = *at == '-';
    at += is_negative || *at == '+';
    size_t whole = strspn(at, "0123456789");
    bool has_point = at[whole] == '.';
    size_t count = whole + (has_point ? strspn(at + whole + 1, "0123456789") : 0);
    const char *mark = at + count + has_point;
    int64_t exponent = 0;
    if (!count ||
        (mark < end && ((*mark | ' ') != 'e' ||
                        !mr_parse_long(mr_text(mark + 1, (size_t)(end - mark - 1)), &exponent))))
        return false;
    if (!mr_fits(exponent, MR_INT))
        return false;
    int64_t before_point = (int64_t)whole + exponent;
    *number = (mr_decimal){0, 0};
    for (int64_t i = 0; i < before_point + places && (number->digits || i < (int64_t)count); i++) {
        int digit = i < (int64_t)count ? at[i + (i >= (int64_t)whole)] - '0' : 0;
        if (number->digits >= mr_power_of_ten(MR_MAX_PRECISION - 1) ||
            i - before_point == MR_MAX_PRECISION) {
            if (i < before_point + places - 1)
                return false;
            number->digits += digit >= 5; /* there is no room for the place that decides */
            break;
        }
        number->digits = number->digits * 10 + digit;
        number->scale = i < before_point ? 0 : (int)(i - before_point + 1);
    }
    number->digits *= is_negative ? -1 : 1;
    return true;
}

/* Text or a float as a decimal that rounds to this scale as it would. */
static mr_value as_exact(mr_value value, int scale)
{
    mr_decimal number;
    if (mr_is_time(value))
        return mr_decimal_value((mr_int128)value.integer * 1000000000 + value.size,
                                MR_MAX_PRECISION, 9, &sql_scratch);
    if (value.tag != MR_TEXT && !mr_is_real(value))
        return value;
    value = mr_trim(sql_to_string(value));
    if (!value.size ||
        (!mr_decimal_parse(value, &number) && !parse_truncated(value, scale + 1, &number)))
        return mr_null();
    return mr_decimal_value(number.digits, MR_MAX_PRECISION, number.scale, &sql_scratch);
}

/* Hive drops a fraction, and takes no exponent. */
static mr_value parse_whole(mr_value text)
{
    int64_t number = 0;
    if (mr_parse_long(text, &number))
        return mr_long(number);
    text = mr_trim(text);
    const char *point = text.size > 1 ? memchr(text.data, '.', text.size) : NULL;
    if (!point)
        return mr_null();
    for (const char *at = point + 1; at < text.data + text.size; at++)
        if (*at < '0' || *at > '9')
            return mr_null();
    text.size = (uint32_t)(point - text.data);
    bool is_zero = !text.size || mr_equals(text, "-") || mr_equals(text, "+");
    return is_zero || mr_parse_long(text, &number) ? mr_long(number) : mr_null();
}

int64_t sql_saturated(double real, mr_kind kind)
{
    int64_t max = kind == MR_LONG ? INT64_MAX : INT32_MAX;
    return isnan(real)                  ? 0
           : real >= (double)max        ? max
           : real <= (double)(-max - 1) ? -max - 1
                                        : (int64_t)real;
}

static mr_value to_whole(mr_value value, mr_kind kind, bool wraps)
{
    if (value.tag == MR_TEXT) {
        value = parse_whole(value);
        return value.tag && mr_fits(value.integer, kind) ? mr_number(kind, value.integer)
                                                         : mr_null();
    }
    mr_int128 number = value.integer;
    if (mr_is_decimal(value))
        number = mr_decimal_digits(value) / mr_power_of_ten(mr_decimal_scale(value));
    else if (wraps)
        return sql_wrapped(kind,
                           mr_is_real(value) ? sql_saturated(value.real, kind) : value.integer);
    else if (mr_is_real(value) && !(value.real >= -0x1p63 && value.real < 0x1p63))
        return mr_null();
    else if (mr_is_real(value))
        number = (int64_t)value.real;
    return number == (int64_t)number && mr_fits((int64_t)number, kind)
               ? mr_number(kind, (int64_t)number)
               : mr_null();
}

/* Hive takes any other word for true, even "f". */
static mr_value parse_boolean(mr_value text, bool guesses)
{
    static const char *const words[] = {"",    "false", "no", "off", "0", "true",
                                        "yes", "on",    "1",  "t",   "y"};
    enum { FALSE_WORDS = 5 };
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (sql_is_word(text, words[i]))
            return mr_bool(i >= FALSE_WORDS);
    return guesses ? mr_bool(true) : mr_null();
}

/* A time, perhaps with an offset or with a space and a zone's name. */
static mr_value parse_instant(mr_value text)
{
    mr_value time;
    if (mr_parse_timestamp(text, &time) || mr_parse_date(text, &time))
        return time;
    const char *space = text.size ? memrchr(text.data, ' ', text.size) : NULL;
    if (!space || space[1] < 'A' ||
        hive_read_time(mr_text(text.data, (size_t)(space - text.data)), &time) !=
            HIVE_DATE_AND_CLOCK)
        return mr_null();
    time = sql_to_utc(time, mr_text(space + 1, (size_t)(text.data + text.size - space - 1)));
    return time.tag ? sql_tagged(time, MR_TAG_INSTANT) : time;
}

static mr_value parse_time(mr_value text, mr_schema_id id, bool may_drop_clock)
{
    mr_value time;
    if (id == MR_SCHEMA_INSTANT)
        return parse_instant(mr_trim(text));
    hive_time_parts found = hive_read_time(text, &time);
    bool drops_clock = found == HIVE_DATE_AND_MORE && id != MR_SCHEMA_DATE;
    return found == HIVE_NO_TIME || (drops_clock && !may_drop_clock) ? mr_null() : time;
}

static mr_value to_time(mr_value value, mr_schema_id id, bool is_lenient)
{
    if (value.tag == MR_TEXT && mr_is_null(value = parse_time(value, id, is_lenient)))
        return value;
    if (value.tag == MR_TAG_DATE)
        value = mr_timestamp(value.integer * SECONDS_A_DAY, 0);
    if (id == MR_SCHEMA_INSTANT)
        return sql_instant(value);
    if (value.tag == MR_TAG_INSTANT)
        value = sql_local_time(value);
    return id == MR_SCHEMA_DATE ? mr_date_of(value) : value;
}

static mr_value to_nested(const mr_value *place, mr_value value, const mr_schema *schema)
{
    const mr_schema *from = mr_type_of(sql_task, value)->schema;
    size_t count = mr_row_count(from, value);
    mr_value *parts = (mr_value *)(void *)mr_arena_take(&sql_scratch, count * sizeof *parts);
    mr_row_parts(from, value, parts);
    for (size_t i = 0; i < count; i++)
        if (parts[i].tag)
            parts[i] = sql_cast(place, parts[i], schema->children[i % schema->count]);
    return mr_row_make(schema, parts, count, &sql_scratch);
}

/* A null if it does not fit. */
static mr_value convert(const mr_value *place, mr_value value, const mr_schema *schema)
{
    bool is_lenient = place && sql_is_lenient;
    switch (schema->id) {
    case MR_SCHEMA_STRING:
        return sql_to_string(value);
    case MR_SCHEMA_BINARY:
        return sql_tagged(value, MR_BYTES);
    case MR_SCHEMA_BOOLEAN:
        if (value.tag == MR_TEXT)
            return parse_boolean(value, is_lenient);
        return mr_bool(to_double(value).real != 0);
    case MR_SCHEMA_FLOAT:
        value = to_double(value);
        return value.tag ? mr_float((float)value.real) : value;
    case MR_SCHEMA_DOUBLE:
        return to_double(value);
    case MR_SCHEMA_DECIMAL:
        value = as_exact(value, schema->scale);
        return value.tag
                   ? sql_decimal_slowly(NULL, '+', value, mr_null(),
                                        MR_TAG_DECIMAL(MR_LONG, schema->precision, schema->scale))
                   : value;
    case MR_SCHEMA_DATE:
    case MR_SCHEMA_TIMESTAMP:
    case MR_SCHEMA_INSTANT:
        return to_time(value, schema->id, is_lenient);
    default:
        return schema->id >= MR_SCHEMA_ARRAY ? to_nested(place, value, schema)
                                             : to_whole(value, (mr_kind)schema->id, is_lenient);
    }
}

mr_value sql_cast(const mr_value *place, mr_value value, const mr_schema *schema)
{
    mr_value result = convert(place, value, schema);
    if (result.tag || !place || sql_is_lenient)
        return result;
    mr_value shown = sql_to_string(value);
    bool has_zone = schema->id == MR_SCHEMA_TIMESTAMP && value.tag == MR_TEXT &&
                    mr_parse_timestamp(value, &result) && result.tag == MR_TAG_INSTANT;
    return sql_fail(
        *place, "\"%.*s\" cannot be cast to %s; %s",
        shown.size < MAX_SHOWN_BYTES ? (int)shown.size : MAX_SHOWN_BYTES, shown.data, schema->text,
        has_zone ? "it has a zone, so cast it to TIMESTAMP WITH LOCAL TIME ZONE"
                 : "use try_cast for a null, or SET mrjob.sql.lenient=true for Hive's result");
}

mr_value sql_cast_unrounded(const mr_value *place, mr_value text, const mr_schema *decimal)
{
    mr_decimal number;
    if (!mr_decimal_parse(mr_trim(text), &number) || number.scale <= decimal->scale ||
        !(number.digits % mr_power_of_ten(number.scale - decimal->scale)))
        return sql_cast(place, text, decimal);
    return sql_fail(*place,
                    "\"%.*s\" has more places than the %s with which it is compared; cast both to "
                    "double, or to a decimal with more places",
                    text.size < MAX_SHOWN_BYTES ? (int)text.size : MAX_SHOWN_BYTES, text.data,
                    decimal->text);
}

mr_value sql_clock_of_text(mr_value place, mr_value text)
{
    mr_value rest = text;
    mr_value clock = hive_read_clock(&rest, true);
    return clock.tag && !rest.size
               ? clock
               : sql_cast(&place, text, mr_schema_simple(sql_task, MR_SCHEMA_TIMESTAMP));
}
