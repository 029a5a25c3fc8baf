#include "types.h"

#include "base/hex.h"
#include "relational/columns.h"

#include <ctype.h>
#include <stdio.h>

enum { JSON_OID = 114, MODIFIER_OFFSET = 4, SECONDS_IN_DAY = 86400, TIME_DIGITS = 6 };

/* The first row for a schema is the type of a new column. */
static const struct {
    Oid oid;
    Oid array_oid;
    mr_schema_id id;
} TYPES[] = {{16, 1000, MR_SCHEMA_BOOLEAN},
             {BYTEA_OID, 1001, MR_SCHEMA_BINARY},
             {21, 1005, MR_SCHEMA_SMALLINT},
             {21, 1005, MR_SCHEMA_TINYINT},
             {23, 1007, MR_SCHEMA_INT},
             {20, 1016, MR_SCHEMA_BIGINT},
             {700, 1021, MR_SCHEMA_FLOAT},
             {701, 1022, MR_SCHEMA_DOUBLE},
             {1700, 1231, MR_SCHEMA_DECIMAL},
             {1082, 1182, MR_SCHEMA_DATE},
             {1114, 1115, MR_SCHEMA_TIMESTAMP},
             {1184, 1185, MR_SCHEMA_INSTANT},
             {TEXT_OID, 1009, MR_SCHEMA_STRING},
             /* char, varchar, time, interval, uuid, json and jsonb */
             {1042, 1014, MR_SCHEMA_STRING},
             {1043, 1015, MR_SCHEMA_STRING},
             {1083, 1183, MR_SCHEMA_STRING},
             {1186, 1187, MR_SCHEMA_STRING},
             {2950, 2951, MR_SCHEMA_STRING},
             {JSON_OID, 199, MR_SCHEMA_STRING},
             {3802, 3807, MR_SCHEMA_STRING}};

enum { TYPE_COUNT = sizeof TYPES / sizeof *TYPES };

static const mr_schema *numeric_schema(mr_task *task, int modifier)
{
    int precision = modifier < MODIFIER_OFFSET ? 0 : (modifier - MODIFIER_OFFSET) >> 16;
    int scale = (modifier - MODIFIER_OFFSET) & 0xffff; /* a negative one looks large */
    return precision && precision <= MR_MAX_PRECISION && scale <= precision
               ? mr_schema_decimal(task, precision, scale)
               : mr_schema_simple(task, MR_SCHEMA_STRING);
}

const mr_schema *schema_of_column(mr_task *task, column_type type)
{
    for (size_t i = 0; i < TYPE_COUNT; i++) {
        if (type.oid != TYPES[i].oid && type.oid != TYPES[i].array_oid)
            continue;
        const mr_schema *schema = TYPES[i].id == MR_SCHEMA_DECIMAL
                                      ? numeric_schema(task, type.modifier)
                                      : mr_schema_simple(task, TYPES[i].id);
        return type.oid == TYPES[i].oid ? schema : mr_schema_array(task, schema);
    }
    return mr_schema_simple(task, MR_SCHEMA_STRING);
}

column_type column_for_schema(const mr_schema *schema)
{
    if (!schema || schema->id == MR_SCHEMA_VOID)
        return (column_type){TEXT_OID, -1};
    const mr_schema *item = schema->id == MR_SCHEMA_ARRAY ? schema->children[0] : schema;
    int modifier = item->precision ? (item->precision << 16 | item->scale) + MODIFIER_OFFSET : -1;
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (TYPES[i].id == item->id)
            return (column_type){item == schema ? TYPES[i].oid : TYPES[i].array_oid, modifier};
    return (column_type){JSON_OID, -1};
}

/* Reads the number after one of the marks, or gives 0 if none of them is next. */
static long take_number(char **at, const char *marks)
{
    return **at && strchr(marks, **at) && isdigit((unsigned char)(*at)[1]) ? strtol(*at + 1, at, 10)
                                                                           : 0;
}

/* Besides ISO's forms, the server writes long years, BC, and offsets of hours alone or with
 * seconds. */
static bool parse_time(mr_value text, mr_value *time)
{
    char copy[MR_TIME_TEXT_SIZE];
    if (mr_parse_date(text, time) || mr_parse_timestamp(text, time))
        return true;
    if ((size_t)snprintf(copy, sizeof copy, " %.*s", (int)text.size, text.data) >= sizeof copy)
        return false;
    char *at = copy;
    int64_t year = take_number(&at, " ");
    long month = take_number(&at, "-");
    long day = take_number(&at, "-");
    const char *date_end = at;
    int64_t seconds = take_number(&at, " ") % 100 * 3600;
    seconds += take_number(&at, ":") % 100 * 60;
    seconds += take_number(&at, ":") % 100;
    const char *point = at;
    uint32_t nanoseconds = (uint32_t)take_number(&at, ".");
    for (ptrdiff_t digits = at - point; digits <= 9; digits++)
        nanoseconds *= 10;
    const char *zone = at;
    int64_t offset = take_number(&at, "+-") % 100 * 3600;
    offset += take_number(&at, ":") % 100 * 60;
    offset += take_number(&at, ":") % 100;
    bool is_bc = strcmp(at, " BC") == 0;
    if ((*at && !is_bc) || year < 1 || year > 5874897 || month < 1 || month > 12 || day < 1 ||
        day > 31)
        return false;
    int64_t days = mr_days_since_1970(is_bc ? 1 - year : year, (int)month, (int)day);
    seconds += days * SECONDS_IN_DAY - (*zone == '-' ? -offset : offset);
    *time = at == date_end ? mr_date((int32_t)days)
            : at == zone   ? mr_timestamp(seconds, nanoseconds)
                           : mr_instant(seconds, nanoseconds);
    return true;
}

/* Takes the next item of an array's text, which ends with a brace. */
static mr_value take_item(const char **from, const char *end, mr_arena *memory)
{
    const char *at = *from;
    bool is_quoted = *at == '"';
    size_t size = 0;
    for (at += is_quoted; at + size < end && (is_quoted ? at[size] != '"' : at[size] != ',');)
        size += at[size] == '\\' && at + size + 1 < end ? 2 : 1;
    *from = at + size + is_quoted + 1;
    if (!is_quoted)
        return mr_equals(mr_text(at, size), "NULL") ? mr_null() : mr_text(at, size);
    char *item = mr_arena_take(memory, size);
    char *to = item;
    for (size_t i = 0; i < size; i++)
        *to++ = at[i += at[i] == '\\'];
    return mr_text(item, (size_t)(to - item));
}

static mr_value parse_hex(mr_value text, mr_arena *memory)
{
    char *bytes = mr_arena_take(memory, text.size / 2);
    size_t size = 0;
    for (size_t at = 2; at + 1 < text.size; at += 2)
        bytes[size++] = (char)(hex_digit(text.data[at]) * 16 + hex_digit(text.data[at + 1]));
    return mr_bytes(bytes, size);
}

/* NOLINTBEGIN(misc-no-recursion): once for an array, or as deep as a value that was checked. */

static mr_value parse_array(mr_task *task, const mr_schema *schema, mr_value text, mr_arena *memory)
{
    if (text.size < 2 || *text.data != '{' || text.data[1] == '{')
        return text;
    const mr_schema *of = schema->children[0];
    mr_value *items =
        (mr_value *)mr_arena_take(memory, text.size / 2 * sizeof *items + sizeof *items);
    size_t count = 0;
    for (const char *at = text.data + 1, *end = text.data + text.size - 1;
         at < end && count <= text.size / 2; count++) {
        mr_value item = take_item(&at, end, memory);
        items[count] = mr_is_null(item) ? item : parse_value(task, of, item, memory);
        if (items[count].tag == MR_TEXT && of->id != MR_SCHEMA_STRING)
            return text;
    }
    return mr_row_make(schema, items, count, memory);
}

mr_value parse_value(mr_task *task, const mr_schema *schema, mr_value text, mr_arena *memory)
{
    mr_value value = text;
    if (schema->id == MR_SCHEMA_ARRAY)
        return parse_array(task, schema, text, memory);
    if (schema->id == MR_SCHEMA_BOOLEAN)
        return mr_bool(mr_equals(text, "t"));
    if (schema->id == MR_SCHEMA_BINARY)
        return text.tag == MR_BYTES ? text : parse_hex(text, memory);
    if (is_time_schema(schema))
        return parse_time(text, &value) && value.tag == schema->type->tag ? value : text;
    return mr_cast(task, schema, &value, memory) ? text : value;
}

static void append_time(mr_value time, mr_buffer *out)
{
    mr_calendar c = mr_calendar_of(time);
    if (c.year >= 1 && c.year <= 9999) {
        char *to = mr_buffer_reserve(out, MR_TIME_TEXT_SIZE);
        out->size += mr_format_time(time, to);
        return;
    }
    mr_buffer_printf(out, "%04lld-%02d-%02d %02d:%02d:%02d.%09u%s%s",
                     (long long)(c.year < 1 ? 1 - c.year : c.year), c.month, c.day, c.hour,
                     c.minute, c.second, c.nanosecond, time.tag == MR_TAG_INSTANT ? "Z" : "",
                     c.year < 1 ? " BC" : "");
}

/* The server accepts more spellings than we parse, so text is checked only if it parses as a number
 * or a time. A time without a zone is in the session's, as in any other client. */
static bool read_for_check(const mr_schema *schema, mr_value *value)
{
    mr_decimal number;
    mr_value text = mr_trim(mr_text(value->data, value->size));
    if (schema->id == MR_SCHEMA_DECIMAL) {
        *value = text;
        return mr_decimal_parse(text, &number);
    }
    if (!is_time_schema(schema) || !parse_time(text, value))
        return false;
    if (schema->id == MR_SCHEMA_INSTANT && value->tag == MR_TAG_TIMESTAMP)
        value->tag = MR_TAG_INSTANT;
    return schema->id != MR_SCHEMA_INSTANT || value->tag != MR_TAG_DATE;
}

static bool check_exact(mr_task *task, target *self, const mr_schema *schema, mr_value value)
{
    bool may_change = schema->id == MR_SCHEMA_FLOAT || schema->id == MR_SCHEMA_DOUBLE ||
                      schema->id == MR_SCHEMA_DECIMAL || is_time_schema(schema);
    if (!may_change || (is_text_or_bytes(value) && !read_for_check(schema, &value)))
        return true;
    int digits = self->modifier < 0 || self->modifier > TIME_DIGITS ? TIME_DIGITS : self->modifier;
    return cast_exactly(task, schema, digits, &value, &self->memory);
}

/* Appends anything but an array for a column of arrays. */
static void append_scalar(mr_task *task, const mr_schema *schema, mr_value value, mr_buffer *out)
{
    if (is_text_or_bytes(value))
        mr_buffer_append(out, value.data, value.size);
    else if (mr_is_time(value) && is_time_schema(schema))
        append_time(value, out);
    else
        mr_append_plain(task, value, out);
}

static const mr_type *array_type_of(mr_task *task, mr_value value)
{
    const mr_type *type = mr_kind_of(value) == MR_ENCODED ? mr_type_of(task, value) : NULL;
    return type && type->shape == MR_SHAPE_ARRAY ? type : NULL;
}

static void append_item(mr_task *task, target *self, mr_value item)
{
    const mr_schema *schema = self->schema->children[0];
    mr_buffer *out = &self->text;
    self->item.size = 0;
    if (check_exact(task, self, schema, item))
        append_scalar(task, schema, item, &self->item);
    mr_buffer_printf(out, schema->id == MR_SCHEMA_BINARY ? "\"\\\\x" : "\"");
    for (size_t i = 0; i < self->item.size; i++) {
        char byte = self->item.data[i];
        if (schema->id == MR_SCHEMA_BINARY) {
            mr_buffer_printf(out, "%02x", (unsigned char)byte);
            continue;
        }
        if (byte == '"' || byte == '\\')
            mr_buffer_push(out, '\\');
        mr_buffer_push(out, byte);
    }
    mr_buffer_push(out, '"');
}

static void append_array(mr_task *task, target *self, const mr_type *type, mr_value array)
{
    const mr_serde *serde = type->serde;
    uint64_t cursor[2] = {0, 0};
    mr_buffer_push(&self->text, '{');
    size_t start = self->text.size;
    for (mr_value item; (serde->next_written ? serde->next_written : serde->next_item)(
             task, type, array, cursor, &item);) {
        if (self->text.size > start)
            mr_buffer_push(&self->text, ',');
        if (mr_is_null(item))
            mr_buffer_printf(&self->text, "NULL");
        else if (array_type_of(task, item))
            append_array(task, self, array_type_of(task, item), item);
        else
            append_item(task, self, item);
    }
    mr_buffer_push(&self->text, '}');
}

/* NOLINTEND(misc-no-recursion) */

mr_value format_value(mr_task *task, target *self, mr_value value)
{
    mr_arena_clear(&self->memory);
    if (mr_is_null(value) || !check_exact(task, self, self->schema, value))
        return mr_null();
    if (is_text_or_bytes(value))
        return value;
    const mr_type *array = self->schema->id == MR_SCHEMA_ARRAY ? array_type_of(task, value) : NULL;
    self->text.size = 0;
    if (array)
        append_array(task, self, array, value);
    else
        append_scalar(task, self->schema, value, &self->text);
    return mr_text(self->text.data, self->text.size);
}

void target_free(target *self)
{
    mr_buffer_free(&self->text);
    mr_buffer_free(&self->item);
    mr_arena_free(&self->memory);
}
