#include "common/thrift/thrift.h"

#include "common/thrift/protocol.h"

typedef THRIFT_LIST_OF(char) any_list;

static const thrift_struct no_fields = {"a struct", 0, NULL, 0};

static bool is_list(const thrift_field *field)
{
    return field->rule >= THRIFT_REQUIRED_LIST;
}

static bool is_integer(thrift_type type)
{
    return type >= THRIFT_BOOL && type <= THRIFT_I64;
}

static thrift_type type_in_bytes(thrift_type type)
{
    return type == THRIFT_PAIR ? THRIFT_BINARY : type >= THRIFT_ENCODED ? THRIFT_STRUCT : type;
}

static thrift_type type_of_field(const thrift_field *field)
{
    if (is_list(field))
        return field->type == THRIFT_PAIR ? THRIFT_MAP : THRIFT_LIST;
    return field->type == THRIFT_OTHERS ? THRIFT_STOP : type_in_bytes(field->type);
}

/* The C size of a required field, or of a list's item. */
static size_t item_size(const thrift_field *field)
{
    if (field->type == THRIFT_STRUCT)
        return field->fields->size;
    if (!is_integer(field->type))
        return field->type == THRIFT_PAIR ? sizeof(thrift_pair) : sizeof(thrift_bytes);
    return field->type == THRIFT_BOOL  ? sizeof(bool)
           : field->type == THRIFT_I64 ? sizeof(int64_t)
                                       : sizeof(int32_t);
}

static bool enter(thrift_reader *reader)
{
    return ++reader->depth <= THRIFT_MAX_DEPTH ||
           thrift_fail(reader, "Thrift values are nested too deeply");
}

bool thrift_skip(thrift_reader *reader, thrift_type type)
{
    int64_t number;
    thrift_bytes bytes;
    if (is_integer(type))
        return thrift_read_integer(reader, type, &number);
    if (type == THRIFT_STRUCT)
        return thrift_read(reader, &no_fields, NULL);
    if (type < THRIFT_LIST || type == THRIFT_UUID)
        return thrift_read_bytes(reader, type, &bytes);
    thrift_type types[2] = {THRIFT_STOP, THRIFT_STOP};
    uint64_t count = 0;
    bool ok = enter(reader) && thrift_read_items(reader, type, types, &count);
    for (; ok && count; count--)
        ok = thrift_skip(reader, types[0]) && (type != THRIFT_MAP || thrift_skip(reader, types[1]));
    reader->depth--;
    return ok;
}

static char *take_memory(thrift_reader *reader, size_t size)
{
    if (size > reader->room) {
        thrift_fail(reader, "its Thrift lists need more memory than is allowed");
        return NULL;
    }
    reader->room -= size;
    return mr_arena_take(reader->memory, size);
}

static void store_integer(const thrift_field *field, int64_t number, void *address)
{
    if (field->rule == THRIFT_OPTIONAL)
        *(thrift_optional *)address = (thrift_optional){true, number};
    else if (field->type == THRIFT_BOOL)
        *(bool *)address = number;
    else if (field->type == THRIFT_I64)
        *(int64_t *)address = number;
    else
        *(int32_t *)address = (int32_t)number;
}

static bool read_value(thrift_reader *reader, const thrift_field *field, void *address)
{
    const char *start = reader->at;
    int64_t number = 0;
    switch (field->type) {
    case THRIFT_BINARY:
        return thrift_read_bytes(reader, field->type, address);
    case THRIFT_PAIR:
        return thrift_read_bytes(reader, THRIFT_BINARY, &((thrift_pair *)address)->key) &&
               thrift_read_bytes(reader, THRIFT_BINARY, &((thrift_pair *)address)->value);
    case THRIFT_STRUCT:
        if (field->rule == THRIFT_OPTIONAL) {
            void *object = take_memory(reader, field->fields->size);
            memcpy(address, &object, sizeof object);
            address = object;
        }
        return address && thrift_read(reader, field->fields, address);
    case THRIFT_ENCODED:
        if (!thrift_skip(reader, THRIFT_STRUCT))
            return false;
        *(thrift_bytes *)address = (thrift_bytes){start, (size_t)(reader->at - start)};
        return true;
    case THRIFT_EMPTY:
        return *(bool *)address = thrift_skip(reader, THRIFT_STRUCT);
    default:
        if (!thrift_read_integer(reader, field->type, &number))
            return false;
        store_integer(field, number, address);
        return true;
    }
}

static bool read_list(thrift_reader *reader, const thrift_field *field, void *address)
{
    thrift_type types[2] = {THRIFT_STOP, THRIFT_BINARY};
    uint64_t count = 0;
    size_t size = item_size(field);
    if (!thrift_read_items(reader, type_of_field(field), types, &count))
        return false;
    const thrift_type type = types[1] == THRIFT_BINARY ? types[0] : THRIFT_STOP;
    /* Integers of all widths but a byte have the same bytes, and some writers mix them up. */
    bool both_varints = type > THRIFT_BYTE && type <= THRIFT_I64 && field->type > THRIFT_BYTE &&
                        field->type <= THRIFT_I64 && reader->protocol == THRIFT_COMPACT;
    if (count && type != type_in_bytes(field->type) && !both_varints)
        return thrift_fail(reader, "a Thrift list has items of the wrong type");
    char *items = take_memory(reader, count * size);
    memcpy(address, &(any_list){items, count}, sizeof(any_list));
    for (size_t i = 0; items && i < count; i++)
        if (!read_value(reader, field, items + i * size))
            return false;
    return items != NULL;
}

/* Fields nearly always come in order, so the search starts after the last one found. */
static const thrift_field *find_field(const thrift_struct *table, field_header header, size_t *next)
{
    if (*next && table->fields[*next - 1].id >= header.id)
        *next = 0;
    while (*next < table->count && table->fields[*next].id < header.id)
        ++*next;
    if (*next == table->count || table->fields[*next].id != header.id)
        return NULL;
    const thrift_field *field = &table->fields[(*next)++];
    return header.type == type_of_field(field) ? field : NULL;
}

/* Adds the field that has just been read, from `start`, to the table's THRIFT_OTHERS. */
static bool keep_field(thrift_reader *reader, const thrift_struct *table, void *object,
                       const char *start)
{
    const thrift_field *last = table->count ? &table->fields[table->count - 1] : NULL;
    if (!object || !last || last->type != THRIFT_OTHERS)
        return true;
    thrift_bytes *kept = (thrift_bytes *)(void *)((char *)object + last->offset);
    const size_t size = (size_t)(reader->at - start);
    if (!kept->size)
        kept->data = start;
    if (kept->data + kept->size != start) {
        char *joined = take_memory(reader, kept->size + size);
        if (!joined)
            return false;
        memcpy(mempcpy(joined, kept->data, kept->size), start, size);
        kept->data = joined;
    }
    kept->size += size;
    return true;
}

static bool check_required(thrift_reader *reader, const thrift_struct *table, uint64_t seen)
{
    for (size_t i = 0; i < table->count; i++) {
        const thrift_field *field = &table->fields[i];
        if (seen >> i & 1 || field->rule == THRIFT_OPTIONAL || field->rule == THRIFT_OPTIONAL_LIST)
            continue;
        snprintf(reader->problem, sizeof reader->problem, "%s has no %s", table->name, field->name);
        return false;
    }
    return true;
}

bool thrift_read(thrift_reader *reader, const thrift_struct *table, void *object)
{
    field_header header = {0};
    uint64_t seen = 0;
    size_t next = 0;
    if (object)
        memset(object, 0, table->size);
    bool ok = enter(reader);
    for (const char *start = reader->at;
         ok && (ok = thrift_read_field(reader, &header)) && header.type != THRIFT_STOP;
         start = reader->at) {
        const thrift_field *field = object ? find_field(table, header, &next) : NULL;
        if (!field) {
            ok = (header.type == THRIFT_BOOL || thrift_skip(reader, header.type)) &&
                 keep_field(reader, table, object, start);
            continue;
        }
        void *address = (char *)object + field->offset;
        seen |= (uint64_t)1 << (field - table->fields);
        if (header.type == THRIFT_BOOL)
            store_integer(field, header.flag, address);
        else
            ok = is_list(field) ? read_list(reader, field, address)
                                : read_value(reader, field, address);
    }
    reader->depth--;
    return ok && check_required(reader, table, seen);
}

static int64_t load_integer(const thrift_field *field, const void *address)
{
    if (field->rule == THRIFT_OPTIONAL)
        return ((const thrift_optional *)address)->value;
    if (field->type == THRIFT_BOOL)
        return *(const bool *)address;
    return field->type == THRIFT_I64 ? *(const int64_t *)address : *(const int32_t *)address;
}

static const void *load_pointer(const void *address)
{
    const void *pointer;
    memcpy(&pointer, address, sizeof pointer);
    return pointer;
}

static void write_value(thrift_protocol protocol, const thrift_field *field, const void *address,
                        mr_buffer *out)
{
    const thrift_bytes *bytes = address;
    if (field->type == THRIFT_BINARY)
        thrift_write_bytes(protocol, *bytes, out);
    else if (field->type == THRIFT_PAIR)
        for (size_t i = 0; i < 2; i++)
            thrift_write_bytes(protocol, bytes[i], out);
    else if (field->type == THRIFT_ENCODED || field->type == THRIFT_OTHERS)
        mr_buffer_append(out, bytes->data, bytes->size);
    else if (field->type == THRIFT_EMPTY)
        thrift_write_stop(out);
    else if (field->type == THRIFT_STRUCT)
        thrift_write_as(protocol, field->fields,
                        field->rule == THRIFT_OPTIONAL ? load_pointer(address) : address, out);
    else
        thrift_write_integer(protocol, field->type, load_integer(field, address), out);
}

static bool is_present(const thrift_field *field, const void *address)
{
    if (field->rule == THRIFT_REQUIRED || field->rule == THRIFT_REQUIRED_LIST)
        return true;
    if (!is_list(field) && (is_integer(field->type) || field->type == THRIFT_EMPTY))
        return *(const bool *)address;
    return load_pointer(address) != NULL;
}

void thrift_write_as(thrift_protocol protocol, const thrift_struct *table, const void *object,
                     mr_buffer *out)
{
    int previous_id = 0;
    for (const thrift_field *field = table->fields; field < table->fields + table->count; field++) {
        const void *address = (const char *)object + field->offset;
        if (!is_present(field, address))
            continue;
        field_header header = {field->id, type_of_field(field), false};
        header.flag = header.type == THRIFT_BOOL && load_integer(field, address);
        if (header.type)
            thrift_write_field(protocol, header, previous_id, out);
        previous_id = field->id;
        if (is_list(field)) {
            any_list list;
            memcpy(&list, address, sizeof list);
            thrift_write_items(protocol, type_in_bytes(field->type),
                               field->type == THRIFT_PAIR ? THRIFT_BINARY : THRIFT_STOP, list.count,
                               out);
            for (size_t i = 0; i < list.count; i++)
                write_value(protocol, field, list.items + i * item_size(field), out);
        } else if (header.type != THRIFT_BOOL) {
            write_value(protocol, field, address, out);
        }
    }
    thrift_write_stop(out);
}
