/* time_patterns.c - writes and reads times by the patterns of Java's DateTimeFormatter. */
#include "query/runtime/time_patterns.h"

#include "common/time/hive_time.h"
#include "query/runtime/dates.h"
#include "query/runtime/times.h"

#include <ctype.h>
#include <strings.h>

enum { SECONDS_A_DAY = 86400, MAX_SHOWN_BYTES = 60, FRACTION_DIGITS = 9 };

const char *const sql_months[] = {"January",  "February", "March",  "April",     "May",
                                  "June",     "July",     "August", "September", "October",
                                  "November", "December", NULL};
const char *const sql_day_halves[] = {"AM", "PM", NULL};

bool sql_next_time_part(sql_pattern_reader *self, sql_time_part *read)
{
    for (; self->at < self->end; self->is_quoted = !self->is_quoted) {
        *read = (sql_time_part){*self->at++, 0};
        if (read->letter == '\'') {
            if (self->at == self->end || *self->at != '\'')
                continue;
            self->at++;
            return true;
        }
        bool is_letter = isalpha((unsigned char)read->letter);
        if (self->is_quoted ||
            !(is_letter || (self->reserves_brackets && memchr("[]{}#", read->letter, 5))))
            return true;
        for (read->count = 1; self->at < self->end && *self->at == read->letter; self->at++)
            read->count++;
        const char *known = strchr(self->letters, read->letter);
        if (known && read->count <= known[1] - '0')
            return true;
        sql_fail(self->place,
                 "%.*s is not supported in this pattern of a time; put plain text in single quotes",
                 read->count, self->at - read->count);
        return false;
    }
    if (self->is_quoted)
        sql_fail(self->place, "the pattern of a time has a quote that is not closed");
    return false;
}

static void append_number(mr_buffer *out, int64_t number, int width)
{
    char digits[20];
    int count = 0;
    for (; number || count < width; number /= 10)
        digits[count++] = (char)('0' + number % 10);
    while (count)
        mr_buffer_push(out, digits[--count]);
}

/* Weeks start on Sunday, and a year's first holds 1 January, as in Java's English. */
static int64_t week_number(int64_t day, bool gives_year)
{
    int64_t saturday = day + 7 - sql_day_of_week(mr_long(day)).integer;
    int64_t year = mr_calendar_of(mr_date((int32_t)saturday)).year;
    return gives_year ? year : (saturday - mr_days_since_1970(year, 1, 1)) / 7 + 1;
}

static int64_t number_of(sql_time_part field, const mr_calendar *time, int64_t day)
{
    int64_t year = field.letter == 'Y' ? week_number(day, true) : time->year;
    switch (field.letter) {
    case 'M':
    case 'L':
        return time->month;
    case 'e':
    case 'c':
        return sql_day_of_week(mr_long(day)).integer;
    case 'W':
        return (time->day + 13 - sql_day_of_week(mr_long(day)).integer) / 7;
    case 'd':
        return time->day;
    case 'D':
        return day - mr_days_since_1970(time->year, 1, 1) + 1;
    case 'Q':
        return (time->month + 2) / 3;
    case 'w':
        return week_number(day, false);
    case 'H':
        return time->hour;
    case 'k':
        return time->hour ? time->hour : 24;
    case 'K':
        return time->hour % 12;
    case 'h':
        return (time->hour + 11) % 12 + 1;
    case 'm':
        return time->minute;
    case 's':
        return time->second;
    case 'S':
        return time->nanosecond / sql_small_power(FRACTION_DIGITS - field.count);
    default:
        return field.count == 2 ? year % 100 : year;
    }
}

/* NULL for a field that is a number. */
static const char *word_of(sql_time_part field, const mr_calendar *time, int64_t day)
{
    switch (field.letter) {
    case 'M':
        return field.count > 2 ? sql_months[time->month - 1] : NULL;
    case 'E':
        return sql_weekdays[sql_day_of_week(mr_long(day)).integer - 1];
    case 'a':
        return sql_day_halves[time->hour / 12];
    case 'G':
        return "AD";
    case 'V':
    case 'z':
        return sql_zone ? sql_zone : "UTC";
    default:
        return NULL;
    }
}

static size_t word_size(sql_time_part field, const char *word)
{
    return strchr("ME", field.letter) && field.count < 4 ? 3 : strlen(word);
}

static void append_offset(mr_buffer *out, sql_time_part field, int64_t seconds)
{
    if (field.letter == 'X' && !seconds) {
        mr_buffer_push(out, 'Z');
        return;
    }
    int64_t minutes = llabs(seconds) / 60;
    mr_buffer_push(out, seconds < 0 ? '-' : '+');
    append_number(out, minutes / 60, 2);
    if (field.letter != 'Z' && field.count > 1 && field.count % 2)
        mr_buffer_push(out, ':');
    if (field.letter == 'Z' || field.count > 1 || minutes % 60)
        append_number(out, minutes % 60, 2);
}

/* We lack the short names of zones, such as CET, so z is only for UTC. */
#define WRITTEN_LETTERS "G3y4u4Y4M4L2d2D3Q2w2W1E4e2c1a1H2k2K2h2m2s2S9Z3X5x3V2"

mr_value sql_format_time(mr_value place, mr_value given, mr_value pattern)
{
    static mr_buffer out;
    mr_value instant = sql_instant(given);
    mr_value time = sql_local_time(instant);
    mr_calendar parts = mr_calendar_of(time);
    if (parts.year < 1 || parts.year > 9999)
        return sql_fail(place,
                        "a pattern takes the years 1 to 9999, not %lld; a Unix time is in seconds",
                        (long long)parts.year);
    int64_t day = mr_date_of(time).integer;
    sql_pattern_reader reader = {place, pattern.data, pattern.data + pattern.size,
                                 sql_zone ? WRITTEN_LETTERS : WRITTEN_LETTERS "z3",
                                 .reserves_brackets = true};
    out.size = 0;
    for (sql_time_part each; sql_next_time_part(&reader, &each);) {
        const char *word = word_of(each, &parts, day);
        if (!each.count)
            mr_buffer_push(&out, each.letter);
        else if (strchr("ZXx", each.letter))
            append_offset(&out, each, time.integer - instant.integer);
        else if (word)
            mr_buffer_append(&out, word, word_size(each, word));
        else
            append_number(&out, number_of(each, &parts, day), each.count);
    }
    if (!out.size)
        return mr_string("");
    return mr_text(memcpy(mr_arena_take(&sql_scratch, out.size), out.data, out.size), out.size);
}

bool sql_accept(sql_text_reader *self, const char *word, size_t size)
{
    bool found = (size_t)(self->end - self->at) >= size && strncasecmp(self->at, word, size) == 0;
    self->at += found ? size : 0;
    return found;
}

int sql_read_number(sql_text_reader *self, int min_digits, int max_digits)
{
    int number = 0;
    int count = 0;
    for (; count < max_digits && self->at < self->end && isdigit((unsigned char)*self->at); count++)
        number = number * 10 + *self->at++ - '0';
    return count < min_digits ? -1 : number;
}

static int read_word(sql_text_reader *self, sql_time_part field, const char *const *words)
{
    for (int i = 0; words[i]; i++)
        if (sql_accept(self, words[i], word_size(field, words[i])))
            return i + 1;
    return -1;
}

/* Gives the offset in seconds plus one day, so that -1 can mean that there is none. */
static int read_offset(sql_text_reader *self, sql_time_part field)
{
    if (field.letter == 'X' && sql_accept(self, "Z", 1))
        return SECONDS_A_DAY;
    int sign = sql_accept(self, "+", 1) ? 1 : -sql_accept(self, "-", 1);
    int hours = sql_read_number(self, 2, 2);
    bool is_hour_enough = field.letter == 'X' && field.count == 1;
    if (field.letter == 'X' && field.count == 3 && !sql_accept(self, ":", 1))
        return -1;
    const char *before = self->at;
    int minutes = sql_read_number(self, 2, 2);
    if (is_hour_enough && self->at == before)
        minutes = 0;
    if (!sign || hours < 0 || hours > 18 || minutes < 0 || minutes > 59)
        return -1;
    return SECONDS_A_DAY + sign * (hours * 60 + minutes) * 60;
}

static int read_field(sql_text_reader *self, sql_time_part field)
{
    switch (field.letter) {
    case 'E':
        return read_word(self, field, sql_weekdays);
    case 'a':
        return read_word(self, field, sql_day_halves);
    case 'Z':
    case 'X':
        return read_offset(self, field);
    case 'S':
        return sql_read_number(self, field.count, field.count);
    case 'y':
    case 'u':
        if (field.count != 2)
            return sql_read_number(self, field.count, 4);
        int year = sql_read_number(self, 2, 2);
        return year < 0 ? year : 2000 + year;
    default:
        return field.count > 2 ? read_word(self, field, sql_months)
                               : sql_read_number(self, field.count, 2);
    }
}

/* `fields` has the value of each letter, or -1. A null if they are no time. */
static mr_value seconds_of_fields(const int *fields)
{
    int month = fields['M'];
    int day = fields['d'];
    if (fields['y'] < 1 || month < 1 || month > 12 || day < 1 || day > 31)
        return mr_null();
    /* Java takes a day past the month's end for its last. */
    int64_t days = mr_days_since_1970(fields['y'], month, 1) + day - 1;
    int64_t last = mr_days_since_1970(fields['y'] + month / 12, month % 12 + 1, 1) - 1;
    days = days < last ? days : last;
    if (fields['E'] > 0 && fields['E'] != sql_day_of_week(mr_long(days)).integer)
        return mr_null();
    int hour = fields['H'];
    if (fields['h'] > 12 || fields['m'] > 59 || fields['s'] > 59)
        return mr_null();
    if (fields['h'] >= 0 && fields['a'] > 0)
        hour = fields['h'] % 12 + 12 * (fields['a'] - 1);
    int seconds = hour < 0 ? 0
                           : hour * 3600 + (fields['m'] > 0 ? fields['m'] * 60 : 0) +
                                 (fields['s'] > 0 ? fields['s'] : 0);
    if (seconds > SECONDS_A_DAY)
        return mr_null();
    int64_t local = days * SECONDS_A_DAY + seconds;
    return fields['Z'] < 0 ? sql_seconds_of(sql_instant(mr_timestamp(local, 0)))
                           : mr_long(local - (fields['Z'] - SECONDS_A_DAY));
}

static mr_value refuse_text(mr_value place, mr_value text, mr_value pattern)
{
    if (sql_is_lenient || mr_failed(sql_task))
        return mr_null();
    return sql_fail(
        place, "\"%.*s\" is no time of the form %.*s; SET mrjob.sql.lenient=true to get a null",
        text.size < MAX_SHOWN_BYTES ? (int)text.size : MAX_SHOWN_BYTES, text.data,
        (int)pattern.size, pattern.data);
}

mr_value sql_parse_usual_time(mr_value place, mr_value text)
{
    mr_value time;
    return hive_read_time(text, &time) == HIVE_DATE_AND_CLOCK
               ? sql_seconds_of(sql_instant(time))
               : refuse_text(place, text, SQL_USUAL_PATTERN);
}

mr_value sql_parse_time(mr_value place, mr_value text, mr_value pattern)
{
    sql_pattern_reader reader = {place, pattern.data, pattern.data + pattern.size,
                                 "y4u4M4d2E4a1H2h2m2s2S9Z3X3", .reserves_brackets = true};
    sql_text_reader rest = {text.data, text.data + text.size};
    int fields['z' + 1];
    memset(fields, -1, sizeof fields);
    bool matches = true;
    for (sql_time_part each; sql_next_time_part(&reader, &each);) {
        int field = each.letter == 'u' ? 'y' : each.letter == 'X' ? 'Z' : each.letter;
        matches &= each.count ? (fields[field] = read_field(&rest, each)) >= 0
                              : sql_accept(&rest, &each.letter, 1);
    }
    mr_value seconds = matches && rest.at == rest.end ? seconds_of_fields(fields) : mr_null();
    return seconds.tag ? seconds : refuse_text(place, text, pattern);
}
