/* scalars.c - makes the item for one scalar. The engine casts it to the field's type in a table. */
#include "message.h"

#include "common/text/base64.h"

static bool fail_value(mr_task *task, const pb_field *field, const mr_type *source, mr_value value)
{
    return part_fail(task, value, source,
                     field->symbols ? field->symbols->name : pb_type_names[field->type]);
}

static bool enum_bits(mr_task *task, const pb_field *field, const mr_type *source, mr_value value,
                      uint64_t *bits)
{
    const pb_enum *symbols = field->symbols;
    int index = value.tag == MR_TEXT ? string_map_find_number(&symbols->by_name, value) : -1;
    mr_value number = index < 0 ? value : mr_int(symbols->symbols[index].number);
    if (mr_is_null(value)
            ? !symbols->is_null
            : part_cast(task, mr_schema_simple(task, MR_SCHEMA_INT), source, &number) != NULL)
        return fail_value(task, field, source, value);
    *bits = mr_is_null(value) ? 0 : (uint64_t)number.integer;
    return true;
}

static bool from_base64(mr_task *task, const mr_type *source, mr_value value, pb_item *item)
{
    static mr_buffer decoded;
    decoded.size = 0;
    mr_buffer_reserve(&decoded, 0);
    if (value.tag != MR_TEXT || !decode_base64(value, &decoded))
        return part_fail(task, value, source, "bytes, which JSON gives in base64");
    item->data = decoded.data;
    item->bits = decoded.size;
    return true;
}

/* Takes a value of the field's schema. False if it is out of the field's range. */
static bool number_bits(const pb_field *field, mr_value value, uint64_t *bits)
{
    mr_int128 digits;
    *bits = (uint64_t)value.integer;
    switch (field->type) {
    case PB_FLOAT:
        *bits = 0;
        memcpy(bits, &(float){(float)value.real}, sizeof(float));
        return true;
    case PB_UINT64:
    case PB_FIXED64:
        digits = mr_decimal_digits(value);
        *bits = (uint64_t)digits;
        return digits == *bits;
    case PB_UINT32:
    case PB_FIXED32:
        return *bits <= UINT32_MAX;
    case PB_SINT32:
    case PB_SINT64:
        *bits = zigzag(value.integer);
        return true;
    default:
        return true;
    }
}

bool pb_item_for(mr_task *task, const pb_field *field, const mr_type *source, mr_value value,
                 pb_item *item)
{
    if (pb_item_as_is(field, value, item))
        return true;
    if (field->symbols)
        return enum_bits(task, field, source, value, &item->bits);
    if (mr_is_null(value))
        return fail_value(task, field, source, value);
    if (field->type == PB_BYTES && is_json_source(source))
        return from_base64(task, source, value, item);
    const char *problem = part_cast(task, field->schema, source, &value);
    if (problem)
        return part_fail_cast(task, problem, pb_type_names[field->type]);
    if (field->wire != PB_SIZED)
        return number_bits(field, value, &item->bits) || fail_value(task, field, NULL, value);
    item->data = value.data;
    item->bits = value.size;
    return field->type == PB_BYTES || mr_check_utf8(task, value) ||
           mr_fail_context(task, "a string must be UTF-8");
}
