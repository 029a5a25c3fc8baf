/* generators.c - the table functions. Their code rules give an sql_generated, not an mr_value. */
#include "query/functions/table.h"

const mr_schema *numbered_columns(query *q, const char *prefix, list schemas)
{
    list names = {0};
    while (names.count < schemas.count)
        list_add(q, &names, query_format(q, "%s%zu", prefix, names.count));
    return mr_schema_struct(q->task, (const char *const *)names.items,
                            (const mr_schema *const *)schemas.items, schemas.count);
}

static void explode_types(query *q, expression *call)
{
    expect_arguments(q, call, 1, 1);
    const mr_schema *from = argument_of(call, 0)->schema;
    bool is_array = from->id == MR_SCHEMA_ARRAY;
    if (is_call_of(call, "explode") && (is_array || from->id == MR_SCHEMA_MAP))
        call->schema =
            mr_schema_struct(q->task, (const char *[]){is_array ? "col" : "key", "value"},
                             from->children, from->count);
    else if (is_call_of(call, "posexplode") && is_array)
        call->schema = mr_schema_struct(
            q->task, (const char *[]){"pos", "val"},
            (const mr_schema *[]){simple_schema(q, MR_SCHEMA_INT), from->children[0]}, 2);
    else if (is_call_of(call, "inline") && is_array && from->children[0]->id == MR_SCHEMA_STRUCT &&
             from->children[0]->count)
        call->schema = from->children[0];
    else
        refuse_arguments(q, call);
}

static const char *explode_code(code *c, const expression *call)
{
    const expression *collection = argument_of(call, 0);
    const char *items = is_call_of(call, "explode") ? code_items(c, collection) : NULL;
    if (items)
        return query_format(c->q, "sql_items_of(%s)", items);
    return query_format(c->q, "sql_%s(%s, %s)", call->function->name, emit_value(c, collection),
                        code_schema(c, collection->schema));
}

static void stack_types(query *q, expression *call)
{
    expect_arguments(q, call, 2, SIZE_MAX);
    const expression *rows = argument_of(call, 0);
    if (rows->kind != EXPRESSION_LITERAL || rows->literal.tag != MR_INT ||
        rows->literal.integer < 1 || rows->literal.integer > MAX_QUERY_NODES)
        query_fail(q, rows->place, "stack needs a literal here: a number of rows from 1 to %d",
                   MAX_QUERY_NODES);
    size_t count = call->arguments.count - 1;
    size_t width = (count - 1) / (size_t)rows->literal.integer + 1;
    list schemas = {0};
    for (size_t i = 0; i < width; i++) {
        const mr_schema *schema = simple_schema(q, MR_SCHEMA_VOID);
        for (size_t j = i; j < count; j += width)
            if (!(schema = common_schema(q, schema, argument_of(call, j + 1)->schema)))
                query_fail(q, argument_of(call, j + 1)->place,
                           "this value's type does not fit the others in column %zu of stack",
                           i + 1);
        for (size_t j = i; j < count; j += width)
            cast_argument(q, call, j + 1, schema);
        list_add(q, &schemas, schema);
    }
    call->schema = numbered_columns(q, "col", schemas);
}

static const char *stack_code(code *c, const expression *call)
{
    size_t count = (size_t)argument_of(call, 0)->literal.integer * call->schema->count;
    const char *values = code_name(c, "stacked");
    line(c, "mr_value *%s = sql_new_values(%zu);", values, count);
    for (size_t i = 1; i < call->arguments.count; i++)
        line(c, "%s[%zu] = %s;", values, i - 1, emit_value(c, argument_of(call, i)));
    return query_format(c->q, "(sql_generated){%s, %zu}", values, count);
}

#define GENERATOR(name, usage, help, its_types, its_code)                                          \
    FUNCTION(name, FUNCTION_TABLE, false, usage, help, .types = (its_types), .code = (its_code))

const function table_functions[] = {
    GENERATOR("explode", "explode(array | map)",
              "A row for each item (col), or for each entry (key, value).", explode_types,
              explode_code),
    GENERATOR("posexplode", "posexplode(array)",
              "A row for each item, with its position from 0 (pos, val).", explode_types,
              explode_code),
    GENERATOR("inline", "inline(array of structs)",
              "A row for each struct, with a column for each field.", explode_types, explode_code),
    GENERATOR("stack", "stack(rows, a, ...)",
              "The values, laid out in that many rows (col0, col1, ...).", stack_types, stack_code),
    {0},
};
