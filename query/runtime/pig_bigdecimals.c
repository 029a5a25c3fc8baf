/* pig_bigdecimals.c - Java's BigDecimal, for up to 38 digits. A scale may be negative. */
#include "query/runtime/pig.h"

#include "common/text/pig_numbers.h"

#include <ctype.h>

enum { MAX_SCALE = 9999, AVERAGE_DIGITS = 34, MIN_QUOTIENT_SCALE = 6 };

/* The bytes are a size, the digits with zeros after them up to 38, and the scale, all big-endian. A
 * size lies above or below ZERO by the number's sign, and the further the larger its exponent. */
enum { DIGITS_AT = 2, SCALE_AT = 18, SIZE = 20, ZERO = 0x8000, BIAS = 0x4000 };

static const mr_schema *bigdecimal_schema(void)
{
    static const mr_schema *schema;
    return schema ? schema : (schema = mr_schema_named(sql_task, PIG_BIGDECIMAL));
}

static mr_uint128 power(int exponent)
{
    return (mr_uint128)mr_power_of_ten(exponent);
}

static mr_uint128 size_of(mr_decimal number)
{
    return number.digits < 0 ? -(mr_uint128)number.digits : (mr_uint128)number.digits;
}

static int precision_of(mr_uint128 size)
{
    int count = 1;
    while (count <= MR_MAX_PRECISION && size >= power(count))
        count++;
    return count;
}

static mr_value too_long(mr_value place)
{
    return sql_fail(place,
                    "a bigdecimal may have at most %d digits and a scale of %d; cast it to double",
                    MR_MAX_PRECISION, MAX_SCALE);
}

static void put_bytes(unsigned char *at, int count, mr_uint128 number)
{
    for (; count--; number >>= 8)
        at[count] = (unsigned char)number;
}

static mr_uint128 get_bytes(const char *at, int count)
{
    mr_uint128 number = 0;
    while (count--)
        number = number << 8 | (unsigned char)*at++;
    return number;
}

static mr_value value_of(mr_value place, mr_decimal number)
{
    mr_uint128 size = size_of(number);
    int precision = precision_of(size);
    if (precision > MR_MAX_PRECISION || abs(number.scale) > MAX_SCALE)
        return too_long(place);
    int sign = (number.digits > 0) - (number.digits < 0);
    int exponent = ZERO + sign * (BIAS + precision - number.scale);
    int scale = BIAS + number.scale;
    size *= power(MR_MAX_PRECISION - precision);
    unsigned char bytes[SIZE];
    put_bytes(bytes, DIGITS_AT, (unsigned)exponent);
    put_bytes(bytes + DIGITS_AT, SCALE_AT - DIGITS_AT, sign < 0 ? ~size : size);
    put_bytes(bytes + SCALE_AT, SIZE - SCALE_AT, (unsigned)scale);
    return sql_make(bigdecimal_schema(), (mr_value[]){mr_bytes(bytes, SIZE)}, 1);
}

static mr_decimal number_of(mr_value value)
{
    mr_value bytes = mr_row_part(bigdecimal_schema(), value, 0);
    if (!bytes.tag || bytes.size != SIZE)
        return (mr_decimal){0};
    int exponent = (int)get_bytes(bytes.data, DIGITS_AT) - ZERO;
    int scale = (int)get_bytes(bytes.data + SCALE_AT, SIZE - SCALE_AT) - BIAS;
    int precision = abs(exponent) - BIAS + scale;
    if (precision < 1 || precision > MR_MAX_PRECISION)
        return (mr_decimal){0, scale};
    mr_uint128 size = get_bytes(bytes.data + DIGITS_AT, SCALE_AT - DIGITS_AT);
    size = (exponent < 0 ? ~size : size) / power(MR_MAX_PRECISION - precision);
    return (mr_decimal){exponent < 0 ? -(mr_int128)size : (mr_int128)size, scale};
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the schema */
mr_value pig_nested_key(const mr_schema *schema, mr_value value, const mr_schema *key)
{
    if (!value.tag || schema->id < MR_SCHEMA_ARRAY)
        return mr_is_real(value) ? pig_real_key(value, false) : value;
    pig_items parts = pig_items_of(value, schema);
    if (pig_is_bigdecimal(schema))
        parts.values[0].size = SCALE_AT;
    for (size_t i = 0; i < parts.count; i++)
        parts.values[i] = pig_nested_key(schema->children[i % schema->count], parts.values[i],
                                         key->children[i % schema->count]);
    return sql_make(key, parts.values, parts.count);
}

mr_value pig_bigdecimal_key(mr_value value)
{
    return mr_bytes(mr_row_part(bigdecimal_schema(), value, 0).data, SCALE_AT);
}

mr_value pig_parse_bigdecimal(mr_value place, mr_value text)
{
    if (!text.size)
        return mr_null();
    text = mr_trim(sql_tagged(text, MR_TEXT));
    size_t at = text.size && (*text.data == '-' || *text.data == '+');
    mr_int128 digits = 0;
    int64_t places = 0;
    bool has_point = false;
    bool has_digit = false;
    bool fits = true;
    for (; at < text.size; at++) {
        if (text.data[at] == '.' && !has_point) {
            has_point = true;
            continue;
        }
        if (!isdigit((unsigned char)text.data[at]))
            break;
        has_digit = true;
        places += has_point;
        fits &= digits < mr_power_of_ten(MR_MAX_PRECISION - 1);
        digits = fits ? digits * 10 + (text.data[at] - '0') : digits;
    }
    int64_t exponent = 0;
    if (!has_digit ||
        (at < text.size &&
         ((text.data[at] | 0x20) != 'e' ||
          !mr_parse_long(mr_text(text.data + at + 1, text.size - at - 1), &exponent))))
        return pig_warn(PIG_NOT_CONVERTED);
    if (!fits || exponent < places - MAX_SCALE || exponent > places + MAX_SCALE)
        return sql_fail(place,
                        "a bigdecimal may have at most %d digits and a scale of %d; read %.60s as "
                        "a double or a chararray",
                        MR_MAX_PRECISION, MAX_SCALE, sql_c_string(text));
    return value_of(place,
                    (mr_decimal){*text.data == '-' ? -digits : digits, (int)(places - exponent)});
}

void pig_append_bigdecimal(mr_buffer *out, mr_value value)
{
    mr_decimal number = number_of(value);
    char digits[MR_DECIMAL_TEXT_SIZE];
    int count = (int)mr_decimal_format((mr_decimal){(mr_int128)size_of(number), 0}, digits);
    int whole = count - number.scale;
    bool has_exponent = number.scale < 0 || whole < -5;
    int before = has_exponent ? 1 : whole;
    mr_buffer_append(out, "-", number.digits < 0);
    if (before <= 0)
        mr_buffer_printf(out, "0.%.*s%.*s", -before, "00000", count, digits);
    else
        mr_buffer_printf(out, "%.*s%s%.*s", before, digits, before < count ? "." : "",
                         count - before, digits + before);
    if (has_exponent)
        mr_buffer_printf(out, "E%+d", whole - 1);
}

/* These return false if the result has too many digits. */

static bool widen(mr_decimal *number, int scale)
{
    int places = scale - number->scale;
    if (places <= 0)
        return true;
    number->scale = scale;
    return !number->digits ||
           (places <= MR_MAX_PRECISION &&
            !__builtin_mul_overflow(number->digits, mr_power_of_ten(places), &number->digits));
}

static bool add(mr_decimal *sum, mr_decimal more)
{
    return widen(sum, more.scale) && widen(&more, sum->scale) &&
           !__builtin_add_overflow(sum->digits, more.digits, &sum->digits);
}

typedef struct division {
    mr_uint128 quotient;
    mr_uint128 remainder;
    mr_uint128 divisor;
} division;

/* With a negative shift, it divides by that power of ten too. */
static division start_division(mr_uint128 dividend, mr_uint128 divisor, int shift)
{
    for (; shift < 0; shift++)
        if (__builtin_mul_overflow(divisor, 10, &divisor))
            return (division){.divisor = 1};
    /* NOLINTNEXTLINE(clang-analyzer-core.DivideZero) */
    return (division){dividend / divisor, dividend % divisor, divisor};
}

/* Ten times the remainder may not fit, so it is added ten times. */
static void take_digit(division *self)
{
    const mr_uint128 step = self->remainder;
    self->quotient *= 10;
    self->remainder = 0;
    for (int i = 0; i < 10; i++) {
        bool carries = step >= self->divisor - self->remainder;
        self->quotient += carries;
        self->remainder =
            carries ? step - (self->divisor - self->remainder) : self->remainder + step;
    }
}

/* Rounds a half away from zero. */
static bool divide(mr_decimal *a, mr_decimal b, int scale, bool rounds)
{
    int shift = scale - a->scale + b.scale;
    division state = start_division(size_of(*a), size_of(b), shift);
    for (; shift > 0 && a->digits; shift--) {
        if (state.quotient >= power(MR_MAX_PRECISION - 1))
            return false;
        take_digit(&state);
    }
    mr_int128 size =
        (mr_int128)state.quotient + (rounds && state.remainder >= state.divisor - state.remainder);
    *a = (mr_decimal){(a->digits < 0) != (b.digits < 0) ? -size : size, scale};
    return true;
}

mr_value pig_calculate(mr_value place, char operation, mr_value left, mr_value right)
{
    mr_decimal a = number_of(left);
    mr_decimal b = number_of(right);
    bool fits;
    if (operation == '/' && !b.digits)
        return pig_warn("DIVIDE_BY_ZERO");
    if (operation == '/') {
        int scale = a.scale + precision_of(size_of(b)) + 1;
        fits = divide(&a, b, scale > MIN_QUOTIENT_SCALE ? scale : MIN_QUOTIENT_SCALE, true);
    } else if (operation == '*') {
        a.scale += b.scale;
        fits = !__builtin_mul_overflow(a.digits, b.digits, &a.digits);
    } else {
        fits = add(&a, (mr_decimal){operation == '-' ? -b.digits : b.digits, b.scale});
    }
    return fits ? value_of(place, a) : too_long(place);
}

mr_value pig_negate(mr_value value, bool only_if_negative)
{
    mr_decimal number = number_of(value);
    return only_if_negative && number.digits >= 0
               ? value
               : value_of(mr_null(), (mr_decimal){-number.digits, number.scale});
}

mr_value pig_bigdecimal_of(mr_value place, mr_value number)
{
    if (mr_is_real(number))
        return pig_parse_bigdecimal(place, sql_to_string(mr_double(number.real)));
    return value_of(place, mr_is_decimal(number)
                               ? (mr_decimal){mr_decimal_digits(number), mr_decimal_scale(number)}
                               : (mr_decimal){number.integer, 0});
}

mr_value pig_fit_bigdecimal(mr_value place, mr_value value, const mr_schema *to, bool rounds)
{
    mr_decimal number = number_of(value);
    bool fits = divide(&number, (mr_decimal){1, 0}, to->scale, rounds);
    if (fits && to->precision && size_of(number) < power(to->precision))
        return mr_decimal_value(number.digits, to->precision, to->scale, &sql_scratch);
    if (fits && !to->precision && number.digits == (int64_t)number.digits &&
        mr_fits((int64_t)number.digits, (mr_kind)to->id))
        return mr_number((mr_kind)to->id, (int64_t)number.digits);
    return sql_fail(place, "%s does not fit the type %s",
                    sql_c_string(pig_to_text(value, bigdecimal_schema())), to->text);
}

mr_value pig_cast_bigdecimal(mr_value place, mr_value value, const mr_schema *to)
{
    if (to->id == MR_SCHEMA_BOOLEAN)
        return mr_bool(number_of(value).digits != 0);
    if (to->id == MR_SCHEMA_FLOAT || to->id == MR_SCHEMA_DOUBLE) {
        const char *text = sql_c_string(pig_to_text(value, bigdecimal_schema()));
        return to->id == MR_SCHEMA_FLOAT ? mr_float(strtof(text, NULL))
                                         : mr_double(strtod(text, NULL));
    }
    if (to->id > MR_SCHEMA_DECIMAL)
        return sql_fail(place, "a bigdecimal cannot be cast to %s", to->text);
    /* Only a type that the user chose may round. */
    mr_decimal number = number_of(value);
    int extra = number.scale - PIG_STORED_SCALE;
    if (to->precision == MR_MAX_PRECISION && to->scale == PIG_STORED_SCALE && extra > 0 &&
        size_of(number) % power(extra < MR_MAX_PRECISION ? extra : MR_MAX_PRECISION))
        return sql_fail(place, "%s has over %d places; cast it to double or chararray to store it",
                        sql_c_string(pig_to_text(value, bigdecimal_schema())), PIG_STORED_SCALE);
    return pig_fit_bigdecimal(place, value, to, to->precision && !pig_is_biginteger(to));
}

mr_value pig_sprintf(mr_value place, mr_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (mr_kind_of(values[i]) != MR_ENCODED || mr_is_decimal(values[i]))
            continue;
        mr_decimal number = number_of(values[i]);
        values[i] =
            widen(&number, 0) && number.scale <= MR_MAX_PRECISION &&
                    size_of(number) < power(MR_MAX_PRECISION)
                ? mr_decimal_value(number.digits, MR_MAX_PRECISION, number.scale, &sql_scratch)
                : pig_to_text(values[i], bigdecimal_schema());
    }
    return sql_printf(place, values, count);
}

void pig_total_merge(pig_total *self, const pig_total *other)
{
    mr_decimal sum = {self->digits, self->scale};
    self->is_too_long |=
        other->is_too_long || !add(&sum, (mr_decimal){other->digits, other->scale});
    self->digits = sum.digits;
    self->scale = sum.scale;
    self->count += other->count;
}

void pig_total_add(pig_total *self, mr_value value)
{
    mr_decimal number = number_of(value);
    pig_total_merge(self, &(pig_total){number.digits, 1, number.scale, false});
}

/* It has no more digits than it needs, and at most 34. A half goes to the even digit. */
static mr_decimal average(mr_decimal sum, uint64_t count)
{
    int excess = precision_of(size_of(sum) / count) - AVERAGE_DIGITS;
    int shift = excess > 0 ? -excess : 0;
    division state = start_division(size_of(sum), count, shift);
    for (; state.remainder && state.quotient < power(AVERAGE_DIGITS - 1); shift++)
        take_digit(&state);
    mr_uint128 rest = state.divisor - state.remainder;
    state.quotient += state.remainder > rest || (state.remainder == rest && state.quotient & 1);
    if (state.quotient == power(AVERAGE_DIGITS)) {
        state.quotient /= 10;
        shift--;
    }
    mr_int128 size = (mr_int128)state.quotient;
    return (mr_decimal){sum.digits < 0 ? -size : size, sum.scale + shift};
}

mr_value pig_total_result(const pig_total *self, mr_value place, bool averages)
{
    mr_decimal sum = {self->digits, self->scale};
    return !self->count ? mr_null()
           : self->is_too_long
               ? too_long(place)
               : value_of(place, averages ? average(sum, (uint64_t)self->count) : sum);
}

mr_value pig_total_of(mr_value place, const mr_schema *array, mr_value numbers, bool averages)
{
    pig_items items = pig_items_of(numbers, array);
    pig_total total = {0};
    for (size_t i = 0; i < items.count; i++)
        pig_total_add(&total, items.values[i]);
    return pig_total_result(&total, place, averages);
}
