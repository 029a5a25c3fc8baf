/*
 * time_zone.c - reads TZif files (RFC 8536) into sorted lists of clock changes.
 *
 * A file ends with a rule for all later years. The calendar repeats every 400 years, so the rule is
 * worked out for that long, and later times are folded back into those years.
 */
#include "common/time/time_zone.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "base/string_map.h"
#include "common/time/hybrid_calendar.h"
#include "common/writables/writable.h"

#include <ctype.h>
#include <pthread.h>
#include <stdio.h>

enum { HEADER_SIZE = 44, MAX_FILE_SIZE = 1 << 16, MAX_NAME_SIZE = 64, HOUR = 3600 };

#define CYCLE_SECONDS ((int64_t)146097 * SECONDS_IN_DAY)
#define START_OF_1900 (-2208988800)

typedef struct clock_change {
    int64_t time;
    int32_t offset;
} clock_change;

struct time_zone {
    mr_buffer changes; /* of clock_change; the first is at the beginning of time */
    int32_t standard_offset;
    int64_t cycle_end; /* later times repeat the 400 years before this */
};

/* Mm.w.d/time: the w-th weekday d of month m, where week 5 is the last. */
typedef struct yearly_change {
    long month, week, weekday;
    int32_t time;
} yearly_change;

static const char short_names[] =
    " ACT=Australia/Darwin AET=Australia/Sydney AGT=America/Argentina/Buenos_Aires"
    " ART=Africa/Cairo AST=America/Anchorage BET=America/Sao_Paulo BST=Asia/Dhaka"
    " CAT=Africa/Harare CNT=America/St_Johns CST=America/Chicago CTT=Asia/Shanghai"
    " EAT=Africa/Addis_Ababa ECT=Europe/Paris IET=America/Indiana/Indianapolis IST=Asia/Kolkata"
    " JST=Asia/Tokyo MIT=Pacific/Apia NET=Asia/Yerevan NST=Pacific/Auckland PLT=Asia/Karachi"
    " PNT=America/Phoenix PRT=America/Puerto_Rico PST=America/Los_Angeles SST=Pacific/Guadalcanal"
    " VST=Asia/Ho_Chi_Minh EST=-05:00 MST=-07:00 HST=-10:00 Etc/UTC=UTC Z=UTC ";

static const clock_change *last_change(const time_zone *zone)
{
    return (const clock_change *)(zone->changes.data + zone->changes.size) - 1;
}

static void add_change(time_zone *zone, int64_t time, int32_t offset)
{
    if (!zone->changes.size || time > last_change(zone)->time)
        mr_buffer_append(&zone->changes, &(clock_change){time, offset}, sizeof(clock_change));
}

/* [+-]h[h][[:]mm[:ss]], or up to 167 hours before a colon. */
static int32_t take_clock(const char **at)
{
    int sign = **at == '-' ? -1 : 1;
    *at += **at == '-' || **at == '+';
    int32_t seconds = 0;
    int digits = strspn(*at, "0123456789") == 3 ? 3 : 2;
    for (int unit = HOUR; unit && isdigit((unsigned char)**at); unit /= 60, digits = 2) {
        int number = 0;
        for (; digits-- && isdigit((unsigned char)**at); ++*at)
            number = number * 10 + **at - '0';
        seconds += number * unit;
        *at += **at == ':';
    }
    return sign * seconds;
}

static void skip_abbreviation(const char **at)
{
    bool bracketed = **at == '<';
    *at += strcspn(*at, bracketed ? ">" : "+-0123456789,\n");
    *at += **at == '>';
}

static bool take_yearly(const char **at, yearly_change *change)
{
    if (strncmp(*at, ",M", 2) != 0)
        return false;
    long *const parts[] = {&change->month, &change->week, &change->weekday};
    ++*at;
    for (int i = 0; i < 3 && **at; i++) {
        char *end;
        *parts[i] = strtol(*at + 1, &end, 10) & 15;
        *at = end;
    }
    change->time = 2 * HOUR;
    if (**at == '/') {
        ++*at;
        change->time = take_clock(at);
    }
    return change->month >= 1 && change->month <= 12;
}

static int64_t local_time_of(const yearly_change *change, int64_t year)
{
    int64_t first = mr_days_since_1970(year, (int)change->month, 1);
    int64_t next = mr_days_since_1970(year + change->month / 12, (int)(change->month % 12) + 1, 1);
    int64_t day = first + ((change->weekday - first - 4) % 7 + 7) % 7 + 7 * (change->week - 1);
    return (day < next ? day : day - 7) * SECONDS_IN_DAY + change->time;
}

/* Such as "CET-1CEST,M3.5.0,M10.5.0/3". Its offsets count westward. */
static bool add_rule(time_zone *zone, const char *at)
{
    zone->standard_offset = last_change(zone)->offset;
    skip_abbreviation(&at);
    int32_t standard = -take_clock(&at);
    if (*at == '\n')
        return true;
    skip_abbreviation(&at);
    int32_t summer = *at == ',' ? standard + HOUR : -take_clock(&at);
    yearly_change start = {0};
    yearly_change end = {0};
    if (!take_yearly(&at, &start) || !take_yearly(&at, &end))
        return false;
    /* Ireland calls its summer time the standard one, and Java does not. */
    zone->standard_offset = standard < summer ? standard : summer;
    int64_t last = last_change(zone)->time;
    int64_t first_year = mr_calendar_of(mr_instant(last > 0 ? last : 0, 0)).year;
    for (int64_t year = first_year; year < first_year + 404; year++) {
        clock_change a = {local_time_of(&start, year) - standard, summer};
        clock_change b = {local_time_of(&end, year) - summer, standard};
        const clock_change pair[] = {a.time < b.time ? a : b, a.time < b.time ? b : a};
        for (int i = 0; i < 2; i++)
            add_change(zone, pair[i].time, pair[i].offset);
    }
    zone->cycle_end = last_change(zone)->time;
    return true;
}

/* The size of a header and its data, in which a time takes `width` bytes. */
static uint64_t block_size(const char *header, uint64_t width)
{
    const uint64_t sizes[] = {1, 1, width + 4, width + 1, 6, 1};
    uint64_t size = HEADER_SIZE;
    for (size_t i = 0; i < 6; i++)
        size += sizes[i] * load_be32(header + 20 + 4 * i);
    return size;
}

/* A NUL follows the data. The first block has 32-bit times, and is passed over. */
static bool parse_file(time_zone *zone, const char *data, size_t size)
{
    if (size < HEADER_SIZE || memcmp(data, "TZif", 4) != 0 ||
        block_size(data, 4) + HEADER_SIZE > size)
        return false;
    const char *header = data + block_size(data, 4);
    size_t count = load_be32(header + 32);
    size_t type_count = load_be32(header + 36);
    if (block_size(data, 4) + block_size(header, 8) >= size || !type_count)
        return false;
    const char *times = header + HEADER_SIZE;
    const char *types = times + 9 * count;
    add_change(zone, INT64_MIN, (int32_t)load_be32(types));
    for (size_t i = 0; i < count; i++) {
        size_t type = (uint8_t)times[8 * count + i];
        if (type >= type_count)
            return false;
        add_change(zone, (int64_t)load_be64(times + 8 * i), (int32_t)load_be32(types + 6 * type));
    }
    return add_rule(zone, header + block_size(header, 8) + 1);
}

static bool load_file(time_zone *zone, const char *name)
{
    const char *folder = getenv("TZDIR");
    SCOPED_FREE char *path = mr_format("%s/%s", folder ? folder : "/usr/share/zoneinfo", name);
    /* No dots, so the path stays in that folder. "localtime" differs between machines. */
    FILE *file = strchr(name, '.') || !isupper((unsigned char)*name) ? NULL : fopen(path, "rbe");
    if (!file)
        return false;
    SCOPED_FREE char *data = mr_alloc(MAX_FILE_SIZE + 1);
    size_t size = fread(data, 1, MAX_FILE_SIZE, file);
    fclose(file);
    return parse_file(zone, data, size);
}

static bool load(time_zone *zone, const char *given)
{
    SCOPED_FREE char *key = mr_format(" %s=", given);
    const char *alias = strstr(short_names, key);
    const char *full = alias ? alias + strlen(key) : given;
    SCOPED_FREE char *name = mr_copy(full, alias ? strcspn(full, " ") : strlen(full));
    const char *at = name;
    if (strncmp(at, "UTC", 3) == 0 || strncmp(at, "GMT", 3) == 0)
        at += 3;
    if (*at && *at != '+' && *at != '-')
        return load_file(zone, name);
    zone->standard_offset = take_clock(&at);
    add_change(zone, INT64_MIN, zone->standard_offset);
    return *name && !*at && abs(zone->standard_offset) < 24 * HOUR;
}

/* NULL if it is unknown. */
static const time_zone *find_zone(mr_value name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static string_map zones;
    int size = (int)size_min(name.size, MAX_NAME_SIZE);
    SCOPED_FREE char *text = mr_format("%.*s", size, size ? name.data : "");
    pthread_mutex_lock(&lock);
    const string_entry *known = string_map_find(&zones, text, strlen(text));
    time_zone *zone = known ? known->item : NULL;
    time_zone loaded = {.cycle_end = INT64_MAX};
    if (!zone && load(&loaded, text)) {
        zone = string_map_add(&zones, text, strlen(text))->item = mr_alloc(sizeof *zone);
        *zone = loaded;
    } else {
        mr_buffer_free(&loaded.changes);
    }
    pthread_mutex_unlock(&lock);
    return zone;
}

const time_zone *time_zone_named(mr_task *task, mr_value name)
{
    const time_zone *zone = find_zone(name);
    if (!zone)
        mr_fail(task, "the time zone '%.*s' is unknown; check its name, and install tzdata",
                (int)size_min(name.size, MAX_NAME_SIZE), name.size ? name.data : "");
    return zone;
}

zone_period time_zone_period(const time_zone *zone, int64_t utc)
{
    int64_t shift = 0;
    if (utc >= zone->cycle_end && zone->cycle_end != INT64_MAX)
        shift = ((utc - zone->cycle_end) / CYCLE_SECONDS + 1) * CYCLE_SECONDS;
    const clock_change *found = (const clock_change *)zone->changes.data;
    for (size_t count = zone->changes.size / sizeof *found; count > 1; count -= count / 2)
        found += found[count / 2].time <= utc - shift ? count / 2 : 0;
    zone_period period = {found->time + shift, INT64_MAX, found->offset};
    if (found != last_change(zone) && found[1].time <= INT64_MAX - shift)
        period.end = found[1].time + shift;
    return period;
}

zone_period time_zone_java_period(const time_zone *zone, int64_t utc)
{
    if (utc < START_OF_1900)
        return (zone_period){INT64_MIN, START_OF_1900, zone->standard_offset};
    zone_period period = time_zone_period(zone, utc);
    if (period.start < START_OF_1900)
        period.start = START_OF_1900;
    return period;
}

int64_t time_zone_to_utc(const time_zone *zone, int64_t local)
{
    zone_period period = time_zone_period(zone, local - SECONDS_IN_DAY);
    while (local - period.offset >= period.end) {
        zone_period next = time_zone_period(zone, period.end);
        if (local - next.offset < next.start)
            break;
        period = next;
    }
    return local - period.offset;
}

bool time_zone_parse_instant(mr_value text, mr_value *value)
{
    const char *space = memrchr(text.data, ' ', text.size);
    size_t size = space ? (size_t)(space - text.data) : 0;
    mr_value local;
    if (!space || !mr_parse_timestamp(mr_text(text.data, size), &local) ||
        local.tag != MR_TAG_TIMESTAMP)
        return false;
    const time_zone *zone = find_zone(mr_text(space + 1, text.size - size - 1));
    if (zone)
        *value = mr_instant(time_zone_to_utc(zone, local.integer), local.size);
    return zone != NULL;
}
