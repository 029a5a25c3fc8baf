/* time_zone.h - time zones from the system's tzdata. Safe on any thread. Times are in seconds. */
#ifndef COMMON_TIME_ZONE_H
#define COMMON_TIME_ZONE_H

#include <mr.h>

typedef struct time_zone time_zone;

/* A span of UTC, from `start` to just before `end`, in which a zone's clocks do not change. */
typedef struct zone_period {
    int64_t start;
    int64_t end;
    int32_t offset; /* what the clocks are ahead of UTC */
} zone_period;

/* Takes Europe/Paris, UTC, +05:30, GMT-8 and Java's short names, such as PST. The name may come
 * from a data file. The zone lasts as long as the process. NULL, with the task failed, if unknown.
 */
const time_zone *time_zone_named(mr_task *task, mr_value name);

zone_period time_zone_period(const time_zone *zone, int64_t utc);
/* The same by java.util.TimeZone, which takes today's standard time for all years before 1900. */
zone_period time_zone_java_period(const time_zone *zone, int64_t utc);

/* When the zone's clocks show `local`. As in Java, a repeated time is the earlier one, and a
 * skipped time moves forward by the length of the gap. */
int64_t time_zone_to_utc(const time_zone *zone, int64_t local);
/* Reads Hive's 2024-03-01 12:00:00.0 Europe/Paris. False for other text or an unknown zone. */
bool time_zone_parse_instant(mr_value text, mr_value *value);

/* Keep the last period, which starts zeroed, and look up another only if this is false. */
static inline bool zone_period_holds(const zone_period *period, int64_t utc)
{
    return utc >= period->start && utc < period->end;
}

#endif
