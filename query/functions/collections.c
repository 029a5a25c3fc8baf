/* collections.c - the functions of arrays, maps and structs. */
#include "query/functions/table.h"

/* The common type of every `step`th argument from `first`. With none, Hive takes string. */
static const mr_schema *cast_parts(query *q, expression *call, size_t first, size_t step)
{
    size_t count = call->arguments.count;
    const mr_schema *schema = simple_schema(q, count ? MR_SCHEMA_VOID : MR_SCHEMA_STRING);
    for (size_t i = first; i < count; i += step)
        if (!(schema = common_schema(q, schema, argument_of(call, i)->schema)))
            refuse_arguments(q, call);
    for (size_t i = first; i < count; i += step)
        cast_argument(q, call, i, schema);
    return schema;
}

static void array_types(query *q, expression *call)
{
    call->schema = mr_schema_array(q->task, cast_parts(q, call, 0, 1));
}

static void map_types(query *q, expression *call)
{
    const mr_schema *key = cast_parts(q, call, 0, 2);
    if (call->arguments.count % 2 || key->id >= MR_SCHEMA_ARRAY)
        refuse_arguments(q, call);
    call->schema = mr_schema_map(q->task, key, cast_parts(q, call, 1, 2));
}

static const char *field_name(query *q, const expression *call, size_t index)
{
    const expression *name = argument_of(call, index);
    if (name->kind != EXPRESSION_LITERAL || name->literal.tag != MR_TEXT)
        query_fail(q, name->place, "a field's name must be a string in quotes");
    return query_string(q, name->literal.data, name->literal.size);
}

/* A call of named_struct keeps only its values. */
static void struct_types(query *q, expression *call)
{
    size_t step = is_call_of(call, "named_struct") ? 2 : 1;
    if (!call->arguments.count || call->arguments.count % step)
        refuse_arguments(q, call);
    size_t count = call->arguments.count / step;
    const char **names = query_alloc(q, count * sizeof *names);
    const mr_schema **fields = query_alloc(q, count * sizeof *fields);
    list values = {0};
    for (size_t i = 0; i < count; i++) {
        char *name = step == 2 ? lower_case(q, field_name(q, call, 2 * i))
                               : query_format(q, "col%zu", i + 1);
        names[i] = name;
        const expression *value = argument_of(call, step * i + step - 1);
        fields[i] = value->schema;
        list_add(q, &values, value);
    }
    call->arguments = values;
    call->schema = mr_schema_struct(q->task, names, fields, count);
}

static const char *make_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    return code_value(c, "%s(%s, (mr_value[]){%s}, %zu)",
                      is_call_of(call, "map") ? "sql_make_map" : "sql_make",
                      code_schema(c, call->schema),
                      values.count ? query_join(c->q, values, ", ") : "mr_null()", values.count);
}

/* Calls sql_NAME with the first argument's schema, the arguments and, if `gives_new`, the result's
 * schema. */
static const char *emit_with_schema(code *c, const expression *call, const char *name,
                                    bool gives_new)
{
    list values = emit_arguments(c, call);
    list passed =
        is_call_of(call, "array_slice") ? LIST(c->q, code_place(c, call->place)) : (list){0};
    list_add(c->q, &passed, code_schema(c, argument_of(call, 0)->schema));
    list_add_all(c->q, &passed, values);
    if (gives_new)
        list_add(c->q, &passed, code_schema(c, call->schema));
    return emit_strict(c, call->function->is_strict ? values : (list){0}, "sql_%s(%s)", name,
                       query_join(c->q, passed, ", "));
}

static const char *plain_code(code *c, const expression *call)
{
    return emit_with_schema(c, call, call->function->name, false);
}

static const char *new_array_code(code *c, const expression *call)
{
    return emit_with_schema(c, call, call->function->name, true);
}

/* The schema of the first argument, which must be an array or a map as `id` says. */
static const mr_schema *expect_collection(query *q, const expression *call, mr_schema_id id,
                                          size_t count)
{
    expect_arguments(q, call, count, count);
    if (argument_of(call, 0)->schema->id != id)
        refuse_arguments(q, call);
    return argument_of(call, 0)->schema;
}

static void cast_whole(query *q, expression *call, size_t index)
{
    const mr_schema *given = argument_of(call, index)->schema;
    if (!is_whole(given) && given->id != MR_SCHEMA_VOID)
        refuse_arguments(q, call);
    cast_argument(q, call, index, simple_schema(q, MR_SCHEMA_BIGINT));
}

static void index_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, 2);
    const mr_schema *from = argument_of(call, 0)->schema;
    if (from->id == MR_SCHEMA_MAP) {
        const mr_schema *key = common_schema(q, from->children[0], argument_of(call, 1)->schema);
        if (!key || (key != from->children[0] && key->id == MR_SCHEMA_STRING))
            refuse_arguments(q, call);
        cast_argument(q, call, 0, mr_schema_map(q->task, key, from->children[1]));
        cast_argument(q, call, 1, key);
    } else {
        expect_collection(q, call, MR_SCHEMA_ARRAY, 2);
        cast_whole(q, call, 1);
    }
    call->schema = from->children[from->count - 1];
}

static const char *index_code(code *c, const expression *call)
{
    bool is_map = argument_of(call, 0)->schema->id == MR_SCHEMA_MAP;
    const char *items = code_items(c, argument_of(call, 0));
    if (items)
        return code_value(c, "sql_item_at(%s, %s)", items, emit_value(c, argument_of(call, 1)));
    return emit_with_schema(c, call, is_map ? "map_value" : "array_item", false);
}

/* Replaces the field's name by its number. */
static void member_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, 2);
    const mr_schema *from = argument_of(call, 0)->schema;
    const mr_schema *fields = from->id == MR_SCHEMA_ARRAY ? from->children[0] : from;
    const char *name = field_name(q, call, 1);
    if (fields->id != MR_SCHEMA_STRUCT)
        query_fail(
            q, call->place,
            "%.100s has no field named %.100s; only a struct, or an array of them, has fields",
            from->text, name);
    int found = mr_schema_find(q->task, fields, name);
    if (found < 0)
        query_fail_unknown(q, call->place, "field", name,
                           list_from(q, (const void *const *)fields->names, fields->count));
    call->arguments.items[1] = (void *)expression_of_value(q, mr_int(found), call->place);
    call->schema = fields == from ? fields->children[found]
                                  : mr_schema_array(q->task, fields->children[found]);
}

static const char *member_code(code *c, const expression *call)
{
    bool is_array = argument_of(call, 0)->schema->id == MR_SCHEMA_ARRAY;
    return emit_with_schema(c, call, is_array ? "field_of_each" : "field_of", is_array);
}

static void size_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    mr_schema_id id = argument_of(call, 0)->schema->id;
    if (id != MR_SCHEMA_ARRAY && id != MR_SCHEMA_MAP && id != MR_SCHEMA_VOID)
        refuse_arguments(q, call);
    call->schema = simple_schema(q, MR_SCHEMA_INT);
}

static const char *size_code(code *c, const expression *call)
{
    const char *items = code_items(c, argument_of(call, 0));
    return items ? code_value(c, "sql_count_items(%s)", items)
                 : emit_with_schema(c, call, "collection_size", false);
}

static const char *contains_code(code *c, const expression *call)
{
    const char *items = code_items(c, argument_of(call, 0));
    return items ? code_value(c, "sql_items_contain(%s, %s)", items,
                              emit_value(c, argument_of(call, 1)))
                 : plain_code(c, call);
}

static void map_side_types(query *q, expression *call)
{
    const mr_schema *map = expect_collection(q, call, MR_SCHEMA_MAP, 1);
    call->schema = mr_schema_array(q->task, map->children[is_call_of(call, "map_values")]);
}

static bool has_maps(const mr_schema *schema)
{
    bool found = schema->id == MR_SCHEMA_MAP;
    for (size_t i = 0; schema->id >= MR_SCHEMA_ARRAY && !found && i < schema->count; i++)
        found = has_maps(schema->children[i]);
    return found;
}

const expression *make_comparable(query *q, const expression *value)
{
    return has_maps(value->schema) ? CALL(q, value->place, "order_maps", value) : value;
}

static void order_maps_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    call->schema = argument_of(call, 0)->schema;
}

static void compare_arguments(query *q, expression *call)
{
    for (size_t i = 0; i < call->arguments.count; i++)
        call->arguments.items[i] = (void *)make_comparable(q, argument_of(call, i));
}

static void one_array_types(query *q, expression *call)
{
    call->schema = expect_collection(q, call, MR_SCHEMA_ARRAY, 1);
    compare_arguments(q, call);
}

static void extreme_types(query *q, expression *call)
{
    call->schema = expect_collection(q, call, MR_SCHEMA_ARRAY, 1)->children[0];
}

static void two_arrays_types(query *q, expression *call)
{
    expect_collection(q, call, MR_SCHEMA_ARRAY, 2);
    call->schema = cast_parts(q, call, 0, 1);
    compare_arguments(q, call);
}

static void array_and_item_types(query *q, expression *call)
{
    const mr_schema *item = expect_collection(q, call, MR_SCHEMA_ARRAY, 2)->children[0];
    const mr_schema *given = argument_of(call, 1)->schema;
    const mr_schema *common = common_schema(q, item, given);
    if (!common || (is_number(item) != is_number(given) && item->id && given->id))
        refuse_arguments(q, call);
    call->schema = mr_schema_array(q->task, common);
    cast_argument(q, call, 0, call->schema);
    cast_argument(q, call, 1, common);
    compare_arguments(q, call);
    if (is_call_of(call, "array_contains"))
        call->schema = simple_schema(q, MR_SCHEMA_BOOLEAN);
}

static void slice_types(query *q, expression *call)
{
    call->schema = expect_collection(q, call, MR_SCHEMA_ARRAY, 3);
    cast_whole(q, call, 1);
    cast_whole(q, call, 2);
}

static void join_types(query *q, expression *call)
{
    if (call->arguments.count == 2)
        list_add(q, &call->arguments, expression_of_value(q, mr_null(), call->place));
    if (expect_collection(q, call, MR_SCHEMA_ARRAY, 3)->children[0]->id >= MR_SCHEMA_ARRAY)
        refuse_arguments(q, call);
    call->schema = simple_schema(q, MR_SCHEMA_STRING);
    cast_argument(q, call, 1, call->schema);
    cast_argument(q, call, 2, call->schema);
}

/* Replaces the fields' names by the direction, 1 or -1, and the fields' numbers. */
static void sort_by_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, SIZE_MAX);
    size_t end = call->arguments.count;
    call->schema = expect_collection(q, call, MR_SCHEMA_ARRAY, end);
    mr_value last = mr_string(field_name(q, call, end - 1));
    bool descends = end > 2 && mr_names_match(last, mr_string("desc"));
    end -= descends || (end > 2 && mr_names_match(last, mr_string("asc")));
    const expression *array = argument_of(call, 0);
    list all = LIST(q, array, expression_of_value(q, mr_int(descends ? -1 : 1), call->place));
    for (size_t i = 1; i < end; i++)
        list_add(q, &all, argument_of(CALL(q, call->place, ".", array, argument_of(call, i)), 1));
    call->arguments = all;
}

static const char *sort_by_code(code *c, const expression *call)
{
    list values = emit_arguments(c, call);
    return emit_strict(c, values, "sql_sort_array_by(%s, (const mr_value[]){%s}, %zu)",
                       code_schema(c, call->schema), query_join(c->q, values, ", "), values.count);
}

#define RULES(its_types, its_code)                                                                 \
    .types = (its_types), .code = (its_code), .header = "collections.h"

const function collection_functions[] = {
    TAKES_NULLS("array", "array(a, b, ...)", "An array of these items.",
                RULES(array_types, make_code)),
    TAKES_NULLS("map", "map(key, value, ...)", "A map. A repeated key has its last value.",
                RULES(map_types, make_code)),
    TAKES_NULLS("struct", "struct(a, b, ...)", "A struct whose fields are col1, col2 and so on.",
                RULES(struct_types, make_code)),
    TAKES_NULLS("named_struct", "named_struct('name', value, ...)", "A struct with these fields.",
                RULES(struct_types, make_code)),
    STRICT("index", "array[n] or map[key]",
           "An array's item, from 0, or a map's value. Null if there is none.",
           RULES(index_types, index_code)),
    STRICT(".", "struct.name", "A field. For an array of structs, an array of that field.",
           RULES(member_types, member_code)),
    TAKES_NULLS("size", "size(array or map)", "The number of items or keys; -1 for a null.",
                RULES(size_types, size_code)),
    TAKES_NULLS("map_keys", "map_keys(map)", "An array of the keys.",
                RULES(map_side_types, new_array_code)),
    TAKES_NULLS("map_values", "map_values(map)", "An array of the values.",
                RULES(map_side_types, new_array_code)),
    STRICT("order_maps", "a = b", NULL, RULES(order_maps_types, plain_code)),
    TAKES_NULLS("array_contains", "array_contains(array, item)",
                "Whether it has the item. False if either is null.",
                RULES(array_and_item_types, contains_code)),
    STRICT("sort_array", "sort_array(array)", "The items in ascending order, with nulls first.",
           RULES(one_array_types, plain_code)),
    STRICT("sort_array_by", "sort_array_by(array, 'field', ...[, 'DESC'])",
           "An array of structs in the order of these fields.", RULES(sort_by_types, sort_by_code)),
    STRICT("array_min", "array_min(array)", "The least item that is not null.",
           RULES(extreme_types, plain_code)),
    STRICT("array_max", "array_max(array)", "The greatest item that is not null.",
           RULES(extreme_types, plain_code)),
    STRICT("array_distinct", "array_distinct(array)", "The items without their repeats.",
           RULES(one_array_types, plain_code)),
    STRICT("array_union", "array_union(a, b)", "The distinct items of both arrays.",
           RULES(two_arrays_types, plain_code)),
    STRICT("array_intersect", "array_intersect(a, b)", "The distinct items of a that b has too.",
           RULES(two_arrays_types, plain_code)),
    STRICT("array_except", "array_except(a, b)", "The distinct items of a that b lacks.",
           RULES(two_arrays_types, plain_code)),
    STRICT("array_remove", "array_remove(array, item)", "The items that do not equal this one.",
           RULES(array_and_item_types, plain_code)),
    STRICT("array_slice", "array_slice(array, start, length)",
           "That many items from `start`, counted from 0. Empty unless it has them all.",
           RULES(slice_types, plain_code)),
    TAKES_NULLS("array_join", "array_join(array, separator[, for nulls])",
                "The items as one text. Nulls are left out, unless there is a text for them.",
                RULES(join_types, plain_code)),
    {0},
};
