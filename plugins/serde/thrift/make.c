/* make.c - writes a struct, list, set or map from its parts. */
#include "types.h"

#include "base/scoped.h"
#include "base/utf8.h"
#include "common/schemas/parts.h"
#include "common/text/uuid.h"

/* An enum also takes a number that it does not name, as a later version of it may. */
static bool append_symbol(mr_task *task, const node *as, mr_value text, mr_buffer *out)
{
    const int symbol = string_map_find_number(&as->names, text);
    int64_t number = symbol < 0 ? 0 : as->members[symbol].id;
    if (symbol < 0 && (!mr_parse_long(text, &number) || !mr_fits(number, MR_INT)))
        return part_fail(task, text, NULL, as->name);
    thrift_write_integer(as->protocol, THRIFT_I32, number, out);
    return true;
}

bool scalar_append(mr_task *task, const node *as, mr_value value, mr_buffer *out)
{
    const char *problem =
        value.tag == as->schema->type->tag ? NULL : part_cast(task, as->schema, NULL, &value);
    if (problem)
        return part_fail_cast(task, problem, as->name);
    if (mr_is_null(value))
        return part_fail(task, value, NULL, as->name);
    if (as->is_enum)
        return append_symbol(task, as, value, out);
    if (as->wire == THRIFT_UUID)
        return uuid_parse(value, out) || part_fail(task, value, NULL, "uuid");
    if (as->wire == THRIFT_DOUBLE)
        thrift_write_double(as->protocol, value.real, out);
    else if (as->wire == THRIFT_BINARY)
        thrift_write_bytes(as->protocol, (thrift_bytes){value.data, value.size}, out);
    else
        thrift_write_integer(as->protocol, as->wire, value.integer, out);
    return value.tag != MR_TEXT || utf8_is_valid(value) || mr_check_utf8(task, value);
}

void field_append(const member *field, int previous_id, thrift_bytes value, mr_buffer *out)
{
    const node *as = field->node;
    /* Both protocols spell true as 1. */
    const bool flag = as->wire == THRIFT_BOOL && *value.data == 1;
    thrift_write_field(as->protocol, (field_header){field->id, as->wire, flag}, previous_id, out);
    if (as->wire != THRIFT_BOOL)
        mr_buffer_append(out, value.data, value.size);
}

/* A table holds a struct that contains itself as JSON. */
static bool append_part(mr_task *task, const node *as, mr_value value, mr_buffer *out)
{
    if (mr_is_null(value))
        return mr_fail(task, "Thrift cannot hold a null in a list, set or map");
    if (!as->type)
        return scalar_append(task, as, value, out);
    SCOPED(mr_buffer_free) mr_buffer parsed = {0};
    SCOPED(mr_buffer_free) mr_buffer converted = {0};
    const mr_type *spelling = NULL;
    if ((part_holds_json(value) && !part_from_json(task, &value, &spelling, &parsed)) ||
        !mr_convert(task, as->type, &value, &converted))
        return false;
    mr_buffer_append(out, value.data, value.size);
    return true;
}

static bool append_field(mr_task *task, const member *field, int previous_id, mr_value value,
                         mr_buffer *out)
{
    const node *as = field->node;
    if (as->wire == THRIFT_BOOL) {
        static mr_buffer flag;
        flag.size = 0;
        if (!scalar_append(task, as, value, &flag))
            return false;
        field_append(field, previous_id, (thrift_bytes){flag.data, flag.size}, out);
        return true;
    }
    thrift_write_field(as->protocol, (field_header){field->id, as->wire, false}, previous_id, out);
    return append_part(task, as, value, out);
}

static bool make_struct(mr_task *task, const node *as, const mr_value *parts, mr_buffer *out)
{
    int previous_id = 0;
    size_t written = 0;
    for (size_t i = 0; i < as->count; i++) {
        const member *field = as->by_id[i];
        const mr_value value = parts[field - as->members];
        if (mr_is_null(value) && !field->is_required)
            continue;
        if (mr_is_absent(value) && field->fallback.data)
            field_append(field, previous_id, field->fallback, out);
        else if (mr_is_null(value))
            return mr_fail(task, "the field %.100s of %.100s is required, but has no value",
                           field->name, as->name);
        else if (!append_field(task, field, previous_id, value, out))
            return mr_fail_context(task, "field %.100s", field->name);
        previous_id = field->id;
        written++;
    }
    thrift_write_stop(out);
    return !as->is_union || written <= 1 ||
           mr_fail(task, "the union %.100s has values for several of its fields", as->name);
}

static bool make_items(mr_task *task, const node *as, const mr_value *parts, size_t count,
                       mr_buffer *out)
{
    const node *second = as->items[1];
    if (second && count % 2)
        return mr_fail(task, "a map is made of keys and values in turn, but the last key has none");
    thrift_write_items(as->protocol, as->items[0]->wire, second ? second->wire : THRIFT_STOP,
                       second ? count / 2 : count, out);
    for (size_t i = 0; i < count; i++)
        if (!append_part(task, as->items[second && i % 2], parts[i], out))
            return false;
    return true;
}

bool value_make(mr_task *task, const mr_type *type, const mr_value *parts, size_t count,
                mr_buffer *out)
{
    static int depth;
    const node *as = type->state;
    const size_t start = out->size;
    if (as->wire == THRIFT_STRUCT && count != as->count)
        return mr_fail(task, "%.200s has %zu fields, not %zu", as->name, as->count, count);
    bool ok = ++depth <= THRIFT_MAX_DEPTH || mr_fail(task, "Thrift values are nested too deeply");
    ok = ok && (as->wire == THRIFT_STRUCT ? make_struct(task, as, parts, out)
                                          : make_items(task, as, parts, count, out));
    /* Parts that were copied as they were may have made the whole too deep to be read. */
    if (--depth || !ok || out->size - start <= THRIFT_MAX_DEPTH)
        return ok;
    thrift_reader whole = {out->data + start, out->data + out->size, .protocol = as->protocol};
    return thrift_skip(&whole, as->wire) || mr_fail(task, "%s", whole.problem);
}
