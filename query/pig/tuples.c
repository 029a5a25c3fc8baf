/* tuples.c - lists of fields, with or without a schema, and the values that are made of them. */
#include "query/pig/scope.h"

const pig_field *pig_materialize(query *q, position place, const pig_field *field)
{
    if (field->view)
        return pig_with_value(q, field, pig_collect(q, place, field));
    return pig_is(field, MR_SCHEMA_VOID) ? pig_cast(q, place, field, pig_type(q, MR_SCHEMA_BINARY))
                                         : field;
}

static list materialize_all(query *q, position place, list fields)
{
    list with_values = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &with_values, pig_materialize(q, place, each));
    return with_values;
}

bool pig_has_spliced(list fields)
{
    EACH(const pig_field, each, fields)
        if (each->is_spliced)
            return true;
    return false;
}

const pig_field *pig_as_spliced(query *q, const pig_field *open)
{
    return NEW(q, pig_field, .schema = open->schema, .value = open->value, .is_spliced = true,
               .hides_numbers = open->hides_numbers, .layout = open->layout);
}

const pig_field *pig_type_of_all(query *q, list fields)
{
    return pig_has_spliced(fields) ? pig_open_type(q, fields) : pig_tuple_type(q, fields);
}

const pig_field *pig_tuple_of(query *q, position place, list fields)
{
    fields = materialize_all(q, place, fields);
    if (fields.count && !pig_has_spliced(fields))
        return pig_make_tuple(q, place, fields);
    bool *is_spliced = query_alloc(q, fields.count + 1);
    for (size_t i = 0; i < fields.count; i++)
        is_spliced[i] = ((const pig_field *)fields.items[i])->is_spliced;
    return pig_with_value(q, pig_open_type(q, fields),
                          pig_make_open(q, place, fields, is_spliced)->value);
}

list pig_spread(query *q, position place, const pig_field *tuple)
{
    return pig_is_open(tuple) ? LIST(q, pig_as_spliced(q, tuple)) : pig_fields_of(q, place, tuple);
}

const pig_field *pig_nth(query *q, position place, list fields, size_t index)
{
    if (pig_has_spliced(fields)) {
        const pig_field *open = pig_tuple_of(q, place, fields);
        return pig_with_value(q, pig_type_at(q, open, index),
                              pig_field_at(q, place, open, index)->value);
    }
    if (index >= fields.count)
        query_fail(q, place, "there is no field $%zu in (%.300s)", index,
                   pig_describe_all(q, fields));
    return fields.items[index];
}

list pig_row_fields(query *q, pig_rows rows)
{
    return rows.is_open ? LIST(q, pig_as_spliced(q, rows.fields.items[0])) : rows.fields;
}

void pig_set_fields(query *q, position place, pig_rows *rows, list fields)
{
    rows->is_open = pig_has_spliced(fields);
    rows->fields = rows->is_open ? LIST(q, pig_tuple_of(q, place, fields)) : fields;
}

list pig_prefixed(query *q, const char *prefix, list fields)
{
    list named = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &named,
                 each->name
                     ? pig_named(q, each,
                                 query_format(q, "%s::%s", prefix ? prefix : "null", each->name))
                     : each);
    return named;
}

/* What a declaration leaves without a type or a schema keeps the one that it has. */
static const pig_field *declared_type(query *q, const pig_field *own, const pig_field *declared)
{
    if (pig_is(declared, MR_SCHEMA_VOID) || (pig_is_tuple(own) && pig_is_open(declared)) ||
        (pig_is(declared, MR_SCHEMA_BINARY) && !pig_is(own, MR_SCHEMA_VOID)) ||
        (pig_is_scalar(own->schema) && pig_known_type(q, own)->schema == declared->schema))
        return pig_named(q, own, declared->name ? declared->name : own->name);
    if (own->schema->id != declared->schema->id || !own->parts.count ||
        own->parts.count != declared->parts.count)
        return declared;
    list parts = {0};
    EACH(const pig_field, each, own->parts)
        list_add(q, &parts, declared_type(q, each, pig_part(declared, parts.count)));
    return pig_named(q,
                     pig_is_tuple(own) ? pig_tuple_type(q, parts)
                     : pig_is_bag(own) ? pig_bag_type(q, pig_at(parts, 0))
                                       : pig_map_type(q, pig_at(parts, 0)),
                     declared->name);
}

list pig_declare(query *q, position place, list fields, list schema)
{
    if (!schema.count)
        return fields;
    if (!pig_has_spliced(fields) && fields.count != schema.count)
        query_fail(q, place, "AS names %zu of the fields, but there are %zu: (%.300s)",
                   schema.count, fields.count, pig_describe_all(q, fields));
    list declared = {0};
    EACH(const pig_field, each, schema) {
        const pig_field *own = pig_nth(q, place, fields, declared.count);
        const pig_field *type = declared_type(q, own, each);
        bool keeps_view = own->view && pig_is(each, MR_SCHEMA_VOID);
        if (!keeps_view)
            own = pig_cast(q, place, own->view ? pig_materialize(q, place, own) : own, type);
        list_add(q, &declared, pig_named(q, own, type->name));
    }
    return declared;
}

const pig_field *pig_type_for_all(query *q, list fields)
{
    const pig_field *type = pig_type(q, MR_SCHEMA_VOID);
    EACH(const pig_field, each, fields) {
        if (pig_is(type, MR_SCHEMA_VOID))
            type = each;
        if (each->schema != type->schema && !pig_is(each, MR_SCHEMA_VOID))
            return pig_untyped(q,
                               pig_is_tuple(type) ? pig_tuple_type(q, (list){0})
                                                  : pig_type(q, MR_SCHEMA_BINARY),
                               fields);
        type = pig_common_type(q, type, each);
    }
    return pig_is(type, MR_SCHEMA_VOID) ? pig_type(q, MR_SCHEMA_BINARY) : pig_named(q, type, NULL);
}

const pig_field *pig_bag_of(query *q, position place, list fields)
{
    list tuples = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &tuples,
                 pig_is_tuple(each) ? each
                                    : pig_tuple_of(q, place, LIST(q, pig_named(q, each, NULL))));
    const pig_field *tuple = tuples.count ? pig_type_for_all(q, tuples) : pig_tuple_type(q, tuples);
    list values = {0};
    EACH(const pig_field, each, tuples)
        list_add(q, &values, pig_convert(q, place, each->value, tuple->schema));
    const pig_field *type = pig_bag_type(q, tuple);
    return pig_with_value(q, type, pig_call(q, place, "?sql_make($r, $*)", type->schema, values));
}

const pig_field *pig_map_of(query *q, position place, list fields)
{
    if (fields.count % 2)
        query_fail(q, place, "a map needs a value after each key");
    list items = {0};
    for (size_t i = 1; i < fields.count; i += 2)
        list_add(q, &items, fields.items[i]);
    const pig_field *type = pig_map_type(q, pig_type_for_all(q, items));
    list values = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &values,
                 pig_convert(q, place, each->value, type->schema->children[values.count % 2]));
    return pig_with_value(q, type,
                          pig_call(q, place, "?sql_make_map($r, $*)", type->schema, values));
}
