/* pig_json.c - the lines of JsonLoader and JsonStorage. */
#include "common/json/json.h"
#include "common/json/json_scan.h"
#include "query/runtime/pig.h"

#define BAD_RECORD "UDF_WARNING_1"

static mr_value scalar_of(json_item item, const mr_schema *schema)
{
    bool is_boolean = item.kind == JSON_TRUE || item.kind == JSON_FALSE;
    mr_value text = is_boolean ? mr_string(item.kind == JSON_TRUE ? "true" : "false")
                               : mr_text(item.data, item.size);
    if (item.kind >= JSON_ARRAY) {
        static mr_buffer printed;
        printed.size = 0;
        json_print(sql_task, item, &printed);
        text = sql_keep_text(&printed);
    }
    static const mr_schema *string;
    string = string ? string : mr_schema_named(sql_task, "string");
    return schema == string ? text : pig_cast(mr_null(), text, string, schema);
}

/* The number of the field with this name, or the count of fields. Most are where `expected`. */
static size_t field_named(const mr_schema *named, json_item name, size_t expected)
{
    for (size_t i = 0; i < named->count; i++) {
        size_t at = (expected + i) % named->count;
        if (mr_equals(mr_text(name.data, name.size), named->names[at]))
            return at;
    }
    return named->count;
}

static mr_value value_of(json_item item, const mr_schema *schema, const mr_schema *named);

/* Pig takes members in order. That would put them in the wrong fields when their names say where
 * they belong: when every member names a field, or every field has a member. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the schema */
static mr_value tuple_of(json_item object, const mr_schema *schema, const mr_schema *named)
{
    const char *end = object.data + object.size;
    json_item name;
    json_item part;
    size_t members = 0;
    size_t known = 0;
    for (const char *at = object.data; json_next(&at, end, &name) && json_next(&at, end, &part);)
        known += field_named(named, name, members++) < schema->count;
    bool is_by_name = known == members || known >= schema->count;
    if (!is_by_name && members != schema->count)
        pig_warn(BAD_RECORD);
    mr_value *fields = sql_new_values(schema->count);
    const char *at = object.data;
    for (size_t i = 0; json_next(&at, end, &name) && json_next(&at, end, &part); i++) {
        size_t field = is_by_name ? field_named(named, name, i) : i;
        if (field < schema->count)
            fields[field] = value_of(part, schema->children[field], named->children[field]);
    }
    return sql_make(schema, fields, schema->count);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the schema */
static mr_value value_of(json_item item, const mr_schema *schema, const mr_schema *named)
{
    if (item.kind == JSON_NULL)
        return mr_null();
    if (pig_is_scalar(schema))
        return scalar_of(item, schema);
    if (item.kind != (schema->id == MR_SCHEMA_ARRAY ? JSON_ARRAY : JSON_OBJECT))
        return pig_warn(BAD_RECORD);
    if (schema->id == MR_SCHEMA_STRUCT)
        return tuple_of(item, schema, named);
    const char *end = item.data + item.size;
    size_t count = 0;
    json_item part;
    for (const char *at = item.data; json_next(&at, end, &part);)
        count++;
    mr_value *parts = sql_value_room(count);
    const char *at = item.data;
    for (size_t i = 0; json_next(&at, end, &part); i++) {
        const mr_schema *own = schema->children[i % schema->count];
        const mr_schema *names = named->children[i % schema->count];
        if (item.kind == JSON_ARRAY && own->id == MR_SCHEMA_STRUCT && part.kind != JSON_OBJECT) {
            /* A bag takes a plain item as the first field of a tuple. */
            mr_value *fields = sql_new_values(own->count);
            *fields = value_of(part, own->children[0], names->children[0]);
            parts[i] = sql_make(own, fields, own->count);
        } else {
            parts[i] = value_of(part, own, names);
        }
    }
    return (schema->id == MR_SCHEMA_MAP ? sql_make_map(schema, parts, count)
                                        : sql_make(schema, parts, count));
}

mr_value pig_from_json(const mr_schema *tuple, const mr_schema *named, mr_value line)
{
    static mr_buffer packed;
    packed.size = 0;
    return json_pack_copy(line.data, line.size, &packed).what
               ? pig_warn(BAD_RECORD)
               : value_of(json_item_at(packed.data), tuple, named);
}

static void append_quoted(mr_buffer *out, mr_value value, const mr_schema *schema)
{
    mr_value text = pig_to_text(value, schema);
    json_append_string(out, text.data, text.size);
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the schema */
static void append_json(mr_buffer *out, mr_value value, const mr_schema *schema, bool is_text)
{
    mr_schema_id id = schema->id;
    if (!value.tag) {
        mr_buffer_printf(out, "null");
    } else if (pig_is_dimension(schema)) {
        mr_value known = mr_row_part(schema, value, 1);
        if (known.tag)
            append_json(out, known, schema->children[1], is_text);
        else
            append_quoted(out, value, schema);
    } else if (is_text || id == MR_SCHEMA_STRING || id == MR_SCHEMA_BINARY ||
               id == MR_SCHEMA_INSTANT || (mr_is_real(value) && !isfinite(value.real))) {
        append_quoted(out, value, schema);
    } else if (pig_is_scalar(schema)) {
        pig_append(out, value, schema);
    } else {
        pig_items parts = pig_items_of(value, schema);
        mr_buffer_push(out, id == MR_SCHEMA_ARRAY ? '[' : '{');
        for (size_t i = 0; i < parts.count; i++) {
            if (i)
                mr_buffer_push(out, id == MR_SCHEMA_MAP && i % 2 ? ':' : ',');
            if (id == MR_SCHEMA_STRUCT)
                json_append_name(out, schema->names[i]);
            append_json(out, parts.values[i], schema->children[i % schema->count],
                        id == MR_SCHEMA_MAP);
        }
        mr_buffer_push(out, id == MR_SCHEMA_ARRAY ? ']' : '}');
    }
}

mr_value pig_to_json(const mr_schema *named, mr_value tuple)
{
    static mr_buffer built;
    built.size = 0;
    append_json(&built, tuple, named, false);
    return sql_keep_text(&built);
}
