#include "query/runtime/pig.h"

#include "base/shortest.h"

#include <stdio.h>

typedef enum rounding_mode {
    UP,
    DOWN,
    CEILING,
    FLOOR,
    HALF_UP,
    HALF_DOWN,
    HALF_EVEN,
    UNNECESSARY
} rounding_mode;

mr_value pig_round(mr_value real)
{
    double below = floor(real.real);
    mr_kind kind = real.tag == MR_FLOAT ? MR_INT : MR_LONG;
    return mr_number(kind, sql_saturated(below + (real.real - below >= 0.5), kind));
}

/* `side` is the sign of what is dropped, less a half. */
static bool goes_up(rounding_mode mode, bool is_negative, int side, bool is_odd)
{
    if (mode < HALF_UP)
        return mode == UP || mode == (is_negative ? FLOOR : CEILING);
    return side ? side > 0 : mode == HALF_UP || (mode == HALF_EVEN && is_odd);
}

/* It rounds the number's shortest decimal, as BigDecimal.valueOf does. */
mr_value pig_round_to(mr_value place, mr_value real, mr_value places, mr_value mode)
{
    if (mode.integer < UP || mode.integer > UNNECESSARY)
        return sql_fail(place, "the rounding mode must be from 0 to 7");
    if (!isfinite(real.real))
        return sql_fail(place, "ROUND_TO cannot round %g", real.real);
    decimal number = real.real != 0 ? shortest_of_double(fabs(real.real)) : (decimal){0};
    int64_t dropped = -places.integer - number.exponent;
    if (dropped > 0 && number.digits) {
        if (mode.integer == UNNECESSARY)
            return sql_fail(place, "%.17g needs rounding, which mode 7 forbids", real.real);
        uint64_t unit = (uint64_t)sql_small_power(dropped < 18 ? (int)dropped : 18);
        uint64_t twice = number.digits % unit * 2;
        number.digits /= unit;
        number.digits += goes_up((rounding_mode)mode.integer, real.real < 0,
                                 (twice > unit) - (twice < unit), number.digits & 1);
        number.exponent += (int)fmin((double)dropped, 1000);
    }
    char text[48];
    (void)snprintf(text, sizeof text, "%s%llue%d", real.real < 0 && number.digits ? "-" : "",
                   (unsigned long long)number.digits, number.exponent);
    return real.tag == MR_FLOAT ? mr_float(strtof(text, NULL)) : mr_double(strtod(text, NULL));
}

mr_value pig_covariance(const mr_schema *array, mr_value xs, mr_value ys, bool is_correlation)
{
    pig_items x = pig_items_of(xs, array);
    pig_items y = pig_items_of(ys, array);
    double n = (double)x.count;
    double sums[2] = {0};
    double squares[2] = {0};
    double products = 0;
    for (size_t i = 0; i < x.count; i++) {
        if (i >= y.count || !x.values[i].tag || !y.values[i].tag)
            return mr_null();
        const double pair[] = {x.values[i].real, y.values[i].real};
        for (int side = 0; side < 2; side++) {
            sums[side] += pair[side];
            squares[side] += pair[side] * pair[side];
        }
        products += pair[0] * pair[1];
    }
    double spread = (n * squares[0] - sums[0] * sums[0]) * (n * squares[1] - sums[1] * sums[1]);
    return mr_double((n * products - sums[0] * sums[1]) / (is_correlation ? sqrt(spread) : n * n));
}
