/* pig_casts.c - Pig's casts, and its reading of text as each type. */
#include "query/runtime/pig.h"

#include "common/text/pig_numbers.h"

#include <ctype.h>
#include <inttypes.h>

mr_value pig_warn(const char *warning)
{
    mr_count(sql_task, PIG_WARNINGS, warning, 1);
    return mr_null();
}

static bool take_byte(mr_value *text, char wanted)
{
    if (!text->size || *text->data != wanted)
        return false;
    *text = mr_text(text->data + 1, text->size - 1);
    return true;
}

/* Gives -1 if there is no digit. */
static int64_t take_digits(mr_value *text, int max_digits)
{
    int64_t number = -1;
    while (max_digits-- && text->size && isdigit((unsigned char)*text->data)) {
        number = (number < 0 ? 0 : number * 10) + *text->data - '0';
        take_byte(text, *text->data);
    }
    return number;
}

/* In milliseconds, or negative. A fraction belongs to the last unit that is given. */
static int64_t take_clock(mr_value *text)
{
    int64_t millis = 0;
    for (int64_t unit = 3600000;; unit /= 60) {
        int64_t count = take_digits(text, 2);
        if (count < 0 || count >= (unit == 3600000 ? 24 : 60))
            return -1;
        millis += count * unit;
        if (take_byte(text, '.') || take_byte(text, ',')) {
            size_t before = text->size;
            int64_t fraction = take_digits(text, 9);
            return fraction < 0
                       ? -1
                       : millis + fraction * unit / sql_small_power((int)(before - text->size));
        }
        if (unit == 1000 || !take_byte(text, ':'))
            return millis;
    }
}

static bool take_zone(mr_value *text, int *zone)
{
    int sign = take_byte(text, '+') ? 1 : take_byte(text, '-') ? -1 : 0;
    if (!sign)
        return take_byte(text, 'Z') || !text->size;
    int64_t hours = take_digits(text, 2);
    int64_t minutes = take_byte(text, ':') || text->size ? take_digits(text, 2) : 0;
    *zone = sign * (int)(hours * 60 + minutes);
    return hours >= 0 && hours < 24 && minutes >= 0 && minutes < 60;
}

bool pig_parse_datetime(mr_value text, mr_value *time)
{
    int sign = take_byte(&text, '-') ? -1 : 1;
    int64_t year = take_digits(&text, 8);
    int month = take_byte(&text, '-') ? (int)take_digits(&text, 2) : 1;
    int day = take_byte(&text, '-') ? (int)take_digits(&text, 2) : 1;
    if (year < 0 || month < 1 || month > 12 || day < 1)
        return false;
    int64_t days = mr_days_since_1970(sign * year, month, day);
    int64_t clock = 0;
    int zone = 0;
    if (take_byte(&text, 'T') || take_byte(&text, ' ')) {
        if (text.size && isdigit((unsigned char)*text.data))
            clock = take_clock(&text);
        if (!take_zone(&text, &zone))
            return false;
    }
    *time = pig_datetime(days * 86400000 + clock - zone * 60000L, zone);
    return !text.size && clock >= 0 && mr_calendar_of(mr_timestamp(days * 86400, 0)).day == day;
}

static mr_value parse_biginteger(mr_value text)
{
    mr_decimal number;
    size_t start = text.size && (*text.data == '-' || *text.data == '+');
    for (size_t i = start; i < text.size; i++)
        if (!isdigit((unsigned char)text.data[i]))
            return pig_warn(PIG_NOT_CONVERTED);
    if (mr_decimal_parse(text, &number))
        return mr_decimal_value(number.digits, MR_MAX_PRECISION, 0, &sql_scratch);
    if (start == text.size)
        return pig_warn(PIG_NOT_CONVERTED);
    mr_fail(sql_task, "a biginteger may have at most %d digits; read %.60s as a chararray",
            MR_MAX_PRECISION, sql_c_string(text));
    return mr_null();
}

mr_value pig_parse(mr_value text, mr_schema_id id)
{
    mr_value value;
    /* An empty cell of CSV is a plain null, with nothing to warn of. */
    if (!text.size && id != MR_SCHEMA_STRING && id != MR_SCHEMA_BINARY)
        return mr_null();
    text = sql_tagged(text, MR_TEXT);
    switch (id) {
    case MR_SCHEMA_STRING:
    case MR_SCHEMA_BINARY:
        return sql_tagged(text, id);
    case MR_SCHEMA_INT:
    case MR_SCHEMA_BIGINT:
    case MR_SCHEMA_DOUBLE:
        return pig_number(sql_task, text, (mr_kind)id);
    case MR_SCHEMA_DECIMAL:
        return parse_biginteger(text);
    case MR_SCHEMA_BOOLEAN:
        if (sql_is_word(text, "true") || sql_is_word(text, "false"))
            return mr_bool(text.size == strlen("true"));
        break;
    case MR_SCHEMA_INSTANT:
        if (pig_parse_datetime(text, &value))
            return value;
        break;
    default:
        value = pig_number(sql_task, text, MR_DOUBLE);
        return value.tag ? mr_float(strtof(sql_c_string(text), NULL)) : value;
    }
    return pig_warn(PIG_NOT_CONVERTED);
}

/* Takes the text before the next comma that no bracket encloses. */
static mr_value take_part(mr_value *rest)
{
    size_t size = 0;
    for (int depth = 0; size < rest->size && (depth > 0 || rest->data[size] != ','); size++) {
        char byte = rest->data[size];
        depth += (byte == '(' || byte == '{' || byte == '[') -
                 (byte == ')' || byte == '}' || byte == ']');
    }
    mr_value part = mr_text(rest->data, size);
    *rest = size < rest->size ? mr_text(rest->data + size + 1, rest->size - size - 1) : mr_null();
    return part;
}

static mr_value parse_as(mr_value place, mr_value text, const mr_schema *schema)
{
    if (pig_is_bigdecimal(schema))
        return pig_parse_bigdecimal(place, text);
    if (schema->id < MR_SCHEMA_ARRAY)
        return pig_parse(text, schema->id);
    const char *brackets = pig_brackets(schema);
    text = mr_trim(text);
    if (text.size < 2 || *text.data != brackets[0] || text.data[text.size - 1] != brackets[1])
        return pig_warn(PIG_NOT_CONVERTED);
    bool is_struct = schema->id == MR_SCHEMA_STRUCT;
    const mr_value inside = text.size > 2 ? mr_text(text.data + 1, text.size - 2) : mr_null();
    size_t count = 0;
    for (mr_value rest = inside; rest.tag; count++)
        take_part(&rest);
    if (is_struct && count < schema->count && schema->count > 1)
        return pig_warn(PIG_NOT_CONVERTED);
    mr_value *parts = sql_new_values(2 * count + 1);
    count = 0;
    for (mr_value rest = inside; rest.tag && !(is_struct && count == schema->count); count++) {
        mr_value part = take_part(&rest);
        if (schema->id == MR_SCHEMA_MAP) {
            const char *mark = memchr(part.data, '#', part.size);
            if (!mark)
                return pig_warn(PIG_NOT_CONVERTED);
            parts[count++] = mr_text(part.data, (size_t)(mark - part.data));
            part = mr_text(mark + 1, part.size - parts[count - 1].size - 1);
        }
        const mr_schema *type = schema->children[count % schema->count];
        bool is_text = type->id == MR_SCHEMA_STRING || type->id == MR_SCHEMA_BINARY;
        if (part.size || (is_text && schema->id != MR_SCHEMA_MAP))
            parts[count] = parse_as(place, part, type);
    }
    return schema->id == MR_SCHEMA_MAP ? sql_make_map(schema, parts, count)
                                       : sql_make(schema, parts, is_struct ? schema->count : count);
}

static bool is_tuple(const mr_schema *schema)
{
    return schema->id == MR_SCHEMA_STRUCT && !pig_is_scalar(schema);
}

/* In other formats, a list of anything but structs stands for a bag of tuples with one field. */
static mr_value cast_item(mr_value place, mr_value item, const mr_schema *from, const mr_schema *to)
{
    bool is_wrapped = is_tuple(from);
    const mr_schema *tuple = is_wrapped ? from : to;
    const mr_schema *other = is_wrapped ? to : from;
    if (!is_tuple(tuple) || tuple->count != 1 || is_tuple(other) ||
        (other->id == MR_SCHEMA_ARRAY && other->children[0]->id == MR_SCHEMA_BINARY))
        return pig_cast(place, item, from, to);
    if (!is_wrapped)
        return sql_make(to, (mr_value[]){pig_cast(place, item, from, to->children[0])}, 1);
    item = mr_row_part(from, item, 0);
    return item.tag ? pig_cast(place, item, from->children[0], to) : item;
}

static mr_value cast_parts(mr_value place, mr_value whole, const mr_schema *from,
                           const mr_schema *to)
{
    bool has_parts = !pig_is_scalar(from);
    pig_items items = has_parts ? pig_items_of(whole, from) : (pig_items){&whole, 1};
    size_t count = to->id == MR_SCHEMA_STRUCT ? to->count : items.count;
    bool are_lists = from->id == MR_SCHEMA_ARRAY && to->id == MR_SCHEMA_ARRAY;
    mr_value *parts = sql_new_values(count);
    for (size_t i = 0; i < count && i < items.count; i++)
        if (items.values[i].tag)
            parts[i] = (are_lists ? cast_item : pig_cast)(
                place, items.values[i], has_parts ? from->children[i % from->count] : from,
                to->children[i % to->count]);
    return sql_make(to, parts, count);
}

static bool is_zero(mr_value number)
{
    return mr_is_real(number)      ? number.real == 0
           : mr_is_decimal(number) ? mr_decimal_digits(number) == 0
                                   : number.integer == 0;
}

static mr_value cast_number(mr_value place, mr_value value, const mr_schema *to)
{
    if (pig_is_bigdecimal(to))
        return pig_bigdecimal_of(place, value);
    if (to->id == MR_SCHEMA_BOOLEAN)
        return mr_bool(!is_zero(value));
    if (value.tag == MR_BOOL)
        value = mr_int(value.integer);
    if (mr_is_real(value) && to->id <= MR_SCHEMA_BIGINT)
        return mr_number((mr_kind)to->id, sql_saturated(value.real, (mr_kind)to->id));
    if (mr_is_real(value) && to->id == MR_SCHEMA_DECIMAL && !to->scale)
        value = mr_double(trunc(value.real));
    if (mr_is_integer(value) && to->id <= MR_SCHEMA_BIGINT &&
        !mr_fits(value.integer, (mr_kind)to->id))
        return sql_fail(place, "%" PRId64 " does not fit in an int; use a long", value.integer);
    return sql_cast(&place, value, to);
}

static mr_value cast_time(mr_value time, const mr_schema *to)
{
    if (time.tag == MR_TAG_DATE)
        time = mr_timestamp(time.integer * 86400, 0);
    time = pig_datetime(pig_millis(time), 0);
    return to->id == MR_SCHEMA_DATE        ? mr_date_of(time)
           : to->id == MR_SCHEMA_TIMESTAMP ? mr_without_zone(time)
                                           : time;
}

mr_value pig_cast(mr_value place, mr_value value, const mr_schema *from, const mr_schema *to)
{
    if (from == to)
        return value;
    if (from->id == MR_SCHEMA_BINARY || (from->id == MR_SCHEMA_STRING && pig_is_scalar(to)))
        return parse_as(place, value, to);
    if (to->id == MR_SCHEMA_STRING || to->id == MR_SCHEMA_BINARY)
        return sql_tagged(pig_to_text(value, from), to->id);
    if (pig_is_dimension(from)) {
        value = mr_row_part(from, value, 1);
        return value.tag
                   ? pig_cast(place, value, from->children[1], to)
                   : sql_fail(place, "CUBE made a null of this dimension the word " PIG_UNKNOWN
                                     ", which is not of its type; cast it to chararray, or "
                                     "replace its nulls before the CUBE");
    }
    if (!pig_is_scalar(to))
        return cast_parts(place, value, from, to);
    if (pig_is_bigdecimal(from))
        return pig_cast_bigdecimal(place, value, to);
    if (from->id < MR_SCHEMA_DATE)
        return cast_number(place, value, to);
    if (from->id >= MR_SCHEMA_ARRAY)
        return sql_fail(place, "a tuple, bag or map cannot be cast to a scalar");
    return to->id >= MR_SCHEMA_DATE && to->id < MR_SCHEMA_ARRAY
               ? cast_time(value, to)
               : cast_number(place, mr_long(pig_millis(value)), to);
}

mr_value pig_divide(mr_value place, char operation, mr_value a, mr_value b)
{
    if (is_zero(b))
        return pig_warn("DIVIDE_BY_ZERO");
    if (mr_is_real(a))
        return sql_real_arithmetic(operation, a, b, mr_kind_of(a));
    mr_int128 divisor = mr_is_decimal(b) ? mr_decimal_digits(b) : 0;
    if (divisor)
        return mr_decimal_value(operation == '/' ? mr_decimal_digits(a) / divisor
                                                 : mr_decimal_digits(a) % divisor,
                                MR_MAX_PRECISION, 0, &sql_scratch);
    if (operation == '%' || b.integer == -1)
        return sql_whole_arithmetic(&place, operation == '%' ? '%' : '*', a, b, mr_kind_of(a));
    return mr_number(mr_kind_of(a), a.integer / b.integer);
}
