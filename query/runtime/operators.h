/*
 * operators.h - arithmetic, logic and casts. No argument is null, except for logic.
 *
 * `place` points to the parameter for sql_fail. Where it is NULL, a result that does not fit is a
 * null.
 */
#ifndef SQL_OPERATORS_H
#define SQL_OPERATORS_H

#include "query/runtime/packed.h"

#include <math.h>

MR_INLINE mr_value sql_tagged(mr_value value, uint32_t tag)
{
    value.tag = tag;
    return value;
}

MR_INLINE mr_value sql_not(mr_value a)
{
    return mr_bool(!a.integer);
}

MR_INLINE mr_value sql_and(mr_value a, mr_value b)
{
    return (a.tag && !a.integer) || (b.tag && !b.integer) ? mr_bool(false) : a.tag ? b : a;
}

MR_INLINE mr_value sql_or(mr_value a, mr_value b)
{
    return sql_is_true(a) || sql_is_true(b) ? mr_bool(true) : a.tag ? b : a;
}

/* A sorted copy, for sql_is_listed. */
const mr_value *sql_sorted(const mr_value *values, size_t count);
mr_value sql_is_listed(mr_value value, const mr_value *sorted, size_t count);

/* Fails because the result of an operation does not fit the type with this tag. Gives `lenient`,
 * which is Hive's result, if the user has asked for that. */
__attribute__((cold)) mr_value sql_overflow(const mr_value *place, mr_value a,
                                            const char *operation, mr_value b, uint32_t tag,
                                            mr_value lenient);

mr_value sql_whole_overflow(const mr_value *place, char operation, mr_value a, mr_value b,
                            int64_t wrapped);

MR_INLINE mr_value sql_whole_arithmetic(const mr_value *place, char operation, mr_value a,
                                        mr_value b, mr_kind kind)
{
    int64_t result;
    if (operation == '%')
        return b.integer ? mr_number(kind, b.integer == -1 ? 0 : a.integer % b.integer) : mr_null();
    bool overflows = operation == '+'   ? __builtin_add_overflow(a.integer, b.integer, &result)
                     : operation == '-' ? __builtin_sub_overflow(a.integer, b.integer, &result)
                                        : __builtin_mul_overflow(a.integer, b.integer, &result);
    if (MR_UNLIKELY(overflows || !mr_fits(result, kind)))
        result = sql_whole_overflow(place, operation, a, b, result).integer;
    return mr_number(kind, result);
}

MR_INLINE mr_value sql_real_arithmetic(char operation, mr_value a, mr_value b, mr_kind kind)
{
    if ((operation == '/' || operation == '%') && b.real == 0)
        return mr_null();
    double result = operation == '+'   ? a.real + b.real
                    : operation == '-' ? a.real - b.real
                    : operation == '*' ? a.real * b.real
                    : operation == '/' ? a.real / b.real
                                       : fmod(a.real, b.real);
    return kind == MR_FLOAT ? mr_float((float)result) : mr_double(result);
}

MR_INLINE int sql_precision(uint32_t tag)
{
    return (int)(tag >> 14 & 63);
}

MR_INLINE int sql_scale(uint32_t tag)
{
    return (int)(tag >> 8 & 63);
}

/* 10^exponent, for 0 to 18. The compiler works it out. */
MR_INLINE int64_t sql_small_power(int exponent)
{
    return (int64_t)(exponent & 1 ? 10 : 1) * (exponent & 2 ? 100 : 1) *
           (exponent & 4 ? 10000 : 1) * (exponent & 8 ? 100000000 : 1) *
           (exponent & 16 ? 10000000000000000 : 1);
}

/* Adds places to digits that are held in .integer. Returns false if they no longer fit there. */
MR_INLINE bool sql_add_places(mr_value value, int places, int64_t *digits)
{
    return mr_kind_of(value) <= MR_LONG && places >= 0 && places <= 18 &&
           !__builtin_mul_overflow(value.integer, sql_small_power(places), digits);
}

/* These round half away from zero, to the decimal with this tag. They take whole numbers too. */
mr_value sql_decimal_slowly(const mr_value *place, char operation, mr_value a, mr_value b,
                            uint32_t tag);

/* Only by a positive number. */
MR_INLINE bool sql_divide_rounding(int64_t *digits, int64_t divisor)
{
    if (divisor <= 0)
        return false;
    int64_t rest = *digits % divisor;
    *digits = *digits / divisor + (rest > (divisor - 1) / 2) - (-rest > (divisor - 1) / 2);
    return true;
}

MR_INLINE mr_value sql_decimal_arithmetic(const mr_value *place, char operation, mr_value a,
                                          int a_scale, mr_value b, int b_scale, uint32_t tag)
{
    int64_t left;
    int64_t right;
    int scale = sql_scale(tag);
    bool is_quick = false;
    if (operation == '*')
        is_quick = scale == a_scale + b_scale && sql_add_places(a, 0, &left) &&
                   sql_add_places(b, 0, &right) && !__builtin_mul_overflow(left, right, &left);
    else if (operation == '/')
        is_quick = sql_add_places(a, scale - a_scale + b_scale, &left) &&
                   sql_add_places(b, 0, &right) && sql_divide_rounding(&left, right);
    else if (operation == '+' || operation == '-')
        is_quick = sql_add_places(a, scale - a_scale, &left) &&
                   sql_add_places(b, scale - b_scale, &right) &&
                   !(operation == '+' ? __builtin_add_overflow(left, right, &left)
                                      : __builtin_sub_overflow(left, right, &left));
    return MR_LIKELY(is_quick) ? sql_tagged(mr_long(left), tag)
                               : sql_decimal_slowly(place, operation, a, b, tag);
}

MR_INLINE mr_value sql_rescale(const mr_value *place, mr_value value, int scale, uint32_t tag)
{
    int64_t digits;
    int precision = sql_precision(tag);
    bool is_quick = sql_add_places(value, sql_scale(tag) - scale, &digits) &&
                    (precision > 18 ||
                     (digits < sql_small_power(precision) && digits > -sql_small_power(precision)));
    return MR_LIKELY(is_quick) ? sql_tagged(mr_long(digits), tag)
                               : sql_decimal_slowly(place, '+', value, mr_null(), tag);
}

/* Only for comparing: a number that does not fit becomes one beyond all that do. */
mr_value sql_rescale_saturating(mr_value value, int scale, uint32_t tag);

mr_value sql_negative(const mr_value *place, mr_value a);

MR_INLINE mr_value sql_shift_left(mr_value a, mr_value bits)
{
    return a.tag == MR_INT ? mr_int((int32_t)((uint32_t)a.integer << (bits.integer & 31)))
                           : mr_long((int64_t)((uint64_t)a.integer << (bits.integer & 63)));
}

MR_INLINE mr_value sql_shift_right(mr_value a, mr_value bits)
{
    return mr_number(mr_kind_of(a), a.integer >> (bits.integer & (a.tag == MR_INT ? 31 : 63)));
}

MR_INLINE mr_value sql_shift_unsigned(mr_value a, mr_value bits)
{
    return a.tag == MR_INT ? mr_int((int32_t)((uint32_t)a.integer >> (bits.integer & 31)))
                           : mr_long((int64_t)((uint64_t)a.integer >> (bits.integer & 63)));
}

/* The low bits of a number, as Java's casts keep them. */
MR_INLINE mr_value sql_wrapped(mr_kind kind, int64_t number)
{
    return mr_number(kind, kind == MR_BYTE    ? (int8_t)number
                           : kind == MR_SHORT ? (int16_t)number
                           : kind == MR_INT   ? (int32_t)number
                                              : number);
}

/* Fails unless the condition is true. It may be null. */
#define sql_assert(place, condition)                                                               \
    (sql_is_true(condition) ? mr_null()                                                            \
                            : sql_fail(place, "the condition of assert_true is not true"))

/* Like a cast to timestamp, but it also takes a time of day alone. */
mr_value sql_clock_of_text(mr_value place, mr_value text);

/* casts.c */

mr_value sql_cast(const mr_value *place, mr_value value, const mr_schema *schema);
/* The same from text to a decimal, but it fails where that would round. */
mr_value sql_cast_unrounded(const mr_value *place, mr_value text, const mr_schema *decimal);
/* Java's cast of a real: the nearest int or long, and 0 for NaN. */
int64_t sql_saturated(double real, mr_kind kind);
/* A scalar as Hive's cast to string spells it. */
mr_value sql_to_string(mr_value value);

#endif
