/*
 * hybrid_calendar.h - the calendar of Java's old date classes: Julian before 15 October 1582.
 *
 * These give the Gregorian date with the same year, month and day. A 29 February that only the
 * Julian calendar has becomes 1 March.
 */
#ifndef COMMON_HYBRID_CALENDAR_H
#define COMMON_HYBRID_CALENDAR_H

#include <mr.h>

enum { FIRST_GREGORIAN_DAY = -141427, JULIAN_DAY_OF_1970 = 2440588, SECONDS_IN_DAY = 86400 };

static inline int64_t floor_divide(int64_t number, int64_t divisor)
{
    return number / divisor - (number % divisor < 0);
}

static inline int64_t days_from_hybrid(int64_t days)
{
    if (MR_LIKELY(days >= FIRST_GREGORIAN_DAY))
        return days;
    /* The calendars agree from 1 March 200, and drift by a day in three centuries of four. */
    const int64_t march_of_year_0 = -719470;
    int64_t century = floor_divide(days - march_of_year_0, 36525);
    return days - (century - floor_divide(century, 4) - 2);
}

static inline int64_t seconds_from_hybrid(int64_t seconds)
{
    if (MR_LIKELY(seconds >= (int64_t)FIRST_GREGORIAN_DAY * SECONDS_IN_DAY))
        return seconds;
    int64_t days = floor_divide(seconds, SECONDS_IN_DAY);
    return seconds + (days_from_hybrid(days) - days) * SECONDS_IN_DAY;
}

/* The reverse. */
static inline int64_t seconds_to_hybrid(int64_t seconds)
{
    if (MR_LIKELY(seconds >= (int64_t)FIRST_GREGORIAN_DAY * SECONDS_IN_DAY))
        return seconds;
    const int64_t march_of_year_0 = -719468;
    int64_t days = floor_divide(seconds, SECONDS_IN_DAY) - march_of_year_0;
    int64_t century = floor_divide(4 * days + 3, 146097);
    return seconds + (century - floor_divide(century, 4) - 2) * SECONDS_IN_DAY;
}

#endif
