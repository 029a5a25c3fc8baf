/* schema.c - a table's schema as Parquet's. Everything is optional, except the keys of maps. */
#include "file.h"

enum { MICROSECONDS = 1000000 };

typedef struct field_path {
    thrift_bytes path[2 * MR_MAX_NESTING + 2];
    size_t length;
} field_path;

static parquet_type set_time_type(parquet_output *self, const mr_schema *schema,
                                  parquet_schema_element *element)
{
    if (!self->ticks_per_second)
        return PARQUET_INT96;
    bool is_micros = self->ticks_per_second == MICROSECONDS;
    bool is_instant = schema->id == MR_SCHEMA_INSTANT;
    element->logical_type = KEEP(self, parquet_logical_type,
                                 .timestamp = KEEP(self, parquet_time_type, is_instant,
                                                   {.micros = is_micros, .nanos = !is_micros}));
    /* To older readers, this always means an instant. */
    if (is_micros && is_instant)
        element->converted_type = SET(PARQUET_TIMESTAMP_MICROS);
    return PARQUET_INT64;
}

static parquet_type set_decimal_type(parquet_output *self, const mr_schema *schema,
                                     parquet_schema_element *element)
{
    element->logical_type =
        KEEP(self, parquet_logical_type,
             .decimal = KEEP(self, parquet_decimal_type, schema->scale, schema->precision));
    element->converted_type = SET(PARQUET_DECIMAL);
    element->scale = SET(schema->scale);
    element->precision = SET(schema->precision);
    if (schema->precision <= 18)
        return schema->precision <= 9 ? PARQUET_INT32 : PARQUET_INT64;
    element->type_length = SET(16);
    return PARQUET_FIXED_LEN_BYTE_ARRAY;
}

static parquet_type set_type(parquet_output *self, const mr_schema *schema,
                             parquet_schema_element *element)
{
    static const parquet_type plain[] = {
        PARQUET_INT32, PARQUET_BOOLEAN, PARQUET_INT32,  PARQUET_INT32,      PARQUET_INT32,
        PARQUET_INT64, PARQUET_FLOAT,   PARQUET_DOUBLE, PARQUET_BYTE_ARRAY, PARQUET_BYTE_ARRAY};
    bool is_tiny = schema->id == MR_SCHEMA_TINYINT;
    switch (schema->id) {
    case MR_SCHEMA_VOID:
        element->logical_type = KEEP(self, parquet_logical_type, .unknown = true);
        break;
    case MR_SCHEMA_TINYINT:
    case MR_SCHEMA_SMALLINT:
        element->logical_type =
            KEEP(self, parquet_logical_type,
                 .integer = KEEP(self, parquet_int_type, is_tiny ? 8 : 16, true));
        element->converted_type = SET(is_tiny ? PARQUET_INT_8 : PARQUET_INT_16);
        break;
    case MR_SCHEMA_STRING:
        element->logical_type = KEEP(self, parquet_logical_type, .string = true);
        element->converted_type = SET(PARQUET_UTF8);
        break;
    case MR_SCHEMA_DATE:
        element->logical_type = KEEP(self, parquet_logical_type, .date = true);
        element->converted_type = SET(PARQUET_DATE);
        return PARQUET_INT32;
    case MR_SCHEMA_DECIMAL:
        return set_decimal_type(self, schema, element);
    case MR_SCHEMA_TIMESTAMP:
    case MR_SCHEMA_INSTANT:
        return set_time_type(self, schema, element);
    default:
        break;
    }
    return plain[schema->id];
}

static parquet_schema_element named(field_path *at, const char *name, parquet_repetition repetition)
{
    at->path[at->length++] = (thrift_bytes){name, strlen(name)};
    return (parquet_schema_element){.name = at->path[at->length - 1],
                                    .repetition_type = SET(repetition)};
}

/* `column` has the levels of the field's parent. */
static bool add_field(parquet_output *self, field_path *at, const char *name,
                      const mr_schema *schema, leaf column, bool is_key)
{
    size_t length = at->length;
    parquet_schema_element element = named(at, name, is_key ? PARQUET_REQUIRED : PARQUET_OPTIONAL);
    column.max_definition += !is_key;
    bool is_map = schema->id == MR_SCHEMA_MAP;
    if (schema->id < MR_SCHEMA_ARRAY) {
        column.schema = schema;
        column.type = set_type(self, schema, &element);
        element.type = SET(column.type);
        column.has_hives_times = self->has_hives_times;
        column.ticks_per_second = schema->id >= MR_SCHEMA_TIMESTAMP ? self->ticks_per_second : 0;
        size_t size = at->length * sizeof *at->path;
        column.path.items = memcpy(mr_arena_take(&self->memory, size), at->path, size);
        column.path.count = at->length;
        leaf_open(&column, self->heap);
        mr_buffer_append(&self->leaves, &column, sizeof column);
    } else if (!schema->count) {
        return mr_fail(
            self->task,
            "%s is a struct with no fields, which Parquet cannot hold; write ORC or JSON Lines",
            name);
    } else if (schema->id != MR_SCHEMA_STRUCT) {
        element.num_children = SET(1);
        element.converted_type = SET(is_map ? PARQUET_MAP : PARQUET_LIST);
        element.logical_type = KEEP(self, parquet_logical_type, .map = is_map, .list = !is_map);
        mr_buffer_append(&self->elements, &element, sizeof element);
        element = named(at, is_map ? "key_value" : "list", PARQUET_REPEATED);
        column.max_definition++;
        column.max_repetition++;
    }
    element.num_children = (thrift_optional){schema->id >= MR_SCHEMA_ARRAY, (int64_t)schema->count};
    mr_buffer_append(&self->elements, &element, sizeof element);
    for (size_t i = 0; element.num_children.set && i < schema->count; i++) {
        const char *child = schema->id == MR_SCHEMA_STRUCT ? schema->names[i]
                            : !is_map                      ? "element"
                            : i                            ? "value"
                                                           : "key";
        if (!add_field(self, at, child, schema->children[i], column, is_map && !i))
            return false;
    }
    at->length = length;
    return true;
}

bool describe_table(parquet_output *self, const mr_schema *table)
{
    const parquet_schema_element root = {.name = {"table", 5}, .num_children = SET(table->count)};
    mr_buffer_append(&self->elements, &root, sizeof root);
    field_path at = {0};
    for (size_t i = 0; i < table->count; i++)
        if (!add_field(self, &at, table->names[i], table->children[i], (leaf){0}, false))
            return false;
    return true;
}
