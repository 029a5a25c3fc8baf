/* calls.c - the plan's expressions for Pig's casts and tuples, and for calls of runtime/pig.h. */
#include "query/pig/fields.h"

typedef struct own_function {
    function function; /* first, so that a call leads back here */
    function_details details;
    const char *c_call;
    const column *each; /* for pig_for_each */
} own_function;

static const char *fill_in(code *c, const expression *call, list values)
{
    query *q = c->q;
    list pieces = {0};
    for (const char *at = ((const own_function *)call->function)->c_call; *at;) {
        size_t size = *at == '$' ? 2 : strcspn(at, "$");
        list_add(q, &pieces,
                 *at != '$'     ? query_string(q, at, size)
                 : at[1] == 'p' ? code_place(c, call->place)
                 : at[1] == 'r' ? code_schema(c, call->schema)
                 : at[1] == 's' ? code_schema(c, argument_of(call, 0)->schema)
                 : at[1] == 't' ? code_schema(c, argument_of(call, 1)->schema)
                 : at[1] == '*'
                     ? query_format(q, "(mr_value[]){%s}, %zu",
                                    values.count ? query_join(q, values, ", ") : "mr_null()",
                                    values.count)
                     : values.items[at[1] - '0']);
        at += size;
    }
    return query_join(q, pieces, "");
}

static const char *call_code(code *c, const expression *call)
{
    code_require(c, "pig.h", strstr(call->function->name, "pattern") ? PCRE2_LIBRARY : NULL);
    list values = emit_arguments(c, call);
    const char *filled = fill_in(c, call, values);
    if (call->function->kind == FUNCTION_TABLE)
        return filled;
    return emit_strict(c, call->function->is_strict ? values : (list){0}, "%s", filled);
}

static own_function *new_function(query *q, const char *c_call, code_rule *rule)
{
    own_function *made = query_alloc(q, sizeof *made);
    made->c_call = c_call + strspn(c_call, "?!");
    made->details = (function_details){.usage = made->c_call, .code = rule};
    made->function = (function){
        query_string(q, made->c_call, strcspn(made->c_call, "(")), FUNCTION_SCALAR, *c_call != '?',
        memchr(c_call, '!', (size_t)(made->c_call - c_call)) != NULL, &made->details};
    return made;
}

static const expression *call_of(query *q, position place, const own_function *called,
                                 const mr_schema *result, list arguments)
{
    if (!result)
        query_fail_with_task(q, place);
    return expression_new(q, &(expression){.kind = EXPRESSION_CALL,
                                           .schema = result,
                                           .place = place,
                                           .function = &called->function,
                                           .arguments = arguments});
}

const expression *pig_call(query *q, position place, const char *c_call, const mr_schema *result,
                           list arguments)
{
    return call_of(q, place, new_function(q, c_call, call_code), result, arguments);
}

const expression *pig_generator(query *q, position place, const char *c_call, list fields,
                                list arguments)
{
    own_function *made = new_function(q, c_call, call_code);
    made->function.kind = FUNCTION_TABLE;
    return call_of(q, place, made, pig_tuple_type(q, fields)->schema, arguments);
}

static const char *for_each_code(code *c, const expression *call)
{
    code_require(c, "pig.h", NULL);
    const expression *bag = argument_of(call, 0);
    const char *whole = emit_value(c, bag);
    const char *name = code_name(c, "items");
    line(c, "pig_items %s = pig_items_of(%s, %s);", name, whole, code_schema(c, bag->schema));
    line(c, "size_t %s_kept = 0;", name);
    line(c, "for (size_t %s_at = 0; %s_at < %s.count; %s_at++) {", name, name, name, name);
    code_bind(c, ((const own_function *)call->function)->each,
              code_value(c, "%s.values[%s_at]", name, name));
    line(c, "if (!sql_is_true(%s)) continue;", emit_guarded(c, argument_of(call, 1)));
    line(c, "%s.values[%s_kept++] = %s;", name, name, emit_guarded(c, argument_of(call, 2)));
    line(c, "}");
    return emit_strict(c, LIST(c->q, whole), "sql_make(%s, %s.values, %s_kept)",
                       code_schema(c, call->schema), name, name);
}

const expression *pig_for_each(query *q, position place, const expression *bag, const column *each,
                               const expression *condition, const expression *item)
{
    own_function *made = new_function(q, "?pig_for_each", for_each_code);
    made->each = each;
    condition = condition ? condition : expression_of_value(q, mr_bool(true), place);
    return call_of(q, place, made, mr_schema_array(q->task, item->schema),
                   LIST(q, bag, condition, item));
}

const expression *pig_null(query *q, const mr_schema *schema)
{
    return expression_of_literal(q, schema, mr_null(), (position){0});
}

const expression *pig_both(query *q, const expression *a, const expression *b)
{
    return a && b ? CALL(q, b->place, "and", a, b) : a ? a : b;
}

const expression *pig_convert(query *q, position place, const expression *value,
                              const mr_schema *schema)
{
    /* A loader's text then stays a plain column, for which the steps have faster code. */
    if (is_call_of(value, "pig_bytearray") && schema->id == MR_SCHEMA_STRING)
        value = argument_of(value, 0);
    const mr_schema *from = value->schema;
    if (from == schema)
        return value;
    if (from->id == MR_SCHEMA_VOID)
        return pig_null(q, schema);
    if (is_whole(from) &&
        ((is_whole(schema) && from->id < schema->id) || schema->id == MR_SCHEMA_DOUBLE))
        return make_cast(q, place, value, schema, false);
    const char *c_call = "pig_cast($p, $0, $s, $r)";
    if (from->id == MR_SCHEMA_BINARY || from->id == MR_SCHEMA_STRING)
        c_call = schema->id == MR_SCHEMA_STRING   ? "pig_chararray($0)"
                 : schema->id == MR_SCHEMA_BINARY ? "pig_bytearray($0)"
                 : schema->id == MR_SCHEMA_INT    ? "pig_int($0)"
                 : schema->id == MR_SCHEMA_BIGINT ? "pig_long($0)"
                 : schema->id == MR_SCHEMA_DOUBLE ? "pig_double($0)"
                                                  : c_call;
    return pig_call(q, place, c_call, schema, LIST(q, value));
}

static bool has_cast(const pig_field *from, const pig_field *to)
{
    if (from->schema == to->schema || pig_is(from, MR_SCHEMA_VOID) ||
        pig_is(from, MR_SCHEMA_BINARY))
        return true;
    if (pig_is_tuple(from) && pig_is_tuple(to) && (pig_is_open(from) || pig_is_open(to)))
        return true;
    const mr_schema *own =
        pig_is_dimension(from->schema) ? from->schema->children[1] : from->schema;
    if (pig_is_scalar(own) || pig_is_scalar(to->schema))
        return pig_is_scalar(own) && pig_is_scalar(to->schema) &&
               (own == to->schema || pig_is(from, MR_SCHEMA_STRING) ||
                pig_is(to, MR_SCHEMA_STRING) || pig_is_number(to->schema) ||
                (pig_is(to, MR_SCHEMA_BOOLEAN) && pig_is_number(own)));
    bool fits = from->schema->id == to->schema->id && from->parts.count == to->parts.count;
    for (size_t i = 0; fits && i < from->parts.count; i++)
        fits = has_cast(pig_part(from, i), pig_part(to, i)) ||
               pig_is(pig_part(to, i), MR_SCHEMA_BINARY);
    return fits;
}

const pig_field *pig_cast(query *q, position place, const pig_field *from, const pig_field *type)
{
    if (!has_cast(from, type))
        query_fail(q, place, "there is no cast from %.100s to %.100s", pig_type_text(q, from),
                   pig_type_text(q, type));
    pig_field *made = NEW(q, pig_field, from->name, type->schema, type->parts,
                          .value = pig_convert(q, place, from->value, type->schema));
    if (from->schema == type->schema) {
        made->hides_numbers = from->hides_numbers;
        made->origin = from->origin;
        made->layout = from->layout;
    }
    return made;
}

const pig_field *pig_known(query *q, position place, const pig_field *field)
{
    const pig_field *type = pig_known_type(q, field);
    return type == field
               ? field
               : pig_with_value(q, type, pig_convert(q, place, field->value, type->schema));
}

/* The schema with a long in place of each float and double. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the schema */
static const mr_schema *key_schema(query *q, const mr_schema *schema)
{
    list parts = {0};
    for (size_t i = 0; i < schema->count; i++)
        list_add(q, &parts, key_schema(q, schema->children[i]));
    switch (schema->id) {
    case MR_SCHEMA_ARRAY:
        return mr_schema_array(q->task, pig_at(parts, 0));
    case MR_SCHEMA_MAP:
        return mr_schema_map(q->task, pig_at(parts, 0), pig_at(parts, 1));
    case MR_SCHEMA_STRUCT:
        return mr_schema_struct(q->task, schema->names, (const mr_schema *const *)parts.items,
                                parts.count);
    default:
        return is_real(schema) ? simple_schema(q, MR_SCHEMA_BIGINT) : schema;
    }
}

const expression *pig_key(query *q, const expression *value)
{
    if (pig_is_bigdecimal(value->schema))
        return pig_call(q, value->place, "pig_bigdecimal_key($0)",
                        simple_schema(q, MR_SCHEMA_BINARY), LIST(q, value));
    const mr_schema *key = key_schema(q, value->schema);
    if (key == value->schema && !pig_has_bigdecimal(key))
        return value;
    return pig_call(q, value->place,
                    is_real(value->schema) ? "pig_real_key($0, false)"
                                           : "pig_nested_key($s, $0, $r)",
                    key, LIST(q, value));
}

const expression *pig_except(query *q, position place, const expression *array,
                             const expression *others)
{
    return pig_call(q, place, "?$0.tag ? sql_array_filter($s, $0, $t, $1, $2, false) : $0",
                    array->schema,
                    LIST(q, array, pig_key(q, array),
                         pig_key(q, others ? others : pig_null(q, array->schema))));
}

list pig_keys(query *q, list values)
{
    list keys = {0};
    EACH(const expression, each, values)
        list_add(q, &keys, pig_key(q, each));
    return keys;
}

list pig_values(query *q, list fields)
{
    list values = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &values, each->value);
    return values;
}

const pig_field *pig_make_tuple(query *q, position place, list fields)
{
    const pig_field *type = pig_tuple_type(q, fields);
    return pig_with_value(
        q, type, pig_call(q, place, "?pig_tuple($r, $*)", type->schema, pig_values(q, fields)));
}

const pig_field *pig_make_open(query *q, position place, list fields, const bool *is_spliced)
{
    const pig_field *type = pig_tuple_type(q, (list){0});
    list values = pig_values(q, fields);
    for (size_t i = 0; i < values.count; i++)
        if (!is_spliced[i])
            values.items[i] =
                (void *)pig_convert(q, place, values.items[i], type->schema->children[0]);
    return pig_with_value(q, type,
                          values.count == 1 && *is_spliced
                              ? values.items[0]
                              : pig_call(q, place, "?pig_splice($r, $*)", type->schema, values));
}

const pig_field *pig_field_at(query *q, position place, const pig_field *tuple, size_t index)
{
    bool is_open = pig_is_open(tuple);
    if (!is_open && index >= tuple->parts.count)
        query_fail(q, place, "there is no field $%zu in %.300s", index, pig_type_text(q, tuple));
    const pig_field *type = is_open ? NEW(q, pig_field, .schema = tuple->schema->children[0],
                                          .hides_numbers = tuple->hides_numbers)
                                    : pig_part(tuple, index);
    if (!is_open && is_call_of(tuple->value, "pig_tuple"))
        return pig_with_value(q, type, argument_of(tuple->value, index));
    const expression *number = expression_of_value(q, mr_long((int64_t)index), place);
    return pig_with_value(
        q, type,
        pig_call(q, place, is_open ? "sql_array_item($s, $0, $1)" : "sql_field_of($s, $0, $1)",
                 type->schema, LIST(q, tuple->value, number)));
}

list pig_fields_of(query *q, position place, const pig_field *tuple)
{
    list fields = {0};
    while (fields.count < tuple->parts.count)
        list_add(q, &fields, pig_field_at(q, place, tuple, fields.count));
    return fields;
}
