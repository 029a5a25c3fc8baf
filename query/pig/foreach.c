/* foreach.c - FOREACH, its nested block, and FLATTEN. */
#include "query/pig/scope.h"

static pig_scope inner_scope(const pig_scope *outer, pig_cursor at)
{
    return (pig_scope){outer->q, outer->binder, outer->rows, at.fields, .outer = outer};
}

static const pig_field *bind_bag(const pig_scope *scope, const pig_statement *nested, size_t index)
{
    return pig_bind_term(scope, ((const pig_input *)nested->inputs.items[index])->bag);
}

static const pig_field *bind_cross(const pig_scope *scope, const pig_statement *cross)
{
    query *q = scope->q;
    const expression *all = NULL;
    const pig_field *type = NULL;
    list fields = {0};
    for (size_t i = 0; i < cross->inputs.count; i++) {
        const pig_field *bag = pig_materialize(q, cross->place, bind_bag(scope, cross, i));
        if (!pig_is_bag(bag) || pig_is_open(pig_part(bag, 0)))
            query_fail(q, cross->place, "a nested CROSS takes bags that have schemas");
        list_add_all(q, &fields, pig_prefixed(q, bag->name, pig_part(bag, 0)->parts));
        type = pig_bag_type(q, pig_tuple_type(q, fields));
        all = all ? pig_call(q, cross->place, "pig_cross($r, $0, $s, $1, $t)", type->schema,
                             LIST(q, all, bag->value))
                  : bag->value;
    }
    return pig_with_value(q, type, all);
}

/* The fields that FLATTEN makes of what is no bag or map. */
static list flatten_tuple(query *q, position place, const pig_field *field)
{
    return pig_is_tuple(field) ? pig_prefixed(q, field->name, pig_spread(q, place, field))
                               : LIST(q, field);
}

/* One field of GENERATE, before FLATTEN and AS. */
typedef struct generated {
    const pig_item *item;
    list fields;
    bool gives_rows;
} generated;

static generated *bind_item(const pig_scope *scope, const pig_item *item)
{
    query *q = scope->q;
    generated *made = NEW(q, generated, item, .fields = pig_bind_column(scope, item->term));
    const pig_field *first = made->fields.items[0];
    if (!item->is_flattened || made->fields.count > 1)
        return made;
    made->gives_rows = pig_is_bag(first) || pig_is(first, MR_SCHEMA_MAP);
    if (!made->gives_rows)
        made->fields = flatten_tuple(q, item->term->place, first);
    return made;
}

/* The types of the fields that FLATTEN makes of a bag or map. */
static list flattened_types(query *q, const pig_field *whole)
{
    const pig_field *part = pig_part(whole, 0);
    return pig_is(whole, MR_SCHEMA_MAP)
               ? LIST(q, pig_named(q, pig_type(q, MR_SCHEMA_STRING), "key"),
                      pig_named(q, part, "value"))
           : pig_is_open(part) ? LIST(q, pig_as_spliced(q, part))
                               : part->parts;
}

/* One bag of what `inner` is for each tuple of the cursor's. */
static const pig_field *join_bags(pig_cursor at, const pig_field *inner)
{
    query *q = at.q;
    const pig_field *bags = pig_materialize(q, at.place, pig_map_bag(at, LIST(q, inner), NULL));
    return pig_with_value(
        q, inner,
        pig_call(q, at.place, "pig_join_bags($r, $s, $0)", inner->schema, LIST(q, bags->value)));
}

static const pig_field *bind_inner_foreach(pig_scope *scope, pig_cursor at,
                                           const pig_statement *foreach)
{
    query *q = scope->q;
    if (foreach->nested.count)
        query_fail(q, foreach->place, "a nested FOREACH may not have a block of its own");
    list fields = {0};
    list loops = LIST(q, &at); /* of pig_cursor: one more for each bag that is flattened */
    EACH(const pig_item, item, foreach->items) {
        position place = item->term->place;
        generated *made = bind_item(scope, item);
        if (made->gives_rows) {
            const pig_field *whole = pig_materialize(q, place, made->fields.items[0]);
            list types = flattened_types(q, whole);
            const pig_field *bag = pig_bag_type(q, pig_tuple_type(q, types));
            pig_cursor rows =
                pig_open_bag(q, place,
                             pig_with_value(q, bag,
                                            pig_call(q, place, "?pig_flattened($r, $s, $0)",
                                                     bag->schema, LIST(q, whole->value))));
            list_add(q, &loops, query_copy(q, &rows, sizeof rows));
            made->fields =
                pig_prefixed(q, whole->name, pig_with_values(q, types, pig_values(q, rows.fields)));
        }
        list_add_all(q, &fields, pig_declare(q, place, made->fields, item->schema));
    }
    const pig_field *bag = pig_map_bag(*(pig_cursor *)pig_at(loops, loops.count - 1), fields,
                                       pig_part(at.bag, 0)->name);
    for (size_t i = loops.count - 1; i--;)
        bag = join_bags(*(pig_cursor *)loops.items[i], bag);
    return bag;
}

static const pig_field *bind_nested(const pig_scope *scope, const pig_statement *nested)
{
    query *q = scope->q;
    if (nested->kind == PIG_COPY)
        return pig_bind_term(scope, nested->term);
    if (nested->kind == PIG_CROSS)
        return bind_cross(scope, nested);
    if (nested->kind == PIG_DISTINCT)
        return pig_distinct_bag(q, nested->place, bind_bag(scope, nested, 0));
    pig_cursor at = pig_open_bag(q, nested->place, bind_bag(scope, nested, 0));
    pig_scope inner = inner_scope(scope, at);
    switch (nested->kind) {
    case PIG_FILTER:
        return pig_filter_bag(at, pig_bind_as(&inner, nested->term, MR_SCHEMA_BOOLEAN));
    case PIG_ORDER:
        return pig_order_bag(at, pig_bind_order(&inner, nested->items));
    case PIG_LIMIT:
        return pig_limit_bag(at, pig_bind_as(scope, nested->term, MR_SCHEMA_BIGINT));
    default:
        return bind_inner_foreach(&inner, at, nested);
    }
}

/* The fields that FLATTEN makes of a bag or map that has a value. */
static list flatten_rows(query *q, position place, pig_rows *rows, const pig_field *whole)
{
    list types = flattened_types(q, whole);
    const expression *call =
        is_call_of(whole->value, "pig_tokenize")
            ? pig_generator(q, place, "pig_tokens($0, $1)", types, whole->value->arguments)
            : pig_generator(q, place, query_format(q, "pig_flatten($s, $0, %zu)", types.count),
                            types, LIST(q, whole->value));
    return pig_prefixed(q, whole->name,
                        pig_with_values(q, types, pig_generate(q, &rows->plan, call)));
}

/* The rows of the first bag that is flattened come straight from the group's, if it is a view. */
static void leave_group(query *q, pig_rows *rows, list all)
{
    const pig_view *streamed = NULL;
    bool is_first = true;
    rows->fields = (list){0};
    EACH(generated, each, all) {
        const pig_field *first = each->fields.items[0];
        if (each->gives_rows && is_first && first->view) {
            streamed = pig_plain_view(first->view, each->item->term->place);
            each->fields = pig_prefixed(q, first->name, streamed->fields);
            each->gives_rows = false;
        }
        is_first &= !each->gives_rows && !streamed;
        EACH(const pig_field, field, each->fields)
            list_add(q, &rows->fields,
                     field->view ? pig_materialize(q, each->item->term->place, field) : field);
    }
    pig_end_group(rows, streamed);
    void **next = rows->fields.items;
    EACH(generated, each, all) {
        each->fields = list_from(q, (const void *const *)next, each->fields.count);
        next += each->fields.count;
    }
}

pig_rows pig_bind_foreach(pig_binder *binder, const pig_statement *foreach, pig_rows rows)
{
    query *q = binder->q;
    pig_scope scope = pig_scope_of(binder, &rows);
    EACH(const pig_statement, nested, foreach->nested) {
        const pig_field *made = bind_nested(&scope, nested);
        list_add(q, &scope.locals,
                 NEW(q, pig_local, nested->alias,
                     pig_is_bag(made) ? pig_named(q, made, nested->alias) : made));
    }
    list all = {0};
    bool gives_rows = false;
    EACH(const pig_item, item, foreach->items) {
        generated *made = bind_item(&scope, item);
        gives_rows |= made->gives_rows;
        list_add(q, &all, made);
    }
    if (gives_rows && rows.group)
        leave_group(q, &rows, all);
    list fields = {0};
    EACH(generated, each, all) {
        position place = each->item->term->place;
        if (each->gives_rows)
            each->fields = flatten_rows(q, place, &rows, each->fields.items[0]);
        list declared = pig_declare(q, place, each->fields, each->item->schema);
        EACH(const pig_field, field, declared)
            list_add(q, &fields, field->view ? field : pig_materialize(q, place, field));
    }
    pig_set_fields(q, foreach->place, &rows, fields);
    return rows;
}
