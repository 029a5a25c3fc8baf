/* values.c - checks a value's bytes, and reads its parts. */
#include "types.h"

#include "base/scoped.h"
#include "base/utf8.h"
#include "common/json/json.h"
#include "common/text/uuid.h"

#include <inttypes.h>

/* A field's place is its offset plus one, or else 0 or one of these. */
#define PLACE_FALSE UINT32_MAX
#define PLACE_TRUE (UINT32_MAX - 1)

static thrift_reader reader_of(const node *as, const char *at, const char *end)
{
    return (thrift_reader){at, end, .protocol = as->protocol};
}

static bool fail_reading(mr_task *task, const node *as, const thrift_reader *reader)
{
    return mr_fail(task, "the bytes are not a %.200s in Thrift's %s protocol: %s", as->name,
                   as->protocol == THRIFT_COMPACT ? "compact" : "binary", reader->problem);
}

static bool fail_field(thrift_reader *reader, const member *field, const char *problem)
{
    snprintf(reader->problem, sizeof reader->problem, "the field %.40s %s", field->name, problem);
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): THRIFT_MAX_DEPTH bounds it */

static bool check(thrift_reader *reader, const node *as);

/* Only for a struct in which counting the required fields, in ascending order, left a doubt. */
static bool has_required(thrift_reader again, const member *wanted)
{
    field_header header = {0};
    while (thrift_read_field(&again, &header) && header.type && header.id != wanted->id)
        if (header.type != THRIFT_BOOL)
            thrift_skip(&again, header.type);
    return header.type != THRIFT_STOP;
}

static bool check_struct(thrift_reader *reader, const node *as)
{
    const thrift_reader start = *reader;
    field_header header = {0};
    size_t fields = 0;
    size_t required = 0;
    for (int highest = INT32_MIN;; fields++) {
        if (!thrift_read_field(reader, &header))
            return false;
        if (!header.type)
            break;
        const member *field = member_with_id(as, header.id);
        if (field && field->node->wire != header.type)
            return fail_field(reader, field, "has another type");
        if (header.type != THRIFT_BOOL &&
            !(field ? check(reader, field->node) : thrift_skip(reader, header.type)))
            return false;
        required += field && field->is_required && header.id > highest;
        highest = header.id > highest ? header.id : highest;
    }
    for (size_t i = 0; required < as->required && i < as->count; i++)
        if (as->members[i].is_required && !has_required(start, &as->members[i]))
            return fail_field(reader, &as->members[i], "is required, but missing");
    return !as->is_union || fields <= 1 || thrift_fail(reader, "a union has several values");
}

static bool check_items(thrift_reader *reader, const node *as)
{
    thrift_type types[2] = {THRIFT_STOP, THRIFT_STOP};
    uint64_t count = 0;
    const node *second = as->items[1];
    if (!thrift_read_items(reader, as->wire, types, &count))
        return false;
    if (count && (types[0] != as->items[0]->wire || (second && types[1] != second->wire)))
        return thrift_fail(reader, "a list, set or map has items of another type");
    for (; count; count--)
        if (!check(reader, as->items[0]) || (second && !check(reader, second)))
            return false;
    return true;
}

static bool check(thrift_reader *reader, const node *as)
{
    int64_t number = 0;
    thrift_bytes bytes;
    if (as->wire <= THRIFT_I64)
        return thrift_read_integer(reader, as->wire, &number) &&
               (as->wire != THRIFT_I16 || number == (int16_t)number ||
                thrift_fail(reader, "a number is too large"));
    if (!as->type)
        return thrift_read_bytes(reader, as->wire, &bytes) &&
               (as->wire != THRIFT_BINARY || as->schema->id != MR_SCHEMA_STRING ||
                utf8_is_valid(mr_text(bytes.data, bytes.size)) ||
                thrift_fail(reader, "a string is not UTF-8; declare it as binary"));
    if (++reader->depth > THRIFT_MAX_DEPTH)
        return thrift_fail(reader, "Thrift values are nested too deeply");
    const bool ok = as->wire == THRIFT_STRUCT ? check_struct(reader, as) : check_items(reader, as);
    reader->depth--;
    return ok;
}

/* NOLINTEND(misc-no-recursion) */

bool value_check(mr_task *task, const node *as, mr_value value)
{
    thrift_reader reader = reader_of(as, value.data, value.data + value.size);
    return (check(&reader, as) &&
            (reader.at == reader.end || thrift_fail(&reader, "more bytes follow its end"))) ||
           fail_reading(task, as, &reader);
}

/* Reads a part of `whole`. Its bytes have been checked. */
static mr_value read_part(thrift_reader *reader, const node *as, mr_value whole)
{
    const char *start = reader->at;
    char text[40];
    mr_value value = {.tag = as->type ? as->type->tag : as->schema->type->tag};
    thrift_bytes bytes = {"", 0};
    if (as->wire <= THRIFT_I64) {
        thrift_read_integer(reader, as->wire, &value.integer);
        if (!as->is_enum)
            return value;
        const member *symbol = member_with_id(as, value.integer);
        if (symbol)
            return mr_string(symbol->name);
        value = mr_text(text, (size_t)snprintf(text, sizeof text, "%" PRId64, value.integer));
    } else if (as->wire == THRIFT_DOUBLE) {
        thrift_read_double(reader, &value.real);
        return value;
    } else if (as->type) {
        thrift_skip(reader, as->wire);
        return mr_slice(value.tag, start, (size_t)(reader->at - start));
    } else if (!thrift_read_bytes(reader, as->wire, &bytes) || as->wire == THRIFT_BINARY) {
        return mr_slice(value.tag, bytes.data, bytes.size);
    } else {
        value = uuid_text(bytes.data, text);
    }
    return mr_keep_field(whole, mr_bytes(start, (size_t)(reader->at - start)), value);
}

/* Comparing a record with the last one is much faster than walking through it again. */
static void find_places(node *as, mr_value record)
{
    if (as->last.size == record.size && memcmp(as->last.data, record.data, record.size) == 0)
        return;
    as->last.size = 0;
    mr_buffer_append(&as->last, record.data, record.size);
    memset(as->places, 0, as->count * sizeof *as->places);
    thrift_reader reader = reader_of(as, record.data, record.data + record.size);
    for (field_header header = {0}; thrift_read_field(&reader, &header) && header.type;) {
        const member *field = member_with_id(as, header.id);
        if (field)
            as->places[field - as->members] = header.type != THRIFT_BOOL
                                                  ? (uint32_t)(reader.at - record.data) + 1
                                              : header.flag ? PLACE_TRUE
                                                            : PLACE_FALSE;
        if (header.type != THRIFT_BOOL && !thrift_skip(&reader, header.type))
            return;
    }
}

mr_value value_field(mr_task *task, const mr_type *type, mr_value record, int field)
{
    node *as = type->state;
    find_places(as, record);
    const uint32_t place = as->places[field];
    const member *wanted = &as->members[field];
    if (place >= PLACE_TRUE)
        return mr_bool(place == PLACE_TRUE);
    if (!place && !wanted->fallback.data)
        return mr_null();
    if (!place)
        record = mr_bytes(wanted->fallback.data, wanted->fallback.size);
    thrift_reader reader =
        reader_of(as, record.data + place - (place > 0), record.data + record.size);
    return read_part(&reader, wanted->node, record);
}

/* The cursor has the next offset, and the number of parts that are left. */
bool value_next_item(mr_task *task, const mr_type *type, mr_value whole, uint64_t cursor[2],
                     mr_value *item)
{
    const node *as = type->state;
    const bool is_map = as->wire == THRIFT_MAP;
    thrift_reader reader = reader_of(as, whole.data + cursor[0], whole.data + whole.size);
    if (as->wire == THRIFT_STRUCT)
        return false;
    if (!cursor[0] && thrift_read_items(&reader, as->wire, (thrift_type[2]){0}, &cursor[1]))
        cursor[1] <<= is_map;
    const bool has_item = cursor[1] > 0;
    if (has_item)
        *item = read_part(&reader, as->items[cursor[1]-- % 2 && is_map], whole);
    cursor[0] = (uint64_t)(reader.at - whole.data);
    return has_item;
}

/* JSON's names are strings, so any other key becomes the string of its plain text. */
bool value_to_json(mr_task *task, const mr_type *type, mr_value whole, mr_buffer *out)
{
    const bool is_map = type->shape == MR_SHAPE_MAP;
    mr_buffer_push(out, type->shape == MR_SHAPE_ARRAY ? '[' : '{');
    bool ok = true;
    for (size_t i = 0; ok && i < type->field_count; i++) {
        mr_buffer_append(out, ",", i > 0);
        json_append_name(out, type->fields[i].name);
        ok = json_append_value(task, value_field(task, type, whole, (int)i), out);
    }
    uint64_t cursor[2] = {0};
    mr_value item;
    for (size_t i = 0; ok && value_next_item(task, type, whole, cursor, &item); i++) {
        mr_buffer_append(out, is_map && i % 2 ? ":" : ",", i > 0);
        ok = (is_map && i % 2 == 0 ? json_append_key : json_append_value)(task, item, out);
    }
    mr_buffer_push(out, type->shape == MR_SHAPE_ARRAY ? ']' : '}');
    return ok;
}
