/*
 * row.c - the SerDe of every schema that no Writable holds: rows, arrays, maps, dates, timestamps
 * and decimals. The engine defines their types; only a row with an order of its own is defined
 * here.
 *
 * In a SequenceFile, a value is a VInt for its size and then the bytes of mr/row.h. A scalar is
 * stored as an array of that one item.
 */
#include "order.h"

#include "base/scoped.h"
#include "common/json/json.h"
#include "common/writables/primitive.h"

static bool is_scalar(const mr_type *type)
{
    return type->shape == MR_SHAPE_NONE;
}

static bool open_type(mr_task *task, mr_type *type, const char *argument)
{
    SCOPED(mr_buffer_free) mr_buffer orders = {0};
    const mr_schema *schema = mr_schema_of_key(task, argument, &orders);
    if (!schema)
        return false;
    const char *name = type->name;
    *type = *schema->type;
    for (size_t i = 0; i < orders.size && !type->state; i++) {
        if (orders.data[i]) {
            type->name = name;
            type->state = mr_copy(orders.data, orders.size);
        }
    }
    return true;
}

static bool write_value(mr_task *task, const mr_type *type, mr_value value, mr_buffer *out)
{
    static mr_buffer array;
    if (is_scalar(type)) {
        array.size = 0;
        mr_row_append(&value, 1, &array);
        value = mr_bytes(array.data, array.size);
    }
    primitive_write(MR_TEXT, value, out);
    return true;
}

static bool read_scalar(mr_task *task, const mr_type *type, mr_value *value)
{
    static const mr_schema *array;
    if (!array || array->children[0] != type->schema)
        array = mr_schema_array(task, type->schema);
    if (!array || !mr_row_is_valid(array, *value) || mr_row_count(array, *value) != 1)
        return false;
    *value = mr_row_part(array, *value, 0);
    return !mr_is_null(*value);
}

static bool read_value(mr_task *task, const mr_type *type, const char **cursor, const char *end,
                       mr_value *value)
{
    if (primitive_read(MR_TEXT, cursor, end, value)) {
        value->tag = type->tag;
        if (is_scalar(type) ? read_scalar(task, type, value)
                            : mr_row_is_valid(type->schema, *value))
            return true;
    }
    return mr_fail(task, "a value of type %.200s is cut short or damaged", type->name);
}

static mr_value get_field(mr_task *task, const mr_type *type, mr_value row, int field)
{
    return mr_row_part(type->schema, row, (size_t)field);
}

static bool next_item(mr_task *task, const mr_type *type, mr_value whole, uint64_t cursor[2],
                      mr_value *item)
{
    if (!cursor[0])
        cursor[1] = mr_row_count(type->schema, whole);
    if (cursor[0] == cursor[1])
        return false;
    *item = mr_row_part(type->schema, whole, cursor[0]++);
    return true;
}

static bool check_count(mr_task *task, const mr_type *type, size_t count)
{
    if (is_scalar(type))
        return mr_fail(task, "a value of type %s cannot be made from parts", type->name);
    if (type->shape == MR_SHAPE_RECORD && count != type->field_count)
        return mr_fail(task, "the type %.200s has %zu fields, not %zu", type->name,
                       type->field_count, count);
    return type->shape != MR_SHAPE_MAP || count % 2 == 0 ||
           mr_fail(task, "a map is made of keys and values in turn, but the last key has no value");
}

static bool make(mr_task *task, const mr_type *type, const mr_value *parts, size_t count,
                 mr_buffer *out)
{
    static mr_arena memory;
    if (!check_count(task, type, count))
        return false;
    const mr_schema *schema = type->schema;
    bool is_row = type->shape == MR_SHAPE_RECORD;
    mr_value *cast = NULL; /* a copy of the parts, once one needs a cast */
    for (size_t i = 0; i < count; i++) {
        const mr_schema *child = schema->children[is_row ? i : i & (schema->count - 1)];
        if (parts[i].tag == child->type->tag || mr_is_null(parts[i]))
            continue;
        if (!cast) {
            mr_arena_clear(&memory);
            cast =
                memcpy(mr_arena_take(&memory, count * sizeof *cast), parts, count * sizeof *cast);
        }
        const char *problem = mr_cast_part(task, child, NULL, &cast[i], &memory);
        if (problem) {
            mr_fail(task, "%s; change the schema or the data", problem);
            return is_row && mr_fail_context(task, "field \"%.100s\"", schema->names[i]);
        }
    }
    mr_row_append(cast ? cast : parts, count, out);
    return true;
}

/* A row's C object is an array of mr_value, or a struct of them. */
static bool check_object(mr_task *task, const mr_type *type, size_t size)
{
    return size % sizeof(mr_value) == 0 ||
           mr_fail(task, "a C object of %zu bytes is not an array of mr_value, as %.200s needs",
                   size, type->name);
}

static bool pack(mr_task *task, const mr_type *type, const void *object, size_t size,
                 mr_buffer *out)
{
    return check_object(task, type, size) && make(task, type, object, size / sizeof(mr_value), out);
}

static bool unpack(mr_task *task, const mr_type *type, mr_value whole, void *object, size_t size)
{
    size_t count = is_scalar(type) ? 0 : mr_row_count(type->schema, whole);
    if (size != count * sizeof(mr_value))
        return mr_fail(task,
                       "this value of type %.200s fills an array of %zu mr_value, not %zu bytes",
                       type->name, count, size);
    mr_row_parts(type->schema, whole, object);
    return true;
}

/* For a decimal or a time, of which JSON quotes only the time. */
static bool scalar_to_json(mr_task *task, mr_value value, mr_buffer *out)
{
    size_t quotes = mr_is_time(value);
    mr_buffer_append(out, "\"", quotes);
    mr_append_plain(task, value, out);
    mr_buffer_append(out, "\"", quotes);
    return true;
}

static bool to_json(mr_task *task, const mr_type *type, mr_value whole, mr_buffer *out)
{
    if (is_scalar(type))
        return scalar_to_json(task, whole, out);
    const mr_schema *schema = type->schema;
    size_t count = mr_row_count(schema, whole);
    mr_buffer_push(out, type->shape == MR_SHAPE_ARRAY ? '[' : '{');
    for (size_t i = 0; i < count; i++) {
        mr_value part = mr_row_part(schema, whole, i);
        bool is_key = type->shape == MR_SHAPE_MAP && i % 2 == 0;
        if (i)
            mr_buffer_push(out, type->shape == MR_SHAPE_MAP && !is_key ? ':' : ',');
        if (schema->names)
            json_append_name(out, schema->names[i]);
        if (!(is_key                                    ? json_append_key(task, part, out)
              : mr_is_time(part) || mr_is_decimal(part) ? scalar_to_json(task, part, out)
                                                        : json_append_value(task, part, out)))
            return false;
    }
    mr_buffer_push(out, type->shape == MR_SHAPE_ARRAY ? ']' : '}');
    return true;
}

/* A row's fields go between tabs, as a custom record's do, and a null is spelled as in Hive's
 * files.
 */
static bool to_text(mr_task *task, const mr_type *type, mr_value value, mr_buffer *out)
{
    if (type->shape != MR_SHAPE_RECORD)
        return mr_append_plain(task, value, out);
    for (size_t i = 0; i < type->field_count; i++) {
        mr_value field = mr_row_part(type->schema, value, i);
        if (i)
            mr_buffer_push(out, '\t');
        if (!mr_append_plain(task, mr_is_null(field) ? mr_string("\\N") : field, out))
            return false;
    }
    return true;
}

MR_SERDE(.name = "row", .aliases = "mrjob.Row",
         .summary = "a row with typed columns: row:NAME TYPE, NAME TYPE, ...", .kind = MR_ENCODED,
         .open = open_type, .write = write_value, .read = read_value, .hash = row_hash,
         .to_text = to_text, .to_json = to_json, .sort_key = row_sort_key,
         .from_sort_key = row_from_sort_key, .sort_key_prefix = row_sort_key_prefix,
         .hash_prefix = row_hash_prefix, .pack = pack, .unpack = unpack, .get_field = get_field,
         .make = make, .next_item = next_item);
