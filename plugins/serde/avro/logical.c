/* logical.c - Avro's logical types, to and from the values of a table. */
#include "common/text/uuid.h"
#include "value.h"

#include <stdio.h>

enum { SECONDS_IN_DAY = 86400, BILLION = 1000000000 };

static const struct {
    const char *name;
    avro_logical logical;
    avro_kind kind;
    int per_second;
} counted[] = {{"date", AVRO_DATE, AVRO_INT, 0},
               {"time-millis", AVRO_TIME, AVRO_INT, 1000},
               {"time-micros", AVRO_TIME, AVRO_LONG, 1000000},
               {"timestamp-millis", AVRO_INSTANT, AVRO_LONG, 1000},
               {"timestamp-micros", AVRO_INSTANT, AVRO_LONG, 1000000},
               {"timestamp-nanos", AVRO_INSTANT, AVRO_LONG, BILLION},
               {"local-timestamp-millis", AVRO_TIMESTAMP, AVRO_LONG, 1000},
               {"local-timestamp-micros", AVRO_TIMESTAMP, AVRO_LONG, 1000000},
               {"local-timestamp-nanos", AVRO_TIMESTAMP, AVRO_LONG, BILLION},
               {"big-decimal", AVRO_BIG_DECIMAL, AVRO_BYTES, 0}};

const char *avro_logical_name(const avro_node *node)
{
    const char *name = json_string_value(json_object_get(node->json, "logicalType"));
    return name ? name : "";
}

static void parse_decimal(avro_node *node)
{
    json_int_t precision = json_integer_value(json_object_get(node->json, "precision"));
    json_int_t scale = json_integer_value(json_object_get(node->json, "scale"));
    if (scale < 0 || scale > precision || !precision || precision > AVRO_PRECISION_LIMIT)
        return;
    node->logical = precision > MR_MAX_PRECISION ? AVRO_WIDE_DECIMAL : AVRO_DECIMAL;
    node->precision = (int)precision;
    node->scale = (int)scale;
    if (node->logical == AVRO_DECIMAL)
        node->limit = mr_power_of_ten(node->precision);
}

void avro_parse_logical(avro_node *node)
{
    const char *name = avro_logical_name(node);
    bool is_fixed = node->kind == AVRO_FIXED;
    for (size_t i = 0; i < sizeof counted / sizeof *counted; i++) {
        if (node->kind == counted[i].kind && strcmp(name, counted[i].name) == 0) {
            node->logical = counted[i].logical;
            node->per_second = counted[i].per_second;
        }
    }
    if ((is_fixed || node->kind == AVRO_BYTES) && strcmp(name, "decimal") == 0)
        parse_decimal(node);
    else if (is_fixed && node->count == UUID_SIZE && strcmp(name, "uuid") == 0)
        node->logical = AVRO_UUID;
    else if (is_fixed && node->count == AVRO_DURATION_SIZE && strcmp(name, "duration") == 0)
        node->logical = AVRO_DURATION;
}

/* Constant divisors make this a multiplication. */
MR_INLINE mr_value split_count(int64_t count, int64_t per_second)
{
    int64_t rest = count % per_second;
    return mr_timestamp(count / per_second - (rest < 0),
                        (uint32_t)((rest < 0 ? rest + per_second : rest) * (BILLION / per_second)));
}

static mr_value timestamp_of(int64_t count, const avro_node *node)
{
    if (node->per_second == 1000000)
        return split_count(count, 1000000);
    return node->per_second == 1000 ? split_count(count, 1000) : split_count(count, BILLION);
}

/* A time of day is the end of the timestamp that has it on the first day of 1970. */
#define FIRST_DAY "1970-01-01T"

static mr_value time_text(avro_cursor *in, mr_value time, char *text)
{
    if (time.integer < 0 || time.integer > SECONDS_IN_DAY ||
        (time.integer == SECONDS_IN_DAY && time.size)) {
        avro_stop(in, "a time of day is negative or past midnight");
        return mr_null();
    }
    size_t size = mr_format_time(time, text) - strlen(FIRST_DAY);
    memmove(text, text + strlen(FIRST_DAY), size);
    if (time.integer == SECONDS_IN_DAY)
        memcpy(text, (char[]){'2', '4'}, 2);
    return mr_text(text, size);
}

mr_value avro_read_logical(avro_cursor *in, const avro_node *node, char text[AVRO_TEXT_SIZE])
{
    mr_value raw = avro_read_plain(in, node->kind, node);
    switch (node->logical) {
    case AVRO_DATE:
        return mr_date((int32_t)raw.integer);
    case AVRO_TIMESTAMP:
        return timestamp_of(raw.integer, node);
    case AVRO_INSTANT:
        raw = timestamp_of(raw.integer, node);
        return mr_instant(raw.integer, raw.size);
    case AVRO_DECIMAL:
        return avro_decimal_of(in, raw, node);
    case AVRO_TIME:
        return time_text(in, timestamp_of(raw.integer, node), text);
    case AVRO_UUID:
        return in->problem ? mr_null() : uuid_text(raw.data, text);
    case AVRO_DURATION:
        return in->problem ? mr_null() : mr_slice(node->type->tag, raw.data, raw.size);
    default:
        return avro_decimal_text(in, raw, node, text);
    }
}

const char *avro_write_time(const avro_node *node, mr_value time, mr_buffer *out)
{
    uint32_t per_second = (uint32_t)node->per_second;
    uint64_t scaled = (uint64_t)time.size * per_second;
    mr_int128 count = (mr_int128)time.integer * per_second + scaled / BILLION;
    if (scaled % BILLION)
        return "would be rounded";
    if (count != (int64_t)count)
        return "is out of range";
    avro_write_long(out, (int64_t)count);
    return NULL;
}

bool avro_parse_time_of_day(mr_value text, mr_value *time)
{
    char whole[MR_TIME_TEXT_SIZE];
    text = mr_trim(text);
    if (mr_equals(text, "24:00:00")) {
        *time = mr_timestamp(SECONDS_IN_DAY, 0);
        return true;
    }
    int size = snprintf(whole, sizeof whole, FIRST_DAY "%.*s", (int)text.size, text.data);
    return (size_t)size < sizeof whole && mr_parse_timestamp(mr_text(whole, (size_t)size), time) &&
           time->tag == MR_TAG_TIMESTAMP;
}
