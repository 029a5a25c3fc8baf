/*
 * fields.c - reads one field of a message, without decoding the others.
 *
 * A list or map is returned as the slice of its message that holds its items. Other fields may lie
 * between the items, so the value's type identifies the field.
 */
#include "message.h"

#include "base/number_text.h"
#include "base/scoped.h"

#include <assert.h>

/* With more fields than this, one pass that indexes them all is faster than a pass for each. */
enum { MAX_UNCACHED_FIELDS = 8 };

/* Cached field positions. They are valid for any message whose bytes equal `copy`. */
typedef struct pb_field_cache {
    mr_buffer copy;
    struct {
        uint32_t start;
        uint32_t end;
    } spans[]; /* by field; the fields of a oneof share its first one's */
} pb_field_cache;

/* The symbol for a number, or NULL. */
static const pb_symbol *pb_symbol_numbered(const pb_enum *symbols, int32_t number)
{
    size_t low = 0;
    for (size_t high = symbols->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (symbols->symbols[middle].number < number)
            low = middle + 1;
        else
            high = middle;
    }
    bool found = low < symbols->count && symbols->symbols[low].number == number;
    return found ? &symbols->symbols[low] : NULL;
}

MR_INLINE mr_value value_of(const pb_field *field, uint64_t bits, const char *data)
{
    const pb_symbol *symbol;
    switch (field->type) {
    case PB_DOUBLE:
        return mr_double(load_double(&bits));
    case PB_FLOAT:
        return mr_float(load_float(&bits));
    case PB_INT32:
    case PB_SFIXED32:
        return mr_number(MR_INT, (int32_t)bits);
    case PB_UINT32:
    case PB_FIXED32:
        return mr_long((uint32_t)bits);
    case PB_SINT32:
        return mr_number(MR_INT, unzigzag((uint32_t)bits));
    case PB_SINT64:
        return mr_long(unzigzag(bits));
    case PB_BOOL:
        return mr_bool(bits != 0);
    case PB_STRING:
        return mr_text(data, (uint32_t)bits);
    case PB_BYTES:
        return mr_bytes(data, (uint32_t)bits);
    case PB_MESSAGE:
        assert(field->message);
        return mr_slice(field->message->type->tag, data, (uint32_t)bits);
    case PB_ENUM:
        symbol = pb_symbol_numbered(field->symbols, (int32_t)bits);
        return symbol ? symbol->name : mr_number(MR_INT, (int32_t)bits);
    default:
        return mr_long((int64_t)bits);
    }
}

mr_value pb_value_of(const pb_field *field, const pb_item *item)
{
    return value_of(field, item->bits, item->data);
}

/* A message given in several pieces is their concatenation. */
static void join_pieces(const pb_field *field, mr_value bytes, pb_item *joined)
{
    SCOPED(mr_buffer_free) mr_buffer pieces = {0};
    mr_value rest = bytes;
    for (pb_item item; pb_next(&rest, &item);)
        if (item.number == field->number && item.wire == PB_SIZED)
            mr_buffer_append(&pieces, item.data, item.bits);
    joined->data = mr_keep_field(bytes, bytes, mr_bytes(pieces.data, pieces.size)).data;
    joined->bits = pieces.size;
}

/* False if a singular field is absent and stands for nothing. */
static bool find_single(mr_task *task, const pb_field *field, mr_value bytes, pb_item *last)
{
    mr_value since = bytes; /* the bytes after the oneof's last other choice */
    size_t count = 0;
    for (pb_item item; pb_next(&bytes, &item);) {
        const pb_field *seen = pb_field_numbered(field->owner, item.number);
        if (seen == field && item.wire == field->wire) {
            *last = item;
            count++;
        } else if (seen && field->oneof && seen->oneof == field->oneof) {
            since = bytes;
            count = 0;
        }
    }
    if (bytes.size)
        pb_fail_damaged(task, field->owner);
    if (count > 1 && field->message)
        join_pieces(field, since, last);
    if (!count)
        *last = field->fallback;
    return count || field->has_fallback;
}

mr_value pb_field_value(mr_task *task, const pb_field *field, mr_value bytes)
{
    pb_item item;
    return find_single(task, field, bytes, &item) ? pb_value_of(field, &item) : mr_null();
}

/* Keeps what was computed from an item as long as the item's own bytes. */
static mr_value keep(const pb_item *item, mr_value whole, mr_value computed)
{
    assert(item->data);
    size_t size = item->wire == PB_SIZED ? item->bits : item->wire == PB_BITS_64 ? 8 : 1;
    while (item->wire == PB_VARINT && item->data[size - 1] & 0x80)
        size++;
    /* A default, or a joined message, is not in `whole`. */
    bool is_inside = (uintptr_t)item->data - (uintptr_t)whole.data <= whole.size;
    mr_value source = mr_bytes(item->data, is_inside || item->wire == PB_SIZED ? size : 0);
    return mr_keep_field(is_inside ? whole : source, source, computed);
}

static mr_value single_member(mr_task *task, const pb_field *field, mr_value bytes, bool stored);

static mr_value known_value(mr_task *task, const pb_message *message, const pb_item *item,
                            mr_value whole)
{
    static mr_buffer text;
    mr_value value = mr_slice(message->type->tag, item->data, item->bits);
    if (message->known == PB_WRAPPER)
        return single_member(task, message->fields, value, false);
    if (message->known == PB_TIMESTAMP) {
        pb_instant_of(task, message, value, &value);
        return value;
    }
    text.size = 0;
    if ((message->known >= PB_ANY || !pb_append_spelled(task, message, value, &text)) &&
        !pb_to_json(task, message->type, value, &text))
        return mr_null();
    return keep(item, whole, mr_text(text.data, text.size));
}

/* An item of `whole` as a table holds it or, if `stored`, with a uint64 as a long if that can hold
 * it, and a well-known type as its message. */
static mr_value member_of(mr_task *task, const pb_field *field, const pb_item *item, mr_value whole,
                          bool stored)
{
    char text[NUMBER_TEXT_MAX];
    mr_value value = pb_value_of(field, item);
    if (field->message)
        return stored || !field->message->known ? value
                                                : known_value(task, field->message, item, whole);
    if (field->type == PB_ENUM && value.tag == MR_INT)
        return keep(item, whole, mr_text(text, number_text_long(text, value.integer)));
    if (field->schema->id != MR_SCHEMA_DECIMAL)
        return value;
    if (value.integer >= 0)
        return stored ? value : mr_decimal_value(value.integer, field->schema->precision, 0, NULL);
    if (stored)
        return keep(item, whole, mr_text(text, number_text_unsigned(text, item->bits)));
    const uint64_t digits[] = {0, __builtin_bswap64(item->bits)};
    return keep(item, whole, mr_slice(field->schema->type->tag, digits, sizeof digits));
}

__attribute__((noinline)) static mr_value single_member(mr_task *task, const pb_field *field,
                                                        mr_value bytes, bool stored)
{
    pb_item item;
    return find_single(task, field, bytes, &item) ? member_of(task, field, &item, bytes, stored)
                                                  : mr_null();
}

/* Fast path: a plain field, in a message that pb_skip_common can scan. */
MR_INLINE mr_value last_scalar(mr_task *task, const pb_field *field, mr_value bytes)
{
    const char *data = NULL;
    uint64_t bits = 0;
    const uint32_t tag = field->tag < 0x80 ? field->tag : UINT32_MAX;
    for (const char *at = bytes.data, *end = at + bytes.size; at != end;) {
        if ((uint8_t)*at == tag) {
            pb_item item = {.wire = (pb_wire)(tag & 7)};
            at = pb_read_payload(at + 1, end, &item);
            data = item.data;
            bits = item.bits;
        } else {
            at = pb_skip_common(at, end);
        }
        if (MR_UNLIKELY(!at))
            return pb_field_value(task, field, bytes);
    }
    if (data)
        return value_of(field, bits, data);
    return field->has_fallback ? pb_value_of(field, &field->fallback) : mr_null();
}

int pb_find_field(mr_task *task, const mr_type *type, const char *name)
{
    const pb_message *message = pb_message_of(type);
    return message ? string_map_find_number(&message->members.names, mr_string(name)) : -1;
}

static size_t span_of(const pb_field *field)
{
    return (size_t)((field->oneof ? field->oneof : field) - field->owner->fields);
}

static void fill_field_cache(mr_task *task, const pb_message *message, mr_value record)
{
    pb_field_cache *field_cache = message->field_cache;
    memset(field_cache->spans, 0, message->count * sizeof *field_cache->spans);
    field_cache->copy.size = 0;
    mr_buffer_append(&field_cache->copy, record.data, record.size);
    mr_value rest = record;
    uint32_t start = 0;
    for (pb_item item; pb_next(&rest, &item); start = record.size - rest.size) {
        const pb_field *field = pb_field_numbered(message, item.number);
        if (!field)
            continue;
        if (!field_cache->spans[span_of(field)].end)
            field_cache->spans[span_of(field)].start = start;
        field_cache->spans[span_of(field)].end = record.size - rest.size;
    }
    if (rest.size)
        pb_fail_damaged(task, message);
}

/* The part of a message in which a field lies. */
__attribute__((noinline)) static mr_value narrow_to(mr_task *task, const pb_field *field,
                                                    mr_value record)
{
    pb_message *message = field->owner;
    if (!message->field_cache)
        message->field_cache =
            mr_alloc(sizeof(pb_field_cache) + message->count * sizeof *message->field_cache->spans);
    const pb_field_cache *field_cache = message->field_cache;
    if (record.size != field_cache->copy.size ||
        (record.size && memcmp(record.data, field_cache->copy.data, record.size) != 0))
        fill_field_cache(task, message, record);
    size_t span = span_of(field);
    return mr_bytes(record.data + field_cache->spans[span].start,
                    field_cache->spans[span].end - field_cache->spans[span].start);
}

__attribute__((noinline)) static mr_value get_any_field(mr_task *task, const mr_type *type,
                                                        mr_value record, int field, bool stored)
{
    const pb_message *message = type->state;
    const pb_field *wanted = &message->fields[field];
    if (MR_UNLIKELY(message->count > MAX_UNCACHED_FIELDS))
        record = narrow_to(task, wanted, record);
    if (MR_LIKELY(wanted->is_plain))
        return last_scalar(task, wanted, record);
    if (wanted->list)
        return mr_slice((stored ? wanted->stored_list : wanted->list)->tag, record.data,
                        record.size);
    return single_member(task, wanted, record, stored);
}

/* Fast path: an int64, in a message that pb_skip_common can scan. */
MR_INLINE mr_value get_field(mr_task *task, const mr_type *type, mr_value record, int field,
                             bool stored)
{
    const pb_message *message = type->state;
    const pb_field *wanted = &message->fields[field];
    uint64_t found = wanted->fallback.bits;
    bool has_value = wanted->has_fallback;
    const char *at = wanted->is_int64 && message->count <= MAX_UNCACHED_FIELDS ? record.data : NULL;
    for (const char *end = record.data + record.size; at;) {
        uint64_t ignored;
        if (at == end)
            return has_value ? mr_long((int64_t)found) : mr_null();
        if ((uint8_t)*at == wanted->tag) {
            has_value = true;
            at = varint_read_word(at + 1, end, &found);
        } else if ((*at & 0x87) == PB_VARINT) {
            at = varint_read_word(at + 1, end, &ignored);
        } else {
            at = pb_skip_common(at, end);
        }
    }
    return get_any_field(task, type, record, field, stored);
}

mr_value pb_get_field(mr_task *task, const mr_type *type, mr_value record, int field)
{
    return get_field(task, type, record, field, false);
}

mr_value pb_get_stored(mr_task *task, const mr_type *type, mr_value record, int field)
{
    return get_field(task, type, record, field, true);
}

/* cursor[0] is an offset. If it lies in a packed run, cursor[1] is the end of that run. */
bool pb_next_of(mr_task *task, const pb_field *field, mr_value whole, uint64_t cursor[2],
                pb_item *item)
{
    for (;;) {
        bool packed = cursor[0] < cursor[1];
        mr_value rest =
            mr_bytes(whole.data + cursor[0], (packed ? cursor[1] : whole.size) - cursor[0]);
        *item = (pb_item){.number = field->number, .wire = field->wire};
        if (!(packed ? pb_next_packed(&rest, item) : pb_next(&rest, item)))
            return rest.size && pb_fail_damaged(task, field->owner);
        cursor[0] = (uint64_t)(rest.data - whole.data);
        if (item->number == field->number && item->wire == field->wire)
            return true;
        if (item->number == field->number && pb_is_packed(field, item)) {
            cursor[1] = cursor[0];
            cursor[0] -= item->bits;
        }
    }
}

/* In a map, cursor[1] is 1 after an entry's key has been returned and before its value. */
bool pb_get_item(mr_task *task, const mr_type *type, mr_value whole, uint64_t cursor[2],
                 mr_value *item)
{
    if (type->shape == MR_SHAPE_RECORD)
        return mr_fail(task, "the message %.200s is not a list or a map",
                       ((const pb_message *)type->state)->name);
    const pb_field *field = type->state;
    bool stored = type == field->stored_list;
    pb_item found;
    if (field->label != PB_MAP) {
        if (!pb_next_of(task, field, whole, cursor, &found))
            return false;
        *item = member_of(task, field, &found, whole, stored);
        return true;
    }
    uint64_t next[2] = {cursor[0], 0};
    if (!pb_next_of(task, field, whole, next, &found))
        return false;
    *item = single_member(task, &field->message->fields[cursor[1]], pb_bytes_of(&found), stored);
    cursor[0] = cursor[1] ? next[0] : cursor[0];
    cursor[1] = !cursor[1];
    return true;
}
